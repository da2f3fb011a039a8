//===- Isolation.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps a child from changing anything that the program or its user can see.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_CHILD_ISOLATION_H
#define OMPSYNC_REPLAY_CHILD_ISOLATION_H

#include "Support/Range.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace llvm::omp::target::force_sync::replay {

struct MappingTy {
  RangeTy Range;
  bool IsWritable, IsExecutable, IsShared;
  /// This may be cut short.
  StringRef Name;
};

/// Visits the mappings of the calling process, and allocates nothing. Returns
/// whether it could read them all.
bool forEachMapping(function_ref<void(const MappingTy &)> Visit);

/// Gives up the parent's descriptors and the memory that it shares with files
/// and other processes, and makes sure that the child dies with it.
bool leaveParent(int Parent);

/// From here on, a system call that could have an effect ends the child.
bool forbidSystemCalls();

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_CHILD_ISOLATION_H
