# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
add_custom_target(demo
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/demo" "${PROJECT_BINARY_DIR}"
          "${OMP_SYNC_CLANG}" ${LLVM_HOST_TRIPLE}
  COMMENT "Running the demo" USES_TERMINAL VERBATIM)
add_dependencies(demo offload-runtime omp-sync)
