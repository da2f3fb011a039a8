# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

foreach(tool FileCheck split-file clang-linker-wrapper)
  find_program(OMP_SYNC_${tool} ${tool} PATHS "${llvm_bindir}" NO_DEFAULT_PATH)
  require("${OMP_SYNC_${tool}}" ${tool} "llvm-19-tools and clang-tools-19")
endforeach()

file(GLOB double_sources CONFIGURE_DEPENDS cuda-double/*.cpp)
add_library(cuda-double SHARED EXCLUDE_FROM_ALL ${double_sources})
target_include_directories(cuda-double PRIVATE "${FORCE_SYNC_ROOT}")
set_target_properties(cuda-double PROPERTIES OUTPUT_NAME cuda SOVERSION 1 UNITY_BUILD ON
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/cuda-double")
target_compile_options(cuda-double PRIVATE -O0)

# Preloaded into a program that has no offload, this starts libomptarget.
add_library(start-offload MODULE EXCLUDE_FROM_ALL upstream/StartOffload.c)

add_subdirectory(unit)

# One site file serves each suite: ours, and LLVM's own in each configuration.
function(add_suite folder config)
  set(settings "${ARGN}")
  configure_file(lit.site.cfg.py.in "suites/${folder}/lit.site.cfg.py" @ONLY)
  set(suites ${suites} "${CMAKE_CURRENT_BINARY_DIR}/suites/${folder}" PARENT_SCOPE)
endfunction()

add_suite(unit unit/lit.cfg.py)
set(unit_suite ${suites})
add_suite(omp-sync lit.cfg.py)
# The behaviour tests again, through the interposer.
add_suite(own-22 lit.cfg.py llvm=22)
set(everyday_suites ${suites})

add_suite(build-and-pack lit.cfg.py packaging=1)
add_suite(own-19 lit.cfg.py llvm=19)
add_suite(own-22-libomp-latest lit.cfg.py llvm=22 libomp=latest)
# And on a device that the host cannot read.
add_suite(double-patched lit.cfg.py double=1)
add_suite(double-own-22 lit.cfg.py double=1 llvm=22)
set(mode LIBOMPTARGET_FORCE_SYNCHRONIZE)
foreach(settings "0;0" "0;1" "1;0" "1;1")
  list(POP_FRONT settings is_on queues)
  add_suite(llvm-offload-mode${is_on}-queues${queues} upstream/offload.cfg.py
    ${mode}=${is_on} LIBOMPTARGET_HOST_QUEUES=${queues})
endforeach()
add_suite(llvm-offload-check upstream/offload.cfg.py ${mode}=1 OMP_SYNC_CHECK=quiet
  OMP_SYNC_ASSERTIONS=1)
add_suite(llvm-offload-mirror upstream/offload.cfg.py ${mode}=1 ${mode}_MIRROR=all
  ${mode}_ZERO=all ${mode}_SERIAL=all OMP_SYNC_ASSERTIONS=1)
add_suite(llvm-offload-host upstream/offload.cfg.py ${mode}=1 ${mode}_ON_HOST=all
  OMP_SYNC_ASSERTIONS=1)
add_suite(llvm-tasking-patched upstream/tasking.cfg.py "LD_LIBRARY_PATH=${lib_dir}")
# Without libomptarget in the process, the mode would not start.
add_suite(llvm-tasking-patched-on upstream/tasking.cfg.py "LD_LIBRARY_PATH=${lib_dir}"
  ${mode}=1 offload=1)
add_suite(llvm-tasking-stock upstream/tasking.cfg.py "LD_LIBRARY_PATH=${stock_dir}")

function(add_check name wrapper)
  add_custom_target(${name}
    COMMAND ${wrapper} ${run_script} "${CMAKE_CURRENT_SOURCE_DIR}/run_suites.py"
            "${llvm_prefix}/build/utils/lit/lit.py" "${PROJECT_BINARY_DIR}" ${ARGN}
    USES_TERMINAL VERBATIM)
  add_dependencies(${name} offload-runtime omp-sync later-runtimes cuda-double
    start-offload)
  if(unit_suite IN_LIST ARGN)
    add_dependencies(${name} unit-tests)
  endif()
endfunction()
add_check(check "" ${everyday_suites})
add_check(check-all "" ${suites})

if(CMAKE_CROSSCOMPILING)
  add_check(check-emulated "${CMAKE_CURRENT_SOURCE_DIR}/aarch64/emulate;${CMAKE_SYSROOT}"
    ${suites})
endif()

list(REMOVE_ITEM everyday_suites ${unit_suite})
list(REMOVE_ITEM suites ${unit_suite})
add_check(check-no-unit "" ${everyday_suites})
add_check(check-all-no-unit "" ${suites})

set(suites)
add_suite(slurm lit.cfg.py cluster=1)
add_check(check-slurm "${CMAKE_CURRENT_SOURCE_DIR}/slurm/with-cluster" ${suites})
