# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The engine is compiled once, and linked into both front ends.

add_library(omp-sync-engine STATIC ${FORCE_SYNC_ENGINE_SOURCES})
target_link_libraries(omp-sync-engine PUBLIC UseLLVMSupport)
# With the mode off, nothing of it may run.
target_compile_options(omp-sync-engine PUBLIC -fno-exceptions
  PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Werror=global-constructors>)
# One translation unit lets the path of an operation be inlined.
set_target_properties(omp-sync-engine PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# Replay is on no operation's path, so it is a translation unit of its own. Its children
# close pages that the dynamic linker needs, so its calls are bound at the start.
set(replay "${CMAKE_CURRENT_BINARY_DIR}/Replay.cpp")
list(TRANSFORM FORCE_SYNC_REPLAY_SOURCES REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
string(JOIN "" text ${lines})
file(CONFIGURE OUTPUT "${replay}" CONTENT "${text}")
target_sources(omp-sync-engine PRIVATE "${replay}")
set_source_files_properties("${replay}" PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-fno-plt;-O2")
