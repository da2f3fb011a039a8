//===- OpenRanges.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The memory that system calls and libraries are using right now.
//
//===----------------------------------------------------------------------===//

#include "Host/OpenRanges.h"
#include "Host/Pages.h"
#include "Host/WatchTable.h"

#include <pthread.h>

namespace llvm::omp::target::force_sync {

namespace open_ranges {
namespace {
struct alignas(64) SlotTy {
  /// This is a thread or the key of a lasting range, and zero if it is free.
  std::atomic<uintptr_t> Owner{0};
  std::atomic<uintptr_t> Begin{0}, End{0};
  std::atomic<bool> IsWritten{false};

  RangeTy getRange() const {
    const uintptr_t Last = End;
    return {Begin, Last};
  }
};
} // namespace

static SlotTy Slots[limits::CallsInFlight];
/// While some range has found no slot, all pages stay open.
static std::atomic<unsigned> NumWithoutSlot{0};
static constexpr int NoSlot = -1;

static int claim(uintptr_t Owner) {
  const size_t First = scramble(Owner) >> 32;
  for (size_t I = 0; I < std::size(Slots); ++I) {
    const size_t Index = (First + I) % std::size(Slots);
    if (uintptr_t Free = 0;
        Slots[Index].Owner.compare_exchange_strong(Free, Owner))
      return static_cast<int>(Index);
  }
  ++NumWithoutSlot;
  return NoSlot;
}

/// A new watch is published before it reads the ranges, and a range before it
/// reads the watches. So one of the two always sees the other.
static void widen(int Index, RangeTy Range, bool IsWritten) {
  if (Index == NoSlot) {
    passGates(RangeTy::everything());
    return pages::updateAllIn(RangeTy::everything());
  }
  SlotTy &Slot = Slots[Index];
  const RangeTy Old = Slot.getRange(), New = Old | Range;
  Slot.IsWritten.store(IsWritten || (Old && Slot.IsWritten),
                       std::memory_order_relaxed);
  Slot.Begin.store(New.Begin, std::memory_order_relaxed);
  Slot.End = New.End;
  if (!Watches.overlaps(New))
    return;
  passGates(New);
  pages::updateAllIn(New);
}

static void release(int Index) {
  RangeTy Range = RangeTy::everything();
  if (Index == NoSlot) {
    --NumWithoutSlot;
  } else {
    Range = Slots[Index].getRange();
    Slots[Index].End = 0;
    Slots[Index].Owner.store(0, std::memory_order_release);
  }
  if (Watches.overlaps(Range))
    pages::updateAllIn(Range);
}

static void releaseAllOf(uintptr_t Owner) {
  for (size_t I = 0; Owner && I < std::size(Slots); ++I)
    if (Slots[I].Owner == Owner)
      release(static_cast<int>(I));
}

void beginLasting(const void *Key, RangeTy Range, bool IsWritten) {
  endLasting(Key);
  if (Range && Key)
    widen(claim(reinterpret_cast<uintptr_t>(Key)), Range, IsWritten);
}

void endLasting(const void *Key) {
  releaseAllOf(reinterpret_cast<uintptr_t>(Key));
}

void endAllOfThisThread() { releaseAllOf(pthread_self()); }

void forEachOverlap(RangeTy Range,
                    function_ref<void(const OpenRangeTy &)> Visit) {
  if (NumWithoutSlot)
    Visit({RangeTy::everything(), true, true});
  for (const SlotTy &Slot : Slots)
    if (const RangeTy Opened = Slot.getRange(); Opened & Range)
      Visit({Opened, Slot.IsWritten,
             Slot.Owner != pthread_self() ||
                 HostThreadTy::get().areOthersRunning()});
}

} // namespace open_ranges

void KeptOpenTy::begin(RangeTy Range) {
  if (Slot)
    return;
  Slot = open_ranges::claim(reinterpret_cast<uintptr_t>(this));
  open_ranges::widen(*Slot, Range, /*IsWritten=*/true);
}

void KeptOpenTy::end() {
  if (const std::optional<int> Old = std::exchange(Slot, std::nullopt))
    open_ranges::release(*Old);
}

void OpenForCallTy::add(RangeTy Range, bool IsWritten) {
  if (!Range)
    return;
  if (NumSlots < MaxSlots)
    Slots[NumSlots++] = open_ranges::claim(pthread_self());
  open_ranges::widen(Slots[NumSlots - 1], Range, IsWritten);
}

void OpenForCallTy::end() {
  while (NumSlots)
    open_ranges::release(Slots[--NumSlots]);
}

} // namespace llvm::omp::target::force_sync
