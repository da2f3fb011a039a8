# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

foreach(tool FileCheck split-file clang-linker-wrapper)
  find_program(OMP_SYNC_${tool} ${tool} PATHS "${llvm_bindir}" NO_DEFAULT_PATH)
  require("${OMP_SYNC_${tool}}" ${tool} "llvm-19-tools and clang-tools-19")
endforeach()

add_library(cuda-double MODULE EXCLUDE_FROM_ALL cuda-double/API.cpp cuda-double/Driver.cpp)
set_target_properties(cuda-double PROPERTIES OUTPUT_NAME cuda
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/cuda-double")
target_compile_options(cuda-double PRIVATE -O0)

add_subdirectory(unit)

# One site file serves each suite: ours, and LLVM's own in each configuration.
function(add_suite folder config)
  set(settings "${ARGN}")
  configure_file(lit.site.cfg.py.in "suites/${folder}/lit.site.cfg.py" @ONLY)
  set(suites ${suites} "${CMAKE_CURRENT_BINARY_DIR}/suites/${folder}" PARENT_SCOPE)
endfunction()

add_suite(omp-sync lit.cfg.py)
add_suite(unit unit/lit.cfg.py)
foreach(mode 0 1)
  foreach(queues 0 1)
    add_suite(llvm-offload-mode${mode}-queues${queues} upstream/offload.cfg.py
      LIBOMPTARGET_FORCE_SYNCHRONIZE=${mode} LIBOMPTARGET_HOST_QUEUES=${queues})
  endforeach()
endforeach()
add_suite(llvm-tasking-patched upstream/tasking.cfg.py "LD_LIBRARY_PATH=${lib_dir}")
add_suite(llvm-tasking-stock upstream/tasking.cfg.py "LD_LIBRARY_PATH=${stock_dir}")

add_custom_target(check
  COMMAND ${run_script} "${CMAKE_CURRENT_SOURCE_DIR}/run_suites.py"
          "${llvm_prefix}/build/utils/lit/lit.py" "${PROJECT_BINARY_DIR}" ${suites}
  USES_TERMINAL VERBATIM)
add_dependencies(check offload-runtime omp-sync stock-runtime cuda-double
  unit-tests)
