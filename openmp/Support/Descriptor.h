//===- Descriptor.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A descriptor of ours in a process that may close it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_DESCRIPTOR_H
#define OMPSYNC_SUPPORT_DESCRIPTOR_H

#include <atomic>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

/// A program may close all descriptors and open files of its own under the same
/// numbers, so each use checks what this one is open on. Async-signal-safe.
class DescriptorTy {
public:
  DescriptorTy() = default;
  DescriptorTy(const DescriptorTy &) = delete;
  ~DescriptorTy() { reset(); }

  /// Takes \p File over, and moves it away from the numbers that the program
  /// will be given next.
  void reset(int File = -1) {
    if (const int Old = get(); Old >= 0)
      close(Old);
    Number = -1;
    struct stat Status;
    if (File < 0 || fstat(File, &Status))
      return;
    Device = Status.st_dev;
    Inode = Status.st_ino;
    Number = moveAside(File);
  }

  /// Negative if there is none, or if the program has closed it.
  int get() const {
    const int File = Number;
    return isSame(File) ? File : -1;
  }

  /// Goes on with \p File if it is open on the same thing, and else closes it.
  int recover(int File) {
    if (isSame(File))
      return Number = moveAside(File);
    if (File >= 0)
      close(File);
    return -1;
  }

  static int moveAside(int File) {
    rlimit Limit = {};
    getrlimit(RLIMIT_NOFILE, &Limit);
    const int Floor =
        Limit.rlim_cur < 1024 ? static_cast<int>(Limit.rlim_cur * 3 / 4) : 768;
    const int Moved = fcntl(File, F_DUPFD_CLOEXEC, Floor);
    if (Moved < 0)
      return File;
    close(File);
    return Moved;
  }

private:
  bool isSame(int File) const {
    struct stat Status;
    return File >= 0 && !fstat(File, &Status) && Status.st_dev == Device &&
           Status.st_ino == Inode;
  }

  std::atomic<int> Number{-1};
  dev_t Device = 0;
  ino_t Inode = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_DESCRIPTOR_H
