# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Builds the patched libomp and libomptarget with LLVM's own CMake files, and
# gathers them in lib/ and include/.

include(ExternalProject)

find_package(Python3 3.9 COMPONENTS Interpreter QUIET)
require("${Python3_FOUND}" "Python 3.9 or later" python3)
find_package(Git QUIET)
require("${Git_FOUND}" git git)
find_path(OMP_SYNC_FFI_INCLUDE ffi.h)
require("${OMP_SYNC_FFI_INCLUDE}" ffi.h libffi-dev)
find_path(OMP_SYNC_ZSTD_INCLUDE zstd.h)
require("${OMP_SYNC_ZSTD_INCLUDE}" zstd.h libzstd-dev)
set(run_script "${Python3_EXECUTABLE}" -B)
set(scripts "${PROJECT_SOURCE_DIR}/cmake/scripts")

set(OMP_SYNC_LLVM_SOURCE "" CACHE PATH
  "Tarball or source tree of LLVM ${OMP_SYNC_LLVM_VERSION}; empty to download")
if(NOT "$ENV{OMP_SYNC_LLVM_SOURCE}" STREQUAL "")
  set(OMP_SYNC_LLVM_SOURCE "$ENV{OMP_SYNC_LLVM_SOURCE}")
endif()

set(llvm_tree "${PROJECT_BINARY_DIR}/llvm-src")
set(include_dir "${PROJECT_BINARY_DIR}/include")
set(stock_dir "${PROJECT_BINARY_DIR}/stock")
file(MAKE_DIRECTORY "${lib_dir}" "${include_dir}")

execute_process(
  COMMAND ${run_script} "${scripts}/series.py" prepare "${llvm_tree}"
          "--source=${OMP_SYNC_LLVM_SOURCE}"
  RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "LLVM's source is not ready: see the error above.")
endif()
add_custom_target(apply-patches
  COMMAND ${run_script} "${scripts}/series.py" apply "${llvm_tree}"
          "--source=${OMP_SYNC_LLVM_SOURCE}"
  COMMENT "Checking the patch series" VERBATIM)

if(CMAKE_CROSSCOMPILING)
  set(cross_options
    "-DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}" "-DCMAKE_SYSROOT=${CMAKE_SYSROOT}")
  set(cross_architecture "--architecture=${CPACK_DEBIAN_PACKAGE_ARCHITECTURE}")
endif()

# Build `target` of LLVM's folder `name` as a project of its own.
function(add_runtime name target)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "DEPENDS;OPTIONS;GATHER")
  ExternalProject_Add(${name}-runtime
    DEPENDS ${arg_DEPENDS}
    PREFIX "${PROJECT_BINARY_DIR}/runtimes"
    SOURCE_DIR "${llvm_tree}/${name}"
    BINARY_DIR "${PROJECT_BINARY_DIR}/runtimes/${name}"
    DOWNLOAD_COMMAND ""
    CMAKE_ARGS
      -Wno-dev --log-level=WARNING
      "-DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}"
      "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}"
      "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
      "-DOPENMP_LLVM_TOOLS_DIR=${llvm_bindir}"
      "-DOPENMP_LLVM_LIT_EXECUTABLE=${llvm_prefix}/build/utils/lit/lit.py"
      ${cross_options} ${arg_OPTIONS}
    CONFIGURE_HANDLED_BY_BUILD ON
    BUILD_COMMAND "${CMAKE_COMMAND}" --build <BINARY_DIR> --target ${target}
    BUILD_ALWAYS ON
    USES_TERMINAL_BUILD ON
    INSTALL_COMMAND ${arg_GATHER})
endfunction()

set(copy "${CMAKE_COMMAND}" -E copy_if_different)
set(link "${CMAKE_COMMAND}" -E create_symlink)

add_runtime(openmp omp
  DEPENDS apply-patches
  OPTIONS
    "-DCMAKE_PROJECT_openmp_INCLUDE=${CMAKE_CURRENT_LIST_DIR}/InOpenMPProject.cmake"
    -DOPENMP_ENABLE_LIBOMPTARGET=ON -DLIBOMP_OMPT_SUPPORT=ON
    -DOPENMP_ENABLE_OMPT_TOOLS=OFF -DLIBOMP_OMPD_GDB_SUPPORT=OFF
    -DLIBOMP_CXXFLAGS=-Wno-vla-cxx-extension
  GATHER
    ${copy} <BINARY_DIR>/runtime/src/libomp.so.5 "${lib_dir}"
    COMMAND ${link} libomp.so.5 "${lib_dir}/libomp.so"
    COMMAND ${copy} <BINARY_DIR>/runtime/src/omp.h <BINARY_DIR>/runtime/src/ompx.h
            <BINARY_DIR>/runtime/src/omp-tools.h "${include_dir}")

add_runtime(offload omptarget
  DEPENDS openmp-runtime omp-sync-engine
  OPTIONS
    "-DCMAKE_PROJECT_offload_INCLUDE=${CMAKE_CURRENT_LIST_DIR}/InOffloadProject.cmake"
    "-DLLVM_DIR=${LLVM_DIR}"
    "-DFORCE_SYNC_ENGINE=$<TARGET_FILE:omp-sync-engine>"
    "-DLIBOMP_STANDALONE=${lib_dir}/libomp.so"
    "-DLIBOMP_INCLUDE_DIR=${include_dir}"
    "-DLIBOMP_OMP_TOOLS_INCLUDE_DIR=${include_dir}"
    -DLIBOMPTARGET_PLUGINS_TO_BUILD=all -DLIBOMPTARGET_OMPT_SUPPORT=ON
    -DLIBOMPTARGET_BUILD_DEVICERTL_BCLIB=OFF
    # Where its tests look for the device library, which we do not build.
    "-DLIBOMPTARGET_LLVM_LIBRARY_INTDIR=${stock_dir}"
    -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
    # The library finds libomp beside itself, wherever the two are moved.
    -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON
  GATHER
    ${copy} <BINARY_DIR>/libomptarget.so.19.1 "${lib_dir}"
    COMMAND ${link} libomptarget.so.19.1 "${lib_dir}/libomptarget.so")

add_custom_target(stock-runtime
  COMMAND ${run_script} "${scripts}/stock_runtime.py" ${cross_architecture}
          "${CMAKE_SYSROOT}${llvm_libdir}" "${stock_dir}"
  COMMENT "Checking the unpatched runtimes" VERBATIM)
add_custom_target(later-runtimes
  COMMAND ${run_script} "${scripts}/later_runtimes.py" ${cross_architecture}
          "${PROJECT_BINARY_DIR}"
  COMMENT "Checking the runtimes of later releases" VERBATIM)
add_dependencies(later-runtimes stock-runtime)
