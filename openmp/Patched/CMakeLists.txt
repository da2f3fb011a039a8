# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# The engine and its hooks, as libomptarget's build includes it.

include(../Engine/Sources.cmake)
force_sync_sources(hooks Patched)
add_library(OffloadForceSync STATIC ${hooks})
set(FORCE_SYNC_ENGINE "" CACHE FILEPATH "The engine's library, if it is built already")
if(FORCE_SYNC_ENGINE)
  target_link_libraries(OffloadForceSync PRIVATE "${FORCE_SYNC_ENGINE}")
else()
  target_sources(OffloadForceSync PRIVATE ${FORCE_SYNC_ENGINE_SOURCES})
endif()
target_include_directories(OffloadForceSync PUBLIC ..)
# In a cross build, the folder is named as the machine that runs this will see it.
string(REPLACE "${CMAKE_SYSROOT}/" "/" tools "${LLVM_TOOLS_BINARY_DIR}")
target_compile_definitions(OffloadForceSync PRIVATE FORCE_SYNC_LLVM_TOOLS="${tools}")
target_compile_options(OffloadForceSync PRIVATE ${offload_compile_flags})
target_link_libraries(OffloadForceSync PRIVATE ${CMAKE_DL_LIBS})
# One translation unit lets the path of an operation be inlined.
set_target_properties(OffloadForceSync PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
