# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Runs inside libomp's own project. Debian's programs ask for libomp.so.5 and
# upstream's for libomp.so; with one a link to the other, both get one copy.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
  CALL set_target_properties omp PROPERTIES SOVERSION 5)
