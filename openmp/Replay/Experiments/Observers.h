//===- Observers.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a child can do besides running its kernel. Each of these has a file.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_EXPERIMENTS_OBSERVERS_H
#define OMPSYNC_REPLAY_EXPERIMENTS_OBSERVERS_H

#include "Replay/Child/Child.h"

namespace llvm::omp::target::force_sync::replay {

/// Looks between the turns for bytes that several threads change, and lists
/// them as the outcome's suspects. It takes no steps. It needs the plan's
/// NumTurns.
ObserverTy *makeSuspectFinder();

/// Records a sample of the accesses to the plan's watches.
ObserverTy *makeWatcher();

/// Records what the thread that made the plan's followed write has read before
/// it, of the memory that the kernel changes.
ObserverTy *makeFollower();

/// Records the accesses to the bytes that the altered image has changed, and to
/// the buffers beside them.
ObserverTy *makeAlteredWatcher();
/// It gives each access one of these for the number of its watch.
constexpr uint32_t AlteredBytes = 0, BufferBytes = 1;

/// Has each instruction round up or down at random.
ObserverTy *makeRoundingShaker();

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_EXPERIMENTS_OBSERVERS_H
