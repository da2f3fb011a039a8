//===- Sampling.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Chooses the launches that are replayed when the user has named none. Every
// kernel gets its turn before any gets a second. This is plain data.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_VERDICTS_SAMPLING_H
#define OMPSYNC_REPLAY_VERDICTS_SAMPLING_H

#include "Core/Limits.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

namespace llvm::omp::target::force_sync::replay {

/// This is how much a launch deserves a replay.
enum class ClaimTy : uint8_t {
  None,
  /// Its number is a power of two.
  Spare,
  /// It is the 2nd, the 16th, the 128th and so on. Even a short run has time
  /// for these.
  Routine,
  /// It has a size, an argument or a caller that the launch before had not.
  Novel,
  /// Its kernel has had no turn, or the check has a doubt about its data.
  Urgent
};

/// This follows the launches of one kernel.
class LaunchHistoryTy {
public:
  uint64_t getCount() const { return Count; }

  ClaimTy countLaunch(const void *Caller, uint64_t TripCount,
                      ArrayRef<void *> Arguments) {
    if (LLVM_UNLIKELY(Traits.size() != Arguments.size() + 2))
      Traits.resize(Arguments.size() + 2);
    bool IsNovel = Traits[0].take(reinterpret_cast<uintptr_t>(Caller), Count,
                                  /*Limit=*/16);
    IsNovel |= Traits[1].take(TripCount, Count, /*Limit=*/8);
    for (size_t I = 0; I < Arguments.size(); ++I)
      IsNovel |= Traits[I + 2].take(reinterpret_cast<uintptr_t>(Arguments[I]),
                                    Count, /*Limit=*/2);
    ++Count;
    if (IsNovel || !isPowerOf2_64(Count))
      return IsNovel ? ClaimTy::Novel : ClaimTy::None;
    return Log2_64(Count) % 3 == 1 ? ClaimTy::Routine : ClaimTy::Spare;
  }

private:
  struct TraitTy {
    uint64_t Value = 0;
    unsigned NumChanges = 0;

    /// What changes all the time, as the number of a step does, is no news.
    bool take(uint64_t New, bool IsKnown, unsigned Limit) {
      if (LLVM_LIKELY(Value == New))
        return false;
      Value = New;
      const bool IsNews = IsKnown && NumChanges < Limit;
      NumChanges += IsNews;
      return IsNews;
    }
  };

  uint64_t Count = 0;
  SmallVector<TraitTy, 0> Traits;
};

/// All times are in seconds, and \p Elapsed is that of the whole run so far.
class ReplayBudgetTy {
public:
  /// Returns how long the first child of a replay may take, or zero if there is
  /// to be none.
  double allow(ClaimTy Claim, double Elapsed) const {
    const double Own = std::max(0.0, Elapsed - Spent);
    const double Left = limits::ReplaySeconds + 0.2 * Own - Spent;
    const double ForRepeats = Claim == ClaimTy::Novel     ? 0.15 + 0.1 * Own
                              : Claim == ClaimTy::Routine ? 0.08 + 0.05 * Own
                                                          : 0.04 * Own;
    if (Left <= 0 || Claim == ClaimTy::None ||
        (Claim < ClaimTy::Urgent && SpentOnRepeats >= ForRepeats))
      return 0;
    // A replay takes several children, and many kernels may be yet to come.
    constexpr double Share = 32, Least = 0.02, Most = 0.25;
    return std::clamp(Left / Share, Least, Most);
  }

  void charge(ClaimTy Claim, double Seconds) {
    Spent += Seconds;
    SpentOnRepeats += Claim < ClaimTy::Urgent ? Seconds : 0;
  }

private:
  double Spent = 0, SpentOnRepeats = 0;
};

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_VERDICTS_SAMPLING_H
