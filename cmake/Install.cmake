# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# A prefix that can be moved, and packages of it. The runtimes go in a folder
# that no loader searches, so they shadow nothing until they are asked for.

set(runtime_folder lib/omp-sync)
set_target_properties(omp-sync PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS omp-sync RUNTIME DESTINATION bin)
install(TARGETS omp-sync-audit omp-sync-interposer LIBRARY DESTINATION ${runtime_folder})
install(TARGETS omp-sync-host-device ARCHIVE DESTINATION ${runtime_folder})
if(OMP_SYNC_PATCHED_RUNTIME)
  install(PROGRAMS "${lib_dir}/libomptarget.so.19.1" "${lib_dir}/libomp.so.5"
    "${lib_dir}/libomp.so" DESTINATION ${runtime_folder})
endif()
install(FILES docs/omp-sync.1 DESTINATION share/man/man1)
install(FILES cmake/modulefile.lua DESTINATION share/modulefiles/omp-sync
  RENAME ${PROJECT_VERSION}.lua)
install(FILES CHANGELOG.md README.md LICENSE.TXT DESTINATION share/doc/omp-sync)
install(FILES cmake/copyright DESTINATION share/doc/omp-sync)
install(DIRECTORY docs examples DESTINATION share/doc/omp-sync
  PATTERN CMakeLists.txt EXCLUDE PATTERN demo EXCLUDE
  PATTERN host_device.c EXCLUDE PATTERN "*.1" EXCLUDE)

set(CPACK_GENERATOR TGZ DEB)
# The project has no address, so whoever hands a package out should give theirs.
set(CPACK_PACKAGE_CONTACT "Local build <root@localhost>"
  CACHE STRING "Name and address for the Maintainer field of the .deb")
set(CPACK_PACKAGE_FILE_NAME "omp-sync-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION
  "Finishes each offload operation before the program goes on, names the one that
fails, and finds a missing wait, for programs built with LLVM 19 or later.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# dpkg-shlibdeps finds LLVM's library by one of several links, and so gives another
# list from one run to the next. A test holds this one to what the files need.
# llvm-symbolizer is run and not linked.
set(depends llvm-${llvm_major} libllvm${llvm_major} libgcc-s1 libzstd1 zlib1g)
foreach(package libc6 libstdc++6)
  execute_process(COMMAND dpkg-query --show "--showformat=\${Version}" ${package}
    OUTPUT_VARIABLE version ERROR_QUIET)
  if(version MATCHES "^[0-9]+\\.[0-9]+")
    string(APPEND package " (>= ${CMAKE_MATCH_0})")
  endif()
  list(APPEND depends "${package}")
endforeach()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
