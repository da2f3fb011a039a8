//===- Replayer.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The subscriber that replays some of a program's launches on the CPU.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_SUBSCRIBER_REPLAYER_H
#define OMPSYNC_REPLAY_SUBSCRIBER_REPLAYER_H

#include "Buffers/TrackedConstruct.h"
#include "Check/Findings/FindingQueue.h"
#include "Formats/Census.h"

namespace llvm::omp::target::force_sync {

/// It has to hear of a launch after the check does, whose leads it may answer.
/// ModelLock guards \p Findings. \p Setting is that of --replay.
void subscribeReplayer(TrackerTy &Tracker, StringRef Setting,
                       FindingQueueTy &Findings, CensusWriterTy &Census);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_REPLAY_SUBSCRIBER_REPLAYER_H
