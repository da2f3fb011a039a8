//===- Locks.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The locks of a check. No signal handler and no wrapped call takes either, and
// neither does the child of a fork.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_LOCKS_H
#define OMPSYNC_CORE_LOCKS_H

#include "Support/Lock.h"

namespace llvm::omp::target::force_sync {

/// This guards the buffers, and a check's model, detectors and queue of
/// findings.
inline LeafLockTy ModelLock;

/// This lets one thread at a time change the watches or write findings down,
/// which takes system calls. It is never held during a call of the runtime.
inline BlockingLockTy SystemLock FORCE_SYNC_LOCKING(acquired_before(ModelLock));

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_LOCKS_H
