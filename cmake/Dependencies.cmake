# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# What the build needs besides a compiler.

find_package(Python3 3.9 COMPONENTS Interpreter QUIET)
require("${Python3_FOUND}" "Python 3.9 or later" python3)
find_package(Git QUIET)
require("${Git_FOUND}" git git)
find_path(OMP_SYNC_FFI_INCLUDE ffi.h)
require("${OMP_SYNC_FFI_INCLUDE}" ffi.h libffi-dev)
find_path(OMP_SYNC_ZSTD_INCLUDE zstd.h)
require("${OMP_SYNC_ZSTD_INCLUDE}" zstd.h libzstd-dev)
find_package(Threads REQUIRED)
find_package(LLVM CONFIG QUIET PATHS "${llvm_cmakedir}" NO_DEFAULT_PATH)
require("${LLVM_FOUND}" "LLVM's CMake package" llvm-19-dev)

add_library(UseLLVM INTERFACE)
target_include_directories(UseLLVM SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_include_directories(UseLLVM INTERFACE "${PROJECT_SOURCE_DIR}/openmp")
target_compile_definitions(UseLLVM INTERFACE
  FORCE_SYNC_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
if(LLVM_LINK_LLVM_DYLIB)
  set(llvm_libraries LLVM)
else()
  llvm_map_components_to_libnames(llvm_libraries
    Support Demangle Object DebugInfoDWARF)
endif()
target_link_libraries(UseLLVM INTERFACE ${llvm_libraries} Threads::Threads)

set(run_script "${Python3_EXECUTABLE}" -B)
set(scripts "${PROJECT_SOURCE_DIR}/cmake/scripts")
