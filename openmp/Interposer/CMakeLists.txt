# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The program has an LLVM of its own, so what we use of ours is linked in and
# hidden.

force_sync_sources(front_end Interposer)
add_library(omp-sync-interposer MODULE ${FORCE_SYNC_ENGINE_SOURCES} ${front_end})
find_library(OMP_SYNC_LLVMSupport libLLVMSupport.a PATHS "${llvm_libdir}" NO_DEFAULT_PATH)
find_library(OMP_SYNC_LLVMDemangle libLLVMDemangle.a PATHS "${llvm_libdir}" NO_DEFAULT_PATH)
require("${OMP_SYNC_LLVMSupport}" "LLVM's static libraries" llvm-${LLVM_VERSION_MAJOR}-dev)
target_link_libraries(omp-sync-interposer PRIVATE LLVMHeaders
  "${OMP_SYNC_LLVMSupport}" "${OMP_SYNC_LLVMDemangle}" Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(omp-sync-interposer PRIVATE -fno-exceptions)
target_link_options(omp-sync-interposer PRIVATE LINKER:--gc-sections LINKER:-z,defs
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports")
# One translation unit lets the path of an operation be inlined.
set_target_properties(omp-sync-interposer PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${lib_dir}"
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
