# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The program has an LLVM of its own, so what we use of ours is linked in and
# hidden.

force_sync_sources(front_end Interposer)
add_library(omp-sync-interposer MODULE ${front_end})
target_link_libraries(omp-sync-interposer PRIVATE omp-sync-engine)
target_link_options(omp-sync-interposer PRIVATE LINKER:-z,defs
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports")
set_target_properties(omp-sync-interposer PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${lib_dir}"
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
