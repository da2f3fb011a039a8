//===- Pages.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Protects the whole pages of each watch.
//
//===----------------------------------------------------------------------===//

#include "Host/Pages.h"
#include "Host/MemoryMap.h"
#include "Host/OpenRanges.h"
#include "Host/WatchTable.h"
#include "Support/Lock.h"
#include "Support/Process.h"

#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace llvm::omp::target::force_sync {

namespace pages {

using CatchesTy = WatchTy::CatchesTy;

static std::atomic<uint64_t> Version{0};
static std::atomic<unsigned> NumProtecting{0};

uintptr_t getSize() { return getauxval(AT_PAGESZ); }
uint64_t getVersion() { return Version; }
void noteFork() { NumProtecting = HostThreadTy::get().NumProtecting; }

RangeTy roundOut(RangeTy Range) {
  const uintptr_t Mask = getSize() - 1;
  if (!Range)
    return {};
  return {Range.Begin & ~Mask,
          RangeTy::at((Range.End - 1) | Mask, /*Size=*/1).End};
}

/// Pages that another watch has closed do not show their own protection, but
/// that watch knows it.
static std::optional<int> findOwnProtection(RangeTy Pages) {
  std::optional<int> Common;
  for (uintptr_t At = Pages.Begin; At < Pages.End;) {
    std::optional<int> Protection;
    uintptr_t End = Pages.End;
    Watches.forEachOverlap({At, Pages.End}, [&](const WatchTy &Other) {
      if (Other.ArePagesGivenBack || Other.Pages.End <= At)
        return;
      End = std::min(End, Other.Pages.contains(At) ? Other.Pages.End
                                                   : Other.Pages.Begin);
      if (Other.Pages.contains(At))
        Protection = Other.OwnProtection;
    });
    if (!Protection)
      Protection = memory_map::findProtection({At, End});
    if (!Protection || (Common && Common != Protection))
      return std::nullopt;
    Common = Protection;
    At = End;
  }
  return Common;
}

RangeTy roundIn(RangeTy Range) {
  return RangeTy{alignTo(Range.Begin, getSize()), Range.End & -getSize()} &
         Range;
}

void choose(WatchTy &Watch, RangeTy Whole, std::optional<GapTy> WhyNot) {
  const RangeTy Range = Watch.Range;
  if (!Whole)
    return;
  const std::optional<int> Protection =
      WhyNot ? std::nullopt : findOwnProtection(Whole);
  // A program that makes its own code may look at the rights of its pages.
  if (!Protection || (Watch.Lasting && *Protection & PROT_EXEC)) {
    Watch.WhyNoPages = WhyNot.value_or(GapTy::PagesRefused);
    return;
  }
  Watch.Pages = Whole;
  Watch.OwnProtection = *Protection;
  Watch.Edges[0] = {Range.Begin, std::max(Range.Begin, Whole.Begin)};
  Watch.Edges[1] = {std::min(Range.End, Whole.End), Range.End};
  // Nobody can write a constant table.
  if (!(*Protection & PROT_WRITE)) {
    Watch.Catches = CatchesTy::Nothing;
    Watch.ArePagesGivenBack = true;
  } else if (*Protection & PROT_EXEC) {
    // Code can run only from pages that can be read.
    Watch.Catches = CatchesTy::Writes;
    if (Watch.findChanged(Whole))
      Watch.lose(GapTy::PagesRefused);
  }
}

bool isDeniedBy(const WatchTy &Watch, RangeTy Page, bool IsWrite) {
  if (!(Watch.Pages & Page) || Watch.NumSuspensions)
    return false;
  if (Watch.Gate && Watch.Gate->isOpen(Page & Watch.Pages))
    return false;
  if (Watch.Lasting &&
      Watch.Lasting->Open.isOpen(Page & Watch.Pages & Watch.Range))
    return false;
  return IsWrite ? Watch.Catches != CatchesTy::Nothing
                 : Watch.Catches == CatchesTy::ReadsAndWrites &&
                       Watch.findChanged(Page & Watch.Pages);
}

/// Returns the longest start of \p Rest over which no watch and no call in
/// flight begins or ends.
static RangeTy findUniformStart(RangeTy Rest) {
  RangeTy Part = Rest;
  auto Cut = [&](RangeTy Other) {
    for (const uintptr_t Bound : {Other.Begin, Other.End})
      if (Bound > Part.Begin && Bound < Part.End)
        Part.End = Bound;
  };
  Watches.forEachOverlap(Rest, [&](const WatchTy &Watch) {
    Cut(Watch.Pages);
    if (Watch.Gate)
      Watch.Gate->forEachHole(Cut);
    Cut(roundOut(Watch.findChanged(Watch.Pages)));
    if (!Watch.Lasting)
      return;
    Watch.Lasting->Stale.forEachHole(
        [&](RangeTy Part) { Cut(roundOut(Part)); });
    Watch.Lasting->Open.forEachHole([&](RangeTy Part) {
      Cut(roundIn(Part));
      Cut(roundOut(Part));
    });
  });
  open_ranges::forEachOverlap(
      Rest, [&](const OpenRangeTy &Open) { Cut(roundOut(Open.Range)); });
  return Part;
}

static int chooseProtection(RangeTy Part, int OwnProtection) {
  int Needed = 0, NeededUnseen = 0;
  open_ranges::forEachOverlap(Part, [&](const OpenRangeTy &Open) {
    const int Access = Open.IsWritten ? PROT_READ | PROT_WRITE : PROT_READ;
    Needed |= Access;
    NeededUnseen |= Open.MayHideAccesses ? Access : 0;
  });
  int Denied = 0;
  Watches.forEachOverlap(Part, [&](WatchTy &Watch) {
    const int Own = (isDeniedBy(Watch, Part, false) ? PROT_READ : 0) |
                    (isDeniedBy(Watch, Part, true) ? PROT_WRITE : 0);
    if (Own & NeededUnseen)
      Watch.lose(GapTy::OpenForACall);
    Denied |= Own;
  });
  return (OwnProtection & ~Denied) | (OwnProtection & Needed);
}

/// Returns false if the kernel has refused.
static bool protect(const WatchTy &Watch, RangeTy Pages) {
  for (RangeTy Rest = Pages; Rest;) {
    const RangeTy Part = findUniformStart(Rest);
    if (mprotect(Part.getPointer(), Part.size(),
                 chooseProtection(Part, Watch.OwnProtection)))
      return false;
    Rest.Begin = Part.End;
  }
  return true;
}

/// Another thread is only ever a few system calls from being done. The wait has
/// a bound all the same, for that thread may be stuck in a signal handler.
static void awaitOtherThreads(const HostThreadTy &Thread) {
  constexpr unsigned NumYields = 100;
  for (unsigned Round = 0; NumProtecting > Thread.NumProtecting &&
                           Round < NumYields + limits::VerdictMilliseconds;
       ++Round)
    Round < NumYields ? void(sched_yield()) : sleepForMilliseconds(1);
}

void update(WatchTy &Watch, RangeTy Within) {
  const RangeTy Pages = Watch.Pages & Within;
  if (!Pages)
    return;
  const OwnCodeTy Own;
  ++Version;
  ++Own.Thread.NumProtecting;
  ++NumProtecting;
  bool IsRefused = false;
  // Whoever has planned with what is no longer so plans again.
  for (uint64_t Planned = 0; !Watch.ArePagesGivenBack && Planned != Version;) {
    Planned = Version;
    IsRefused = !protect(Watch, Pages);
  }
  --NumProtecting;
  --Own.Thread.NumProtecting;
  awaitOtherThreads(Own.Thread);
  if (IsRefused && Watch.Catches != CatchesTy::Nothing) {
    Watch.lose(GapTy::PagesRefused);
    giveBack(Watch);
  }
}

void updateAllIn(RangeTy Range) {
  const RangeTy Pages = roundOut(Range);
  Watches.forEachOverlap(Pages, [&](WatchTy &Watch) {
    const RangeTy Own = Watch.Pages & Pages;
    if (!Watch.Lasting)
      return update(Watch, Pages);
    if (Watch.ArePagesGivenBack ||
        Watch.Lasting->Open.isOpen(Own & Watch.Range))
      return;
    // Calls must not go on opening and closing a large array for a whole run.
    constexpr size_t BytesOfASignal = 1 << 20;
    if (Watch.countHarmlessSignal(Own.size() / BytesOfASignal + 1))
      return update(Watch, Pages);
    Watch.lose(GapTy::OpenForACall);
    giveBack(Watch);
  });
}

void giveUpReads(WatchTy &Watch, GapTy Why) {
  CatchesTy Both = CatchesTy::ReadsAndWrites;
  Watch.lose(Why);
  Watch.Catches.compare_exchange_strong(Both, CatchesTy::Writes);
  update(Watch);
}

void giveBack(WatchTy &Watch) {
  Watch.Catches = CatchesTy::Nothing;
  update(Watch);
  Watch.ArePagesGivenBack = true;
  if (Watch.Pages)
    awaitOtherThreads(HostThreadTy::get());
}

void giveUpAllIn(RangeTy Range, GapTy Why) {
  Watches.forEachOverlap(Range, [&](WatchTy &Watch) {
    if (!(Watch.Pages & Range) || Watch.ArePagesGivenBack)
      return;
    passGates(Watch.Pages);
    Watch.lose(Why);
    giveBack(Watch);
  });
}

void openBriefly(const WatchTy &Watch, RangeTy Page) {
  mprotect(Page.getPointer(), Page.size(), Watch.OwnProtection);
}

} // namespace pages

} // namespace llvm::omp::target::force_sync
