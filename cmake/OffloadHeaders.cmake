# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Runs inside libomptarget's own project. Each of its sources spends most of its
# time on the same headers.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
  CALL target_precompile_headers omptarget PRIVATE
       "${CMAKE_SOURCE_DIR}/include/PluginManager.h")
