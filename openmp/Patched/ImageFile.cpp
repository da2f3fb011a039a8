//===- ImageFile.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps the host device's images from piling up on the disk.
//
//===----------------------------------------------------------------------===//

#include "Patched/Hooks.h"
#include "Support/Descriptor.h"

#include "llvm/Support/FileSystem.h"

#include <mutex>
#include <vector>

namespace llvm::omp::target::force_sync {

static std::vector<std::string> &getImagesOnDisk() {
  static auto *Paths = new std::vector<std::string>;
  return *Paths;
}

/// After the runtime's own teardown, and not in the child of a fork.
[[gnu::destructor]] static void removeImages() {
  if (ActiveEngine)
    for (const std::string &Path : getImagesOnDisk())
      unlink(Path.c_str());
}

SmallString<32> adoptImageFile(const char *Path) {
  if (!ActiveEngine)
    return {Path};
  // An image is never unloaded, so its descriptor is never closed. A program
  // that loads its libraries again and again must not run out of them.
  constexpr size_t MaxDescriptors = 8;
  static std::mutex Mutex;
  static auto &Links = *new std::vector<std::string>;
  std::lock_guard Lock(Mutex);
  if (const int Opened =
          Links.size() < MaxDescriptors ? open(Path, O_RDONLY | O_CLOEXEC) : -1;
      Opened >= 0) {
    const int File = DescriptorTy::moveAside(Opened);
    // By pid, so that the symbolizer and a debugger can open it too.
    std::string Link =
        ("/proc/" + Twine(getpid()) + "/fd/" + Twine(File)).str();
    // If the program has closed an earlier one, dlopen would take this for it.
    if (!is_contained(Links, Link) && sys::fs::equivalent(Link, Path) &&
        !unlink(Path))
      return {Links.emplace_back(Link)};
    close(File);
  }
  getImagesOnDisk().emplace_back(Path);
  return {Path};
}

} // namespace llvm::omp::target::force_sync
