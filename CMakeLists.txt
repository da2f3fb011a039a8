# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
cmake_minimum_required(VERSION 3.20)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(Toolchain)
project(omp-sync VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Forced synchronization for LLVM's OpenMP offload runtime")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options(-Wall -Wextra
  # The rules for the locks of a check are held by the compiler.
  "$<$<CXX_COMPILER_ID:Clang>:-Werror=thread-safety;-Werror=thread-safety-beta>")

set(lib_dir "${PROJECT_BINARY_DIR}/lib")
include(openmp/Engine/Sources.cmake)
include(Dependencies)
add_subdirectory(openmp/Engine)
add_subdirectory(openmp/Interposer)
add_subdirectory(openmp/Loader)
add_subdirectory(openmp/Tool)
add_subdirectory(openmp/HostDevice)
if(OMP_SYNC_PATCHED_RUNTIME)
  include(Runtimes)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()
include(Install)

include(CMakeDependentOption)
cmake_dependent_option(OMP_SYNC_TESTS "Add the check and fuzz targets" OFF
  OMP_SYNC_PATCHED_RUNTIME OFF)
if(OMP_SYNC_TESTS)
  add_subdirectory(test)
endif()
