//===- Sampler.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides which launches are compared in full. What a kernel writes is found by
// comparing before and after, which costs too much to do at each launch.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_MODEL_SAMPLER_H
#define OMPSYNC_CHECK_MODEL_SAMPLER_H

#include "Core/CallStacks.h"
#include "Core/Limits.h"

#include "llvm/Support/MathExtras.h"

namespace llvm::omp::target::force_sync {

/// This is what is known of the kernel at one place.
struct KernelHistoryTy {
  uint64_t NumLaunches = 0;
  /// Each of these stands for a set of places that were outstanding on the
  /// kernel's buffers, and unordered with it, when it was sampled.
  SmallVector<size_t, 2> UnorderedSets;
  /// For each buffer that it reaches, this is the offset of a byte that it has
  /// been seen to change.
  SmallVector<std::optional<size_t>, 4> KnownWrites;
};

class SamplerTy {
public:
  /// The reference stays valid.
  KernelHistoryTy &getHistory(const PlaceTy &Place) {
    return Kernels[{Place.Site, Place.Stack}];
  }

  /// Counts a launch, and returns whether it is to be sampled. A place is in
  /// its first two launches, at each power of eight, and whenever it meets new
  /// \p UnorderedSets. At the start of a program, all are.
  bool countLaunch(KernelHistoryTy &History, size_t UnorderedSets) const {
    const uint64_t Number = ++History.NumLaunches;
    const bool IsSetNew =
        History.UnorderedSets.size() < limits::UnorderedSetsOfAKernel &&
        !is_contained(History.UnorderedSets, UnorderedSets);
    if (IsSetNew)
      History.UnorderedSets.push_back(UnorderedSets);
    return IsSetNew || Number <= 2 ||
           NumCompared < limits::AlwaysComparedBytes ||
           (isPowerOf2_64(Number) && Log2_64(Number) % 3 == 0);
  }

  /// Returns whether a sampled launch may pay for a look at all of a buffer, of
  /// which it is given a part. A sweep over the parts must not pay at each.
  static bool mayCostAll(const KernelHistoryTy &History, size_t Part,
                         size_t Whole) {
    constexpr size_t Small = 64 << 10, Share = 8;
    return Whole <= std::max(Small, Share * Part) ||
           isPowerOf2_64(History.NumLaunches);
  }

  void countComparison(size_t NumBytes) {
    constexpr size_t CostOfABuffer = 4096;
    NumCompared += NumBytes + CostOfABuffer;
  }

private:
  std::map<std::pair<SiteTy *, CallStackTy *>, KernelHistoryTy> Kernels;
  uint64_t NumCompared = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_MODEL_SAMPLER_H
