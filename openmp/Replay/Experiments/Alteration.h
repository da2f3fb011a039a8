//===- Alteration.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Asks whether some bytes matter, by running the kernel on other ones.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_EXPERIMENTS_ALTERATION_H
#define OMPSYNC_REPLAY_EXPERIMENTS_ALTERATION_H

#include "Replay/Replay.h"

namespace llvm::omp::target::force_sync::replay {

/// This changes those of a piece's initial \p Bytes that are in question.
using AltererTy = void (*)(ReplayTy &, const PieceTy &,
                           MutableArrayRef<char> Bytes);

void alterHostAddresses(ReplayTy &, const PieceTy &, MutableArrayRef<char>);
void alterSurroundings(ReplayTy &, const PieceTy &, MutableArrayRef<char>);
void alterUnwritten(ReplayTy &, const PieceTy &, MutableArrayRef<char>);
void alterStale(ReplayTy &, const PieceTy &, MutableArrayRef<char>);

/// As a float or a double this is a plain number, and none of its bytes is
/// zero.
constexpr uint32_t OtherWord = 0x40490FDB;

/// Fills the altered image, for all the homes or for those of one buffer.
/// Returns the numbers of the buffers of the homes in which anything has
/// changed.
SmallVector<uint32_t> alter(ReplayTy &Replay, ArrayRef<AltererTy> Alterers,
                            std::optional<uint32_t> Buffer = std::nullopt);

enum class ConsequenceTy : uint8_t {
  None,
  /// The kernel has not ended, has written beside its buffers, or has changed
  /// some bytes of a word whose others were altered.
  Unsure,
  Sure
};
/// Runs the kernel on the altered image, and compares it with the baseline.
ConsequenceTy runAltered(ReplayTy &Replay, uint32_t StackFill = 0);

/// Runs the kernel on its own bytes, and records its uses of those that are
/// altered.
const OutcomeTy &watchAltered(ReplayTy &Replay, uint64_t MaxSteps,
                              bool IsReversed = false);

/// Adds a result for each buffer whose bytes in question change what the kernel
/// does.
void blameReads(ReplayTy &Replay, AltererTy Alterer, ResultTy::KindTy Kind);

/// Adds that \p Use has strayed from \p Owner into \p Used, or widens the
/// result that says so.
ResultTy &addOutOfBounds(ReplayTy &Replay, const AccessTy &Use,
                         const HomeTy &Owner, RangeTy Used,
                         ResultTy::LevelTy Level = ResultTy::Certain);

void lookForHostAddresses(ReplayTy &Replay);
void lookOutOfBounds(ReplayTy &Replay);
void lookForUnwrittenPrivates(ReplayTy &Replay);

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_EXPERIMENTS_ALTERATION_H
