# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
add_custom_target(bench
  COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${scripts}"
          ${run_script} "${CMAKE_CURRENT_SOURCE_DIR}/run.py"
          "${PROJECT_BINARY_DIR}" "${OMP_SYNC_CLANG}" ${LLVM_HOST_TRIPLE}
  COMMENT "Running the benchmarks" USES_TERMINAL VERBATIM)
add_dependencies(bench offload-runtime omp-sync later-runtimes)
