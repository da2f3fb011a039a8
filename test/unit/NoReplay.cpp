//===- NoReplay.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A replay needs a real launch, so the engine's unit tests do without one.
//
//===----------------------------------------------------------------------===//

#include "Replay/Subscriber/Replayer.h"

namespace llvm::omp::target::force_sync {

void subscribeReplayer(TrackerTy &, StringRef, FindingQueueTy &,
                       CensusWriterTy &) {}

} // namespace llvm::omp::target::force_sync
