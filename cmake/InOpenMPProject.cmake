# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Runs inside libomp's own project, to adapt it to our build.

# Programs need libomp's symbol versions. On a path with a space, LLVM's probes
# for them fail and it would quietly build without.
set(LIBOMP_HAVE_VERSION_SCRIPT_FLAG ON CACHE INTERNAL "")
set(LIBOMP_HAVE_VERSION_SYMBOLS ON CACHE INTERNAL "")

function(adapt_omp)
  set(script "${CMAKE_SOURCE_DIR}/runtime/src/exports_so.txt")
  get_target_property(flags omp LINK_FLAGS)
  string(REPLACE "${script}" "\"${script}\"" flags "${flags}")
  # Debian's programs ask for libomp.so.5 and upstream's for libomp.so; with one
  # a link to the other, both get one copy.
  set_target_properties(omp PROPERTIES LINK_FLAGS "${flags}" SOVERSION 5)
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL adapt_omp)
