//===- Experiments.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The questions that a replay asks once its baseline has ended. Each has a
// file, and adds what it finds to the replay's results.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_EXPERIMENTS_EXPERIMENTS_H
#define OMPSYNC_REPLAY_EXPERIMENTS_EXPERIMENTS_H

#include "Replay/Replay.h"

namespace llvm::omp::target::force_sync::replay {

/// These are asked before the launch.
void lookForBadInput(ReplayTy &Replay);
void lookForRaces(ReplayTy &Replay);
/// This comes after those, since it takes back what a stray index has caused.
void lookForStrayIndices(ReplayTy &Replay);

/// These are asked after it.
void compareWithDevice(ReplayTy &Replay);
bool usesStaticVariable(ReplayTy &Replay);

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_EXPERIMENTS_EXPERIMENTS_H
