# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The program has an LLVM of its own, so what we use of ours is linked in and
# hidden.

force_sync_sources(front_end Interposer)
add_library(omp-sync-interposer MODULE ${FORCE_SYNC_ENGINE_SOURCES} ${front_end})
target_link_libraries(omp-sync-interposer PRIVATE UseLLVMSupport)
target_compile_options(omp-sync-interposer PRIVATE -fno-exceptions)
target_link_options(omp-sync-interposer PRIVATE LINKER:-z,defs
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports")
# One translation unit lets the path of an operation be inlined.
set_target_properties(omp-sync-interposer PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${lib_dir}"
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
