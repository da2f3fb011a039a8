# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Runs inside libomptarget's own project, to adapt it to our build.

# LLVM passes its version script unquoted, which fails on a path with a space.
set(LIBOMP_HAVE_VERSION_SCRIPT_FLAG OFF CACHE INTERNAL "")

function(adapt_omptarget)
  target_link_options(omptarget PRIVATE
    "LINKER:--version-script=${CMAKE_SOURCE_DIR}/src/exports")
  # Each of its sources spends most of its time on the same headers.
  target_precompile_headers(omptarget PRIVATE
    "${CMAKE_SOURCE_DIR}/include/PluginManager.h")
  # LLVM leaves its JIT without targets if they are in a shared library.
  foreach(target AMDGPU NVPTX)
    if(LLVM_LINK_LLVM_DYLIB AND target IN_LIST LLVM_TARGETS_TO_BUILD)
      target_compile_definitions(PluginCommon PRIVATE LIBOMPTARGET_JIT_${target})
    endif()
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL adapt_omptarget)
