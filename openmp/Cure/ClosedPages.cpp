//===- ClosedPages.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Closes and opens the host's pages of a mapping.
//
//===----------------------------------------------------------------------===//

#include "Cure/ClosedPages.h"
#include "Buffers/Drivers.h"
#include "Host/OpenRanges.h"
#include "Host/Pages.h"
#include "Host/Wrappers.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

bool ClosedPagesTy::countPass() {
  uint64_t NumOpen = 0;
  for (const RangeTy Part : getOpen())
    NumOpen += Part.size();
  // To close pages and open them again costs as much as several passes. A host
  // that has needed them once is likely to again.
  constexpr uint64_t Least = 256 << 10, Most = 8 << 20, NumPasses = 8;
  const uint64_t NumAlwaysOpen = Host.size() - pages::roundIn(Host).size();
  NumCompared += NumOpen - NumAlwaysOpen;
  return !HasGivenUp &&
         NumCompared > Least + (Watch ? 4 * NumPasses * NumOpen
                                      : std::min(NumPasses * NumOpen, Most));
}

void ClosedPagesTy::listOpen() {
  SmallVector<RangeTy, 4> Parts{{Host.Begin, Watch->Pages.Begin},
                                {Watch->Pages.End, Host.End}};
  Watch->Gate->forEachHole([&](RangeTy Hole) { Parts.push_back(Hole); });
  sort(Parts, [](RangeTy A, RangeTy B) { return A.Begin < B.Begin; });
  Open.clear();
  for (const RangeTy Part : Parts)
    if (!Open.empty() && Part.Begin <= Open.back().End)
      Open.back() = Open.back() | Part;
    else if (Part)
      Open.push_back(Part);
}

SmallVector<RangeTy, 2> ClosedPagesTy::findClosed(RangeTy Within) const {
  SmallVector<RangeTy, 2> Closed;
  uintptr_t At = Host.Begin;
  auto CloseUpTo = [&](RangeTy Next) {
    if (const RangeTy Part = RangeTy{At, Next.Begin} & Within)
      Closed.push_back(Part);
    At = Next.End;
  };
  for_each(getOpen(), CloseUpTo);
  CloseUpTo({Host.End, Host.End});
  return Closed;
}

bool ClosedPagesTy::close(std::function<void(RangeTy)> OnNeed) {
  // A device's image may be gone before the program's last destructor has run.
  static std::atomic<bool> IsExiting{false};
  [[maybe_unused]] static const int Unused = atexit([] {
    IsExiting = true;
    passGates(RangeTy::everything());
  });
  if (IsExiting)
    return false;
  NumCompared = 0;
  WatchRequestTy Request;
  Request.Range = Host;
  Request.DoReadsMatter = true;
  Request.IsKnownToDriver =
      drivers::classify(Host.Begin) != drivers::MemoryKindTy::Ordinary;
  Request.OnGate = std::move(OnNeed);
  wrapCalls();
  Service.startServer();
  bool IsInUseByCall = false, IsUsable;
  {
    const GuardTy Guard(SystemLock);
    const bool IsFirst = !Watch;
    if (IsFirst)
      Watch = Service.start(std::move(Request));
    Service.commit();
    IsUsable = Watch && Watch->Pages &&
               Watch->Catches == WatchTy::CatchesTy::ReadsAndWrites;
    if (IsUsable) {
      Watch->Gate->shut();
      // A call that begins from now on sees that the gate is shut.
      open_ranges::forEachOverlap(
          Watch->Pages, [&](const OpenRangeTy &) { IsInUseByCall = true; });
      if (IsInUseByCall)
        Watch->Gate->open(Watch->Pages);
      pages::update(*Watch);
      listOpen();
    }
    // A system may forbid a process to reach its closed pages.
    char Byte;
    const RangeTy Sample = RangeTy::at(IsUsable ? Watch->Pages.Begin : 0, 1);
    IsUsable &= !IsFirst || (IsUsable && readClosed(Sample, &Byte));
  }
  if (!IsUsable)
    giveUp();
  return IsUsable;
}

RangeTy ClosedPagesTy::chooseToOpen(RangeTy Needed) {
  constexpr size_t Least = 32 << 10, Most = 16 << 20;
  Needed = pages::roundOut(Needed);
  const bool IsOnward = Needed.Begin == LastOpened.End,
             IsBackward = Needed.End == LastOpened.Begin;
  const size_t Size =
      IsOnward || IsBackward ? std::min(2 * LastOpened.size(), Most) : Least;
  const RangeTy Ahead =
      RangeTy::at(IsBackward ? Needed.End - Size : Needed.Begin, Size);
  size_t NumHoles = 0;
  Watch->Gate->forEachHole([&](RangeTy) { ++NumHoles; });
  // The last hole that a gate has room for is all of it.
  return LastOpened = NumHoles + 1 < GateTy::MaxHoles
                          ? pages::roundOut(Needed | Ahead) & Watch->Pages
                          : Watch->Pages;
}

void ClosedPagesTy::open(RangeTy Pages) {
  const GuardTy Guard(SystemLock);
  Watch->Gate->open(Pages);
  pages::update(*Watch, Pages);
  listOpen();
}

void ClosedPagesTy::giveUp() {
  HasGivenUp = true;
  if (!Watch)
    return;
  const GuardTy Guard(SystemLock);
  Service.end(*std::exchange(Watch, nullptr), WatchEndingTy::WaitedFor);
  Service.commit();
}

} // namespace llvm::omp::target::force_sync
