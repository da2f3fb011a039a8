//===- Saving.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Saving a path before a process of a search changes it. This runs inside
// libc's calls, so it may be in a signal handler or in the child of a vfork. It
// calls no allocator, and keeps its buffers off the stack.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LOADER_SAVING_H
#define OMPSYNC_LOADER_SAVING_H

#include <cstdint>

namespace llvm::omp::target::force_sync {

/// A path as a call names it, and what the call is about to do with it.
struct PathUseTy {
  enum : uint8_t {
    MayCreate = 1,
    /// These say what happens to something that is already there.
    Writes = 2,
    ChangesStatus = 4,
    Removes = 8,
    /// A symbolic link stands for what it leads to.
    Follows = 16,
  };
  int Folder;
  const char *Path;
  unsigned Effects;
};

/// Returns whether this process belongs to a search, and so saves files.
bool startSaving();

/// Each of these returns 0 if the call may go ahead, or else its error.
int saveBeforeUse(const PathUseTy &Use);
int saveBeforeRename(const PathUseTy &From, const PathUseTy &To,
                     unsigned RenameFlags);

/// Tells the search that this process cannot save anything.
void refuseToRun(int Cause);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LOADER_SAVING_H
