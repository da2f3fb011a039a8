//===- Exit.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Seeing out the nowait tasks that outlive main.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCE_EXIT_H
#define OMPSYNC_FORCE_EXIT_H

#include "Force/Deferred.h"

namespace llvm::omp::target::force_sync {

/// Arranges, once, that exit names the outstanding tasks and gives them a while
/// to finish, before the runtime is torn down under them.
void finishAtExit(DeferredTasksTy &Tasks, SiteTableTy &Sites);

/// Undoes that in the child of a fork, which has none of those tasks.
void abandonTasksAtExit();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCE_EXIT_H
