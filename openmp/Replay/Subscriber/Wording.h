//===- Wording.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Makes findings of a replay's results.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_SUBSCRIBER_WORDING_H
#define OMPSYNC_REPLAY_SUBSCRIBER_WORDING_H

#include "Check/Findings/FindingQueue.h"
#include "Replay/Subscriber/TrackedSubject.h"

namespace llvm::omp::target::force_sync::replay {

void report(FindingQueueTy &Findings, const ResultTy &Result,
            const TrackedSubjectTy &Subject) FORCE_SYNC_REQUIRES(ModelLock);

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_SUBSCRIBER_WORDING_H
