//===- WatchService.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Starts and ends the watches, and shares out the watchpoints among them.
//
//===----------------------------------------------------------------------===//

#include "Host/Service/WatchService.h"
#include "Arch/Constants.h"
#include "Host/BorrowedSignals.h"
#include "Host/Libraries/HeapWalk.h"
#include "Host/Libraries/PendingCalls.h"
#include "Host/Pages.h"
#include "Host/RawCalls.h"
#include "Host/Traps.h"
#include "Host/WatchTable.h"
#include "Host/WatchpointPlan.h"
#include "Support/Process.h"

namespace llvm::omp::target::force_sync {

static bool hasEdges(const WatchTy &Watch) {
  return Watch.Edges[0] || Watch.Edges[1];
}

WatchTy *WatchServiceTy::start(WatchRequestTy Request,
                               function_ref<void(WatchTy &)> BeforeArming) {
  if (Entries.size() == WatchTableTy::Capacity)
    return nullptr;
  EntryTy &Watch = Entries.emplace_back(std::move(Request));
  const RangeTy Own =
      Watch.Request.IsLasting ? heap::findOwnPages(Watch.Range) : RangeTy();
  const RangeTy Whole = Own ? Own : pages::roundIn(Watch.Range);
  const pending_calls::WatchStartTy Calls(Watch.Range | Whole);
  std::optional<GapTy> WhyNoPages;
  // A debugger would stop at each fault and each step.
  if (!MayProtectPages || isBeingDebugged())
    WhyNoPages = GapTy::PagesOff;
  else if (Watch.Request.IsKnownToDriver || Calls.IsPinned)
    WhyNoPages = GapTy::PagesPinned;
  else if (!Watch.Request.MayClosePages)
    WhyNoPages = GapTy::PartOfAPage;
  else if (Whole && !raw_calls::prepareForPages())
    WhyNoPages = GapTy::RawCall;
  if (Watch.Request.IsLasting)
    Watch.Lasting = std::make_unique<LastingWatchTy>();
  pages::choose(Watch, Whole, WhyNoPages);
  if (Watch.Request.OnGate) {
    Watch.Gate = std::make_unique<GateTy>();
    Watch.Gate->open(Watch.Pages);
    Watch.Edges[0] = Watch.Edges[1] = {};
  }
  if (Watch.Pages)
    traps::prepareForPages();
  if (hasEdges(Watch))
    traps::prepareForEdges();
  if (hasEdges(Watch) && !isBeingDebugged())
    stepper::grant(Watch.Request.NumSteps);
  if (!Watch.Lasting)
    Watch.takeImage(Snapshots);
  HasChanged = true;
  if (BeforeArming)
    BeforeArming(Watch);
  Watches.add(Watch);
  pages::update(Watch);
  return &Watch;
}

void WatchServiceTy::end(WatchTy &Watch, WatchEndingTy Ending) {
  FORCE_SYNC_ASSERT(Ending != WatchEndingTy::Lost || Watch.isLost(),
                    "the owner is told why a watch was lost");
  const auto Entry =
      find_if(Entries, [&](const EntryTy &Each) { return &Each == &Watch; });
  Watch.IsGone = Entry->HasEnded = true;
  pages::giveBack(Watch);
  Watches.remove(Watch);
  // After a finding, whatever else was missed has the same fix.
  if (Ending != WatchEndingTy::Finding && Entry->Request.OnLoss)
    Watch.takeLosses(Entry->Request.OnLoss);
  Ended.splice(Ended.end(), Entries, Entry);
  HasChanged = true;
}

void WatchServiceTy::shareWatchpoints() {
  auto IsCandidate = [](const WatchTy &Watch) {
    return hasEdges(Watch) && Watch.isArmed() &&
           any_of(Watch.Edges, [&](RangeTy Edge) {
             return Watch.isHarmedBy(Edge, /*IsWrite=*/true);
           });
  };
  SmallVector<const WatchTy *> Candidates;
  const bool IsSignalInUse = signals::isWatchpointSignalInUse();
  for (const EntryTy &Entry : reverse(Entries))
    if (IsCandidate(Entry) && !IsSignalInUse)
      Candidates.push_back(&Entry);
  const WatchpointPlanTy Plan(Candidates);

  std::optional<GapTy> WhyUnreliable;
  if (!watchpoints::set(Plan.getWatchpoints()))
    WhyUnreliable = GapTy::NoWatchpoints;
  else if (IsSignalInUse)
    WhyUnreliable = GapTy::SignalBlocked;
  else if (watchpoints::isAnyThreadWithout())
    WhyUnreliable = GapTy::TooManyThreads;

  bool WantsSteps = false;
  for (WatchTy &Watch : Entries) {
    const bool IsFollowed = !Watch.Lasting || Watch.Lasting->WantsSteps;
    WantsSteps |= IsFollowed && hasEdges(Watch) &&
                  (WhyUnreliable || !arch::AreWatchpointsPrompt ||
                   !Plan.coversScalar(Watch));
    WantsSteps |= Watch.OpenOnlyFor != nullptr;
    const bool NeedsFollowing = IsFollowed && IsCandidate(Watch) &&
                                Watch.hasChangedEdges() &&
                                (WhyUnreliable || !Plan.coversReadsOf(Watch));
    Watch.GapIfUnfollowed =
        Watch.WhyNoPages.value_or(WhyUnreliable.value_or(GapTy::PartOfAPage));
    if (Watch.NeedsFollowing.exchange(NeedsFollowing) || !NeedsFollowing)
      continue;
    stepper::noteNewNeed();
    // A thread can only start to be followed when it comes through our code.
    if (HostThreadTy::get().areOthersRunningUnfollowed())
      Watch.lose(Watch.GapIfUnfollowed);
  }
  stepper::setWanted(WantsSteps);
}

void WatchServiceTy::commit() {
  if (!std::exchange(HasChanged, false))
    return;
  shareWatchpoints();
  if (Watches.isUnsearched())
    Ended.clear();
  FORCE_SYNC_ASSERT(Entries.empty() == Watches.isEmpty(),
                    "the handlers see the watches that there are");
}

void WatchServiceTy::useUnseen(RangeTy Range, function_ref<void()> Use) {
  bool IsWatched = false;
  Watches.forEachOverlap(
      Range, [&](const WatchTy &Watch) { IsWatched |= !Watch.Gate; });
  if (!IsWatched)
    return Use();
  const GuardTy Guard(SystemLock);
  // A write that the program has made already is still to be found.
  SmallVector<WatchTy *> Unwritten;
  for (WatchTy &Watch : Entries)
    if (Watch.Range & Range && !Watch.Lasting &&
        !Watch.findWrittenByte(Watch.Range))
      Unwritten.push_back(&Watch);
  OpenForCallTy Open;
  Open.add(Range, /*IsWritten=*/true);
  Use();
  for (WatchTy *Watch : Unwritten)
    Watch->takeImage(Snapshots);
}

void abandonWatches() {
  const OwnCodeTy Own;
  stepper::setWanted(false);
  pages::noteFork();
  Watches.forEachOverlap(RangeTy::everything(), [](WatchTy &Watch) {
    Watch.IsGone = true;
    pages::giveBack(Watch);
  });
}

} // namespace llvm::omp::target::force_sync
