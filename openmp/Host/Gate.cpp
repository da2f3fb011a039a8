//===- Gate.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A watch that does not let the host use its pages until its owner has opened
// them.
//
//===----------------------------------------------------------------------===//

#include "Host/Gate.h"
#include "Host/HitQueue.h"
#include "Host/Pages.h"
#include "Host/WatchTable.h"

namespace llvm::omp::target::force_sync {

bool GateTy::open(RangeTy Pages) {
  const size_t Count = NumHoles;
  for (auto &Hole : MutableArrayRef(Holes, Count))
    if (Pages.Begin <= Hole.End && Hole.Begin <= Pages.End) {
      Hole.Begin = std::min(Pages.Begin, Hole.Begin.load());
      Hole.End = std::max(Pages.End, Hole.End.load());
      return true;
    }
  if (Count == MaxHoles)
    return false;
  Holes[Count].Begin = Pages.Begin;
  Holes[Count].End = Pages.End;
  ++NumHoles;
  return true;
}

void GateTy::assign(ArrayRef<RangeTy> Parts) {
  const size_t Count = std::min(Parts.size(), MaxHoles);
  for (size_t I = 0; I < Count; ++I) {
    Holes[I].Begin = Parts[I].Begin;
    Holes[I].End = I + 1 == Count ? Parts.back().End : Parts[I].End;
  }
  NumHoles = Count;
}

bool GateTy::isOpen(RangeTy Pages) const {
  // Holes that have grown may touch each other.
  for (uintptr_t Before = 0; Pages && Pages.Begin != Before;) {
    Before = Pages.Begin;
    forEachHole([&](RangeTy Hole) {
      if (Hole.contains(Pages.Begin))
        Pages.Begin = Hole.End;
    });
  }
  return !Pages;
}

bool passGates(RangeTy Range) {
  auto IsInTheWay = [&](const WatchTy &Watch) {
    return Watch.Gate && !Watch.ArePagesGivenBack &&
           !Watch.Gate->isOpen(Range & Watch.Pages);
  };
  bool IsAny = false;
  Watches.forEachOverlap(
      Range, [&](const WatchTy &Watch) { IsAny |= IsInTheWay(Watch); });
  // Within an event, the thread may hold a lock that the owner needs.
  const ThreadTy *Row = HostThreadTy::get().Row;
  if (IsAny &&
      ((Row && Row->IsInspecting) || !hits::submit({HitTy::Gate, Range})))
    Watches.forEachOverlap(Range, [&](WatchTy &Watch) {
      if (!IsInTheWay(Watch))
        return;
      Watch.lose(GapTy::OpenForACall);
      pages::giveBack(Watch);
    });
  return IsAny;
}

} // namespace llvm::omp::target::force_sync
