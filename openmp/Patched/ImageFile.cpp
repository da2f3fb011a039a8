//===- ImageFile.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeping the host device's image files off the disk.
//
//===----------------------------------------------------------------------===//

#include "Patched/Hooks.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

SmallString<32> adoptImageFile(const char *Path) {
  // An image is never unloaded, so its descriptor is never closed. A program
  // that loads very many must not run out of them.
  constexpr int MaxDescriptor = 512;
  const int File = ActiveEngine ? open(Path, O_RDONLY | O_CLOEXEC) : -1;
  if (File < 0)
    return {Path};
  // By pid, so that the symbolizer and a debugger can open it too.
  std::string Link = ("/proc/" + Twine(getpid()) + "/fd/" + Twine(File)).str();
  if (File < MaxDescriptor && sys::fs::equivalent(Link, Path) && !unlink(Path))
    return {Link};
  close(File);
  return {Path};
}

} // namespace llvm::omp::target::force_sync
