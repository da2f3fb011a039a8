# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# It is loaded into each shell and launcher too, so it needs only libc.

add_library(omp-sync-audit MODULE Audit.cpp FileCalls.cpp Rounding.cpp Saving.cpp
  SkewedClocks.cpp StandInTool.cpp StaticTLS.cpp)
target_include_directories(omp-sync-audit PRIVATE ..)
target_compile_options(omp-sync-audit PRIVATE -fno-exceptions -fno-builtin)
target_link_libraries(omp-sync-audit PRIVATE ${CMAKE_DL_LIBS})
target_link_options(omp-sync-audit PRIVATE LINKER:--as-needed LINKER:-z,defs)
set_target_properties(omp-sync-audit PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${lib_dir}")
