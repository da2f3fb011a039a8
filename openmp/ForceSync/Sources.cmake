# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# What omp-sync shares with the runtime.
set(FORCE_SYNC_SHARED_SOURCES
  LineFile.cpp Location.cpp Options.cpp SiteFilter.cpp Symbolizer.cpp Text.cpp)
set(FORCE_SYNC_SOURCES ${FORCE_SYNC_SHARED_SOURCES}
  Activity.cpp Census.cpp Deferred.cpp Exit.cpp Hooks.cpp ImageFile.cpp Log.cpp
  Nowait.cpp Process.cpp Registry.cpp Report.cpp Reporter.cpp Runtime.cpp
  Selection.cpp Signals.cpp Stack.cpp Watchdog.cpp)
list(TRANSFORM FORCE_SYNC_SHARED_SOURCES PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
list(TRANSFORM FORCE_SYNC_SOURCES PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
