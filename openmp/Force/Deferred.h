//===- Deferred.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The nowait tasks that are left deferred: starting them late, and seeing them
// out at exit.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCE_DEFERRED_H
#define OMPSYNC_FORCE_DEFERRED_H

#include "Core/SiteTable.h"

#include "llvm/ADT/MapVector.h"

#include <chrono>
#include <condition_variable>

namespace llvm::omp::target::force_sync {

/// How late a task starts: between one and two times \p DelayMs, or not at all.
///
/// Equal delays would keep tasks in order, so they fall with \p SiteRank, the
/// order in which sites are first met, in cycles of eight.
///
/// To bound the cost in a loop, a site is always late only for its first four
/// occurrences, counted from one, and at each power of four up to 2^20. It is
/// also late for its first second's worth, while \p SpentMs, the sum of all
/// delays so far, is under ten seconds.
uint64_t getDelayMs(uint32_t DelayMs, uint64_t SiteRank, uint64_t Occurrence,
                    uint64_t SpentMs = 0);

class DeferredTasksTy {
public:
  using CountsTy = std::vector<std::pair<SiteTy *, uint64_t>>;

  DeferredTasksTy(uint32_t DelayMs, uint32_t Seed,
                  ArrayRef<uint64_t> LateOccurrences = {})
      : LateOccurrences(LateOccurrences), DelayMs(DelayMs), Seed(Seed) {}

  /// Counts a new task as outstanding, and returns its delay.
  uint64_t add(SiteTy &Site);
  /// Returns how many have started so far.
  uint64_t start() {
    ++NumRunning;
    return ++NumStarted;
  }
  void remove(SiteTy &Site, bool HasStarted = false);
  bool isAnyRunning() const { return NumRunning > 0; }

  /// Sleeps, but not beyond the start of finishAll.
  void delay(uint64_t Milliseconds);

  CountsTy getOutstanding();

  /// Ends all delays. Returns whether all tasks finished within \p Limit.
  bool finishAll(std::chrono::milliseconds Limit);

private:
  struct SiteStateTy {
    uint64_t Rank, NumCreated = 0, NumOutstanding = 0;
  };

  std::atomic<uint64_t> NumStarted{0};
  const ArrayRef<uint64_t> LateOccurrences;

  const uint32_t DelayMs, Seed;
  std::mutex Mutex;
  std::condition_variable Changed;
  MapVector<SiteTy *, SiteStateTy> Sites;
  uint64_t NumOutstanding = 0, SpentMs = 0;
  std::atomic<int> NumRunning{0};
  bool IsFinishing = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCE_DEFERRED_H
