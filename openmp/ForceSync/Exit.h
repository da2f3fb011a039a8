//===- Exit.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Seeing out the nowait tasks that outlive main.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCESYNC_EXIT_H
#define OMPSYNC_FORCESYNC_EXIT_H

namespace llvm::omp::target::force_sync {

/// Arranges, once, that exit names the outstanding tasks and gives them a while
/// to finish, before the runtime is torn down under them.
void finishDeferredTasksAtExit();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCESYNC_EXIT_H
