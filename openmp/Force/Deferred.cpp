//===- Deferred.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The nowait tasks that are left deferred.
//
//===----------------------------------------------------------------------===//

#include "Force/Deferred.h"
#include "Formats/SiteList.h"

#include "llvm/Support/MathExtras.h"

namespace llvm::omp::target::force_sync {

uint64_t getDelayMs(uint32_t DelayMs, uint64_t SiteRank, uint64_t Occurrence,
                    uint64_t SpentMs) {
  if (!DelayMs)
    return 0;
  const bool IsEarly = Occurrence <= SiteListTy::NumAlwaysLate ||
                       (Occurrence <= 1000 / DelayMs && SpentMs < 10000);
  const bool IsSampled = isPowerOf2_64(Occurrence) &&
                         Log2_64(Occurrence) % 2 == 0 &&
                         Log2_64(Occurrence) <= 20;
  return IsEarly || IsSampled ? DelayMs + DelayMs * (7 - SiteRank % 8) / 7 : 0;
}

uint64_t DeferredTasksTy::add(SiteTy &Site) {
  std::lock_guard Lock(Mutex);
  SiteStateTy &State =
      Sites.insert({&Site, SiteStateTy{Sites.size()}}).first->second;
  ++NumOutstanding;
  ++State.NumOutstanding;
  const uint64_t Occurrence = ++State.NumCreated;
  const uint64_t Delay = getDelayMs(
      DelayMs, State.Rank + Seed,
      is_contained(LateOccurrences, Occurrence) ? 1 : Occurrence, SpentMs);
  SpentMs += Delay;
  return Delay;
}

void DeferredTasksTy::remove(SiteTy &Site, bool HasStarted) {
  NumRunning -= HasStarted;
  std::lock_guard Lock(Mutex);
  --Sites.find(&Site)->second.NumOutstanding;
  if (--NumOutstanding == 0 && IsFinishing)
    Changed.notify_all();
}

void DeferredTasksTy::delay(uint64_t Milliseconds) {
  std::unique_lock Lock(Mutex);
  Changed.wait_for(Lock, std::chrono::milliseconds(Milliseconds),
                   [&] { return IsFinishing; });
}

DeferredTasksTy::CountsTy DeferredTasksTy::getOutstanding() {
  std::lock_guard Lock(Mutex);
  CountsTy Counts;
  for (auto &[Site, State] : Sites)
    if (State.NumOutstanding)
      Counts.emplace_back(Site, State.NumOutstanding);
  return Counts;
}

bool DeferredTasksTy::finishAll(std::chrono::milliseconds Limit) {
  std::unique_lock Lock(Mutex);
  IsFinishing = true;
  Changed.notify_all();
  return Changed.wait_for(Lock, Limit, [&] { return NumOutstanding == 0; });
}

} // namespace llvm::omp::target::force_sync
