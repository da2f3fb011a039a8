-- SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
whatis("Forced synchronization for LLVM 19's OpenMP offload runtime")
help([[
Puts omp-sync on the PATH, and its runtimes in the place of LLVM 19's. They
behave as stock until LIBOMPTARGET_FORCE_SYNCHRONIZE=1 is set. See man omp-sync.
]])

-- Found from this file's own place, so that the prefix can be moved.
local prefix = myFileName():match("^(.*)/share/modulefiles/omp%-sync/[^/]*$")
if not prefix then
  LmodError("leave this file in its prefix, and `module use PREFIX/share/modulefiles`")
end
prepend_path("PATH", pathJoin(prefix, "bin"))
prepend_path("MANPATH", pathJoin(prefix, "share/man"))
prepend_path("LD_LIBRARY_PATH", pathJoin(prefix, "lib/omp-sync"))
