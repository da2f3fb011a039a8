//===- Traps.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The handlers for protected pages and for steps.
//
//===----------------------------------------------------------------------===//

#include "Host/Traps.h"
#include "Arch/Machine.h"
#include "Host/AccessFilter.h"
#include "Host/BorrowedSignals.h"
#include "Host/Breakpoints.h"
#include "Host/HitQueue.h"
#include "Host/Pages.h"
#include "Host/Stepper.h"
#include "Host/WatchTable.h"
#include "Host/WatchpointTrap.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

namespace traps {

/// Returns the pages round \p Address in which no read matters to \p Watch.
static RangeTy findUnchangedPages(const WatchTy &Watch, uintptr_t Address) {
  const RangeTy Before = Watch.findChanged({Watch.Pages.Begin, Address}),
                After = Watch.findChanged({Address, Watch.Pages.End});
  return {Before ? pages::roundOut(Before).End : Watch.Pages.Begin,
          After ? pages::roundOut(After).Begin : Watch.Pages.End};
}

/// printf hands a long string to the kernel once it has measured it, and that
/// call is not one that we can wrap.
static bool mayBeMeasuringAString(uintptr_t Address,
                                  const ucontext_t &Context) {
  char Text[16];
  return isInLibc(Context) && readSafely(Address, Text) &&
         !is_contained(Text, '\0');
}

/// Lets the instruction that has faulted at \p Address run. Returns true if it
/// is to be a step, after which the page is closed again.
static bool letThrough(WatchTy &Watch, uintptr_t Address, bool IsWrite,
                       HostThreadTy &Thread, const ucontext_t &Context) {
  const RangeTy Page = pages::roundOut(RangeTy::at(Address, 1));
  auto GiveUp = [&](GapTy Why) {
    Watch.lose(Why);
    IsWrite ? pages::giveBack(Watch) : pages::giveUpReads(Watch, Why);
    return false;
  };
  if (!Watch.countHarmlessSignal())
    return GiveUp(GapTy::TooManyHarmlessReads);
  if (!pages::isDeniedBy(Watch, Page, IsWrite)) {
    pages::update(Watch, findUnchangedPages(Watch, Address) | Page);
    return false;
  }
  if (const std::optional<GapTy> Obstacle = stepper::findObstacle(Context))
    return GiveUp(*Obstacle);
  pages::openBriefly(Watch, Page);
  if (!IsWrite && mayBeMeasuringAString(Address, Context))
    return GiveUp(GapTy::OpenForACall);
  if (!is_contained(ArrayRef(Thread.OpenPages, Thread.NumOpenPages),
                    Page.Begin)) {
    if (Thread.NumOpenPages == std::size(Thread.OpenPages))
      return GiveUp(GapTy::TooManyHarmlessReads);
    Thread.OpenPages[Thread.NumOpenPages++] = Page.Begin;
  }
  return true;
}

/// Returns false if the fault is not of our making.
static bool takeFault(uintptr_t Address, bool IsWrite,
                      const ucontext_t &Context, bool &WantsStep) {
  const bool IsInProgram = HostThreadTy::get().isInProgram();
  const OwnCodeTy Own;
  const uint64_t Version = pages::getVersion();
  const RangeTy Byte = RangeTy::at(Address, 1), Page = pages::roundOut(Byte);
  auto ForEachCloser = [&](auto Visit) {
    Watches.forEachOverlap(Byte, [&](WatchTy &Watch) {
      if (Watch.Pages.contains(Address) && !Watch.ArePagesGivenBack)
        Visit(Watch);
    });
  };
  // A gate whose owner is just opening or shutting it is met at the next try.
  bool HasGate = false;
  Watches.forEachOverlap(Byte, [&](const WatchTy &Watch) {
    HasGate |= Watch.Gate && Watch.Pages & Byte && !Watch.ArePagesGivenBack;
  });
  if (HasGate && !passGates(Byte))
    pages::updateAllIn(Byte);
  if (HasGate)
    return true;
  bool IsOurs = false;
  ForEachCloser([&](WatchTy &) { IsOurs = true; });
  // Another thread may have opened the page since the fault.
  if (!IsOurs)
    return (IsWrite ? isWritable(Address) : isReadable(Address)) ||
           Version != pages::getVersion();

  if (IsInProgram) {
    OperandTy Faulted{Byte, IsWrite, /*IsExact=*/false};
    for (const OperandTy &Operand : arch::decodeNext(Context).Operands)
      if (Operand.IsExact && Operand.Range.contains(Address) &&
          Operand.IsWrite == IsWrite)
        Faulted = Operand;
    queueAccess(Faulted, arch::getInstructionAddress(Context), SeenTy::AsFault,
                Context);
  }
  ForEachCloser([&](WatchTy &Watch) {
    if (!pages::isDeniedBy(Watch, Watch.Pages, IsWrite))
      return;
    if (IsInProgram && !hits::isInChild()) {
      WantsStep |= letThrough(Watch, Address, IsWrite, Own.Thread, Context);
      return;
    }
    // The runtime or a kernel uses the memory in a way that we did not foresee.
    Watch.lose(GapTy::OpenForACall);
    pages::giveBack(Watch);
  });
  // The program has protected the page itself, by a way that we did not see.
  if (!(IsWrite ? isWritable(Address) : isReadable(Address)))
    ForEachCloser([&](WatchTy &Watch) {
      if (!Watch.countHarmlessSignal())
        pages::giveUpAllIn(Page, GapTy::PagesRefused);
    });
  return true;
}

static void handleFault(int Number, siginfo_t *Info, void *Data) {
  auto &Context = *static_cast<ucontext_t *>(Data);
  const auto Address = reinterpret_cast<uintptr_t>(Info->si_addr);
  bool WantsStep = arch::leaveStep(Context);
  const std::optional<arch::FaultTy> Kind =
      Info->si_code == SEGV_ACCERR
          ? std::optional(arch::getFaultKind(Context, Address))
          : std::nullopt;
  if (!Kind || Kind == arch::FaultTy::Fetch ||
      !takeFault(Address, Kind == arch::FaultTy::Write, Context, WantsStep)) {
    signals::passOn(Number, Info, Data);
    // A fault that is to end the process must happen in the program's own code.
    if (WantsStep && signals::isBorrowed(Number))
      arch::resumeStepping(Context);
    else if (WantsStep)
      stepper::leaveUnfollowed(HostThreadTy::get());
  } else if (WantsStep) {
    arch::enterStep(Context);
  }
}

RangeTy endStep(HostThreadTy &Thread) {
  if (!arch::AreWatchpointsPrompt)
    watchpoints::resumePaused();
  while (Thread.NumOpenPages)
    pages::updateAllIn(RangeTy::at(Thread.OpenPages[--Thread.NumOpenPages], 1));
  return std::exchange(Thread.StepWrite, {});
}

static void handleStep(int Number, siginfo_t *Info, void *Data) {
  auto &Context = *static_cast<ucontext_t *>(Data);
  if (breakpoints::take(*Info, Context))
    return;
  if (!arch::isStepTrap(*Info, Context))
    return signals::passOn(Number, Info, Data);
  const bool IsInProgram = HostThreadTy::get().isInProgram();
  const OwnCodeTy Own;
  HostThreadTy &Thread = Own.Thread;
  arch::leaveStep(Context);
  if (const RangeTy Written = endStep(Thread))
    queueAccess({Written, /*IsWrite=*/true}, Thread.StepAddress,
                SeenTy::AfterItRan, Context);
  const bool WasDecoded = std::exchange(Thread.IsNextStepDecoded, false);
  const bool IsFollowed = IsInProgram && stepper::takeStep(Thread, Context);
  Thread.WasLastStepDecoded = WasDecoded && IsFollowed;
  if (IsFollowed) {
    queueNextReads(Thread, Context);
    arch::enterStep(Context);
  }
}

void prepareForSteps() {
  arch::initializeSteps();
  signals::borrow(SIGTRAP, handleStep);
}

void prepareForPages() {
  signals::borrow(SIGSEGV, handleFault);
  prepareForSteps();
}

void prepareForEdges() {
  signals::borrow(watchpoints::Signal, handleWatchpoint);
  prepareForSteps();
}

} // namespace traps

} // namespace llvm::omp::target::force_sync
