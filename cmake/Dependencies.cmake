# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# What the tool and the interposer need besides a compiler.

find_package(Threads REQUIRED)
find_package(LLVM CONFIG QUIET PATHS "${llvm_cmakedir}" NO_DEFAULT_PATH)
require("${LLVM_FOUND}" "LLVM's CMake package" llvm-${llvm_major}-dev)

add_library(LLVMHeaders INTERFACE)
target_include_directories(LLVMHeaders SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_include_directories(LLVMHeaders INTERFACE "${PROJECT_SOURCE_DIR}/openmp")
target_compile_definitions(LLVMHeaders INTERFACE
  FORCE_SYNC_LLVM_TOOLS="${llvm_bindir}")
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(LLVMHeaders INTERFACE -fno-rtti)
endif()

# Adds a target that links the static libraries of some of LLVM's components. LLVM's
# own targets would also bring in the system libraries of parts that we do not use.
function(add_llvm_components name)
  execute_process(COMMAND "${OMP_SYNC_LLVM_CONFIG}" --link-static --libnames ${ARGN}
    OUTPUT_VARIABLE files OUTPUT_STRIP_TRAILING_WHITESPACE)
  require("${files}" "LLVM's static libraries" llvm-${llvm_major}-dev)
  separate_arguments(files)
  list(TRANSFORM files PREPEND "${LLVM_LIBRARY_DIR}/")
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE LLVMHeaders ${files} Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${name} INTERFACE LINKER:--gc-sections)
endfunction()

add_llvm_components(UseLLVMSupport support)
# Loading the shared library would take longer than all else that the tool does for
# a short run.
add_llvm_components(UseLLVMObject object debuginfodwarf)
if(LLVM_ENABLE_ZLIB)
  target_link_libraries(UseLLVMObject INTERFACE ZLIB::ZLIB)
endif()
if(LLVM_ENABLE_ZSTD)
  target_link_libraries(UseLLVMObject INTERFACE zstd::libzstd_shared)
endif()

# The unit tests have all of LLVM.
add_library(UseLLVM INTERFACE)
if(LLVM_LINK_LLVM_DYLIB)
  set(llvm_libraries LLVM)
else()
  set(llvm_libraries ${LLVM_AVAILABLE_LIBS})
endif()
target_link_libraries(UseLLVM INTERFACE LLVMHeaders ${llvm_libraries} Threads::Threads)

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND EXISTS "${llvm_bindir}/ld.lld")
  foreach(target UseLLVMObject UseLLVM)
    target_link_options(${target} INTERFACE "--ld-path=${llvm_bindir}/ld.lld")
  endforeach()
endif()
