# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The sources of each layer are the files in its folder.

get_filename_component(FORCE_SYNC_ROOT "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

function(force_sync_sources result)
  list(TRANSFORM ARGN REPLACE "(.+)" "${FORCE_SYNC_ROOT}/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(FORCE_SYNC_ARCH X86_64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(FORCE_SYNC_ARCH AArch64)
else()
  message(FATAL_ERROR "omp-sync runs on x86-64 and AArch64, and this build is for "
    "${CMAKE_SYSTEM_PROCESSOR}. A port adds a folder to openmp/Arch.")
endif()

# What omp-sync shares with the engine, and the engine without a front end.
force_sync_sources(FORCE_SYNC_SHARED_SOURCES Support Arch/${FORCE_SYNC_ARCH} Formats Core)
force_sync_sources(FORCE_SYNC_ENGINE_SOURCES Support Arch/${FORCE_SYNC_ARCH} Formats Core
  Force Report Buffers Check/Findings Check/Model Check/Detect Host Host/Libraries Host/Service
  Check/Observe Cure Engine)
list(FILTER FORCE_SYNC_ENGINE_SOURCES EXCLUDE REGEX "Reader\\.cpp$")
force_sync_sources(FORCE_SYNC_REPLAY_SOURCES Replay Replay/*)
