//===- Watcher.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps a watch on the host's end of each outstanding copy.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Watcher.h"
#include "Host/Libraries/PendingCalls.h"
#include "Host/Pages.h"

#define WITH_SYSTEM_LOCK FORCE_SYNC_REQUIRES(SystemLock)

namespace llvm::omp::target::force_sync {

void WatcherTy::forEach(function_ref<bool(const EntryTy &)> IsChosen,
                        function_ref<void(PlaceInListTy)> Visit) {
  for (auto Next = Entries.begin(); Next != Entries.end();)
    if (const auto Entry = Next++; IsChosen(*Entry))
      Visit(Entry);
}

void WatcherTy::end(PlaceInListTy Entry, EndingTy Ending) {
  Service.end(*Entry->Watch, Ending);
  Entries.erase(Entry);
}

bool WatcherTy::endIfOutOfScope(PlaceInListTy Entry, const StackTy *Stack) {
  if (!Entry->Owner.hasReturned() &&
      !(Stack && Entry->Owner.isMissingFrom(*Stack)))
    return false;
  const AccessTy &Copy = Entry->Access;
  AccessTy Return;
  Return.Range = Copy.Range;
  Return.Action = ActionTy::HostReturn;
  Return.IsWrite = true;
  Return.Place.Stack = &Stacks.intern(
      ArrayRef(Copy.Place.Stack->Addresses).drop_front(Entry->Owner.Depth));
  // What main leaves behind gets its finding as never waited for.
  const bool IsOfMain =
      all_of(Stacks.resolve(*Return.Place.Stack), [](const FrameTy &Frame) {
        return Frame.Function.empty() || Frame.Function == "_start";
      });
  {
    const GuardTy Guard(ModelLock);
    if (!IsOfMain)
      Model.compare(Copy, Return);
    Model.Outstanding.forget(Copy.Range);
  }
  end(Entry, EndingTy::Finding);
  return true;
}

bool WatcherTy::endIfTampered(PlaceInListTy Entry) {
  if (!Entry->Watch->isArmed())
    return false;
  if (endIfOutOfScope(Entry))
    return true;
  const AccessTy &Copy = Entry->Access;
  // Between the bytes that a kernel has changed, the host may write as it
  // likes.
  for (RangeTy Rest = Copy.Range; Rest;) {
    const uintptr_t Written = Entry->Watch->findWrittenByte(Rest);
    if (!Written)
      break;
    AccessTy Write;
    Write.Range = RangeTy::at(Written, 1);
    Write.IsWrite = true;
    VerdictTy Verdict;
    {
      const GuardTy Guard(ModelLock);
      Verdict = Model.compare(Copy, Write);
    }
    if (Verdict != VerdictTy::Harmless) {
      end(Entry, EndingTy::Finding);
      return true;
    }
    Rest = Copy.findChanged({Written + 1, Rest.End});
  }
  return false;
}

/// Ends the watches of a loop's earlier steps that \p Access takes over from.
void WatcherTy::makeRoomFor(const AccessTy &Access) {
  auto IsAlike = [&](const EntryTy &Old) {
    return Access.isRepeatOf(Old.Access);
  };
  size_t NumAlike = count_if(Entries, IsAlike);
  forEach(IsAlike, [&](PlaceInListTy Old) WITH_SYSTEM_LOCK {
    const bool IsCovered = Access.coversChangesOf(Old->Access);
    const bool IsNeedless =
        IsCovered && (Access.Task->After.contains(Old->Access.Task->Stamp) ||
                      NumAlike >= limits::SameAccesses);
    if (!IsNeedless && NumAlike < limits::AlikeAccesses)
      return;
    --NumAlike;
    if (!IsNeedless)
      Old->Watch->lose(GapTy::TooManyAlike);
    if (!endIfTampered(Old))
      end(Old, IsNeedless ? EndingTy::ArmedAgain : EndingTy::Lost);
  });
  if (Entries.size() == limits::Watches && !endIfTampered(Entries.begin())) {
    Entries.front().Watch->lose(GapTy::TooManyWatches);
    end(Entries.begin(), EndingTy::Lost);
  }
}

bool WatcherTy::conflictsWithPendingCall(const AccessTy &Copy) {
  bool HasFinding = false;
  for (const PendingCallTy &Pending : pending_calls::findUsersOf(Copy.Range)) {
    AccessTy Access;
    Access.Action = ActionTy::HostCall;
    Access.IsEarlier = true;
    Access.Callee = Pending.Callee;
    Access.Place.Stack = &Stacks.intern(Pending.Frames);
    const GuardTy Guard(ModelLock);
    for (const BufferUseTy &Use : Pending.Uses) {
      Access.Range = Use.Range;
      Access.IsWrite = Use.IsWrite;
      Access.IsSeen = Use.IsExact;
      Access.WholeSize = Use.WholeSize;
      HasFinding |= Model.compare(Copy, Access) != VerdictTy::Harmless;
    }
  }
  return HasFinding;
}

void WatcherTy::start(HostCopyTy Copy, unsigned NumSteps) {
  const AccessTy &Access = Copy.Access;
  if (Access.Task->Stamp.isOver() || !Access.Range ||
      conflictsWithPendingCall(Access))
    return;
  makeRoomFor(Access);
  Reporter.noteOpenWatches(*Access.Place.Site);
  const auto Entry = Entries.insert(Entries.end(), {std::move(Copy), {}, {}});
  WatchRequestTy Request;
  Request.Range = Entry->Access.Range;
  Request.DoReadsMatter = Entry->Access.IsWrite;
  Request.Changes = Entry->Access.Changes;
  Request.IsKnownToDriver = Entry->IsKnownToDriver;
  Request.NumSteps = NumSteps;
  Request.OnAccess = [this, Entry](const HitTy &Hit, const StackTy &Stack)
                         WITH_SYSTEM_LOCK {
                           compareWithHit(Entry, describe(Hit, Stack), Stack);
                         };
  Request.OnLoss = [this, Entry](GapTy Why) {
    const GuardTy Guard(ModelLock);
    Model.Findings.noteGap(Why, Entry->Access.Place.Site,
                           Entry->Access.Variable);
  };
  HasWatches = true;
  if (NumSteps && Entry->Owner.Return.Slot)
    HasNewLocals = true;
  if (Service.start(Request, [&](WatchTy &Watch) WITH_SYSTEM_LOCK {
        Entry->Watch = &Watch;
        for (const auto &[Range, Holder] : Downloads)
          if (Range & Watch.Range)
            suspend(*Entry, Holder);
      }))
    return;
  Request.OnLoss(GapTy::TooManyWatches);
  Entries.erase(Entry);
}

void WatcherTy::inspectAllIn(RangeTy Range) {
  forEach([&](const EntryTy &Entry) { return !!(Entry.Access.Range & Range); },
          [&](PlaceInListTy Entry) WITH_SYSTEM_LOCK { endIfTampered(Entry); });
}

void WatcherTy::suspend(EntryTy &Entry, const void *Holder,
                        bool FollowsOthers) {
  WatchTy &Watch = *Entry.Watch;
  if (!is_contained(Entry.Holders, Holder)) {
    Entry.Holders.push_back(Holder);
    ++Watch.NumSuspensions;
  }
  HasSuspended = true;
  Watch.OpenOnlyFor =
      FollowsOthers && Entry.Holders.size() == 1 ? Holder : nullptr;
  stepper::noteNewNeed();
  if (const HostThreadTy &Thread = HostThreadTy::get();
      Watch.OpenOnlyFor ? Thread.areOthersRunningUnfollowed()
                        : Thread.areOthersRunning())
    Watch.lose(GapTy::OpenForATask);
  pages::update(Watch);
}

void WatcherTy::suspendForDownload(RangeTy Range, const void *Holder) {
  Downloads.emplace_back(Range, Holder);
  inspectAllIn(Range);
  for (EntryTy &Entry : Entries)
    if (Entry.Access.Range & Range)
      suspend(Entry, Holder);
}

void WatcherTy::suspendForTask(const TaskTy &Task, bool IsLate) {
  forEach(
      [&](const EntryTy &Entry) {
        return Task.isOrderedAfter(*Entry.Access.Task);
      },
      [&](PlaceInListTy Entry) WITH_SYSTEM_LOCK {
        if (!IsLate && endIfTampered(Entry))
          return;
        suspend(*Entry, &Task, /*FollowsOthers=*/!IsLate);
        Service.noteChange();
      });
}

void WatcherTy::resume(const void *Holder) {
  erase_if(Downloads,
           [&](const auto &Download) { return Download.second == Holder; });
  for (EntryTy &Entry : Entries) {
    if (!is_contained(Entry.Holders, Holder))
      continue;
    erase(Entry.Holders, Holder);
    WatchTy &Watch = *Entry.Watch;
    if (!Entry.Holders.empty()) {
      --Watch.NumSuspensions;
      continue;
    }
    Watch.takeImage(Service.Snapshots);
    // Threads that went on meanwhile took no notice of this watch.
    Watch.NeedsFollowing = false;
    --Watch.NumSuspensions;
    pages::update(Watch);
    Watch.OpenOnlyFor = nullptr;
    Service.noteChange();
  }
}

void WatcherTy::noteRunning(const TaskTy *Task) {
  for (const EntryTy &Entry : Entries)
    if (Entry.Watch->OpenOnlyFor)
      stepper::noteNewNeed();
    else if (!Entry.Holders.empty() &&
             !(Task && Task->isOrderedAfter(*Entry.Access.Task)))
      Entry.Watch->lose(GapTy::OpenForATask);
}

void WatcherTy::compareWithHit(PlaceInListTy Entry, const AccessTy &Access,
                               const StackTy &Stack) {
  const TaskTy &Task = *Entry->Access.Task;
  const bool IsFree = Access.Action == ActionTy::HostFree;
  if (Task.Stamp.isOver())
    return end(Entry, EndingTy::WaitedFor);
  // A task that follows the copy has waited for it, and may free its memory.
  if (Access.Task && Access.Task->isOrderedAfter(Task)) {
    if (IsFree) {
      end(Entry, EndingTy::WaitedFor);
    } else if (Access.Task->IsExplicit) {
      suspend(*Entry, Access.Task.get());
      Service.noteChange();
    }
    return;
  }
  if ((!IsFree && !Entry->Holders.empty()) || endIfOutOfScope(Entry, &Stack))
    return;
  VerdictTy Verdict;
  {
    const GuardTy Guard(ModelLock);
    Verdict = Model.compare(Entry->Access, Access);
    // By such a word the kernel may have told the host that the rest is ready.
    if (Verdict != VerdictTy::Harmless && Entry->Access.mayBeAtomic()) {
      ClockTy Told;
      Told.add(Task.Stamp);
      Told.noteKnownToHost();
    }
  }
  // After a possible finding, the next access may yet give a certain one.
  Entry->NumPossibleHits += Verdict == VerdictTy::Possible;
  if (Verdict == VerdictTy::Certain ||
      Entry->NumPossibleHits == limits::PossibleHitsOfAWatch ||
      (Verdict == VerdictTy::Possible && Access.IsWrite))
    end(Entry, EndingTy::Finding);
}

AccessTy WatcherTy::describe(const HitTy &Hit, const StackTy &Stack) {
  AccessTy Access;
  Access.Range = Hit.Range;
  Access.Action = Hit.Kind == HitTy::Free   ? ActionTy::HostFree
                  : Hit.Kind == HitTy::Call ? ActionTy::HostCall
                                            : ActionTy::HostAccess;
  Access.IsWrite = Hit.IsWrite;
  Access.IsSeen = Hit.IsExact;
  Access.LaneSize = Hit.LaneSize;
  Access.Callee = Hit.Callee;
  Access.WholeSize = Hit.WholeSize;
  Access.Place.Stack = &Stacks.intern(Stack, Hit.InstructionAddress);
  // The task is alive, since its end is an event and so comes after this.
  Access.Task = static_cast<TaskTy *>(Hit.Actor);
  return Access;
}

void WatcherTy::checkHit(const HitTy &Hit, const StackTy &Stack) {
  const AccessTy Access = describe(Hit, Stack);
  noteCounts();
  const GuardTy Guard(ModelLock);
  Model.check(Access);
}

void WatcherTy::endWhatIsOver(const StackTy *Stack) {
  forEach(
      [](const EntryTy &Entry) { return Entry.Access.Task->Stamp.isOver(); },
      [&](PlaceInListTy Entry) WITH_SYSTEM_LOCK {
        if (!(Stack && Entry->Watch->isArmed() &&
              endIfOutOfScope(Entry, Stack)) &&
            !endIfTampered(Entry))
          end(Entry, EndingTy::WaitedFor);
      });
}

void WatcherTy::endAll() {
  while (!Entries.empty())
    end(Entries.begin(), Entries.front().Access.Task->Stamp.isOver()
                             ? EndingTy::WaitedFor
                             : EndingTy::Finding);
}

void WatcherTy::noteCounts() {
  HasSuspended = any_of(
      Entries, [](const EntryTy &Entry) { return !Entry.Holders.empty(); });
  HasWatches = !Entries.empty();
  HasNewLocals = HasNewLocals && HasWatches;
}

void WatcherTy::commit() {
  Service.commit();
  noteCounts();
}

#undef WITH_SYSTEM_LOCK

} // namespace llvm::omp::target::force_sync
