# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

force_sync_sources(sources Tool Tool/*)
add_executable(omp-sync ${sources} ${FORCE_SYNC_SHARED_SOURCES})
target_link_libraries(omp-sync PRIVATE UseLLVMObject)
target_compile_definitions(omp-sync PRIVATE OMP_SYNC_VERSION="${PROJECT_VERSION}")
# It spends its time waiting for other programs, so it is built for a short build.
target_compile_options(omp-sync PRIVATE $<$<CONFIG:Release>:-O1>)
# LLVM's headers cost more to compile than our sources do.
set_target_properties(omp-sync PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)

add_dependencies(omp-sync omp-sync-audit omp-sync-interposer)
# LLVM's ELF header and the system's define the same names.
set_source_files_properties(Common/Binary.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
