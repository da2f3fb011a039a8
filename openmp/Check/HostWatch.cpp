//===- HostWatch.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Watching the host's side of the outstanding accesses.
//
//===----------------------------------------------------------------------===//

#include "Check/Outstanding.h"
#include "Check/ProtectedPages.h"
#include "Check/Stepper.h"
#include "Check/Watchpoints.h"
#include "Support/Process.h"

namespace llvm::omp::target::force_sync {

void OutstandingTy::startWatching(RecordTy &Record) {
  if (Watched.size() == MaxWatched) {
    Findings.noteGap("more than 256 host buffers were outstanding, and the "
                     "oldest went unwatched");
    compareImage(*Watched.front());
    if (Watched.size() == MaxWatched)
      stopWatching(*Watched.front());
  }
  // A debugger would stop at each fault.
  Record.Pages =
      isBeingDebugged() ? RangeTy() : pages::getWholePages(Record.Range);
  Record.Edges[0] = {Record.Range.Begin,
                     Record.Pages ? Record.Pages.Begin : Record.Range.End};
  Record.Edges[1] = {Record.Pages ? Record.Pages.End : Record.Range.End,
                     Record.Range.End};
  Record.IsWatched = IsPlanStale = true;
  Record.ArePagesWatched = static_cast<bool>(Record.Pages);
  // The newest says best whether reads of those pages matter.
  if (Record.Pages && Record.findChanged(Record.Pages))
    pages::release(Record.Pages);
  Watched.push_back(&Record);
  IsWatching = true;
  takeImage(Record);
}

void OutstandingTy::stopWatching(RecordTy &Record) {
  if (!std::exchange(Record.IsWatched, false))
    return;
  if (Record.ArePagesWatched)
    pages::release(Record.Pages);
  Record.Image = {};
  erase(Watched, &Record);
  IsPlanStale = true;
}

static bool readEdges(const RecordTy &Record, char *To) {
  const RangeTy *Edges = Record.Edges;
  return To && (!Edges[0] || readSafely(Edges[0], To)) &&
         (!Edges[1] || readSafely(Edges[1], To + Edges[0].size()));
}

void OutstandingTy::takeImage(RecordTy &Record) {
  if (!readEdges(Record, Record.Image.allocate(Record.Edges[0].size() +
                                               Record.Edges[1].size())))
    Record.Image = {};
}

/// The first byte outside its whole pages that is not as it was, or zero.
static uintptr_t findChange(const RecordTy &Record) {
  const ArrayRef<char> Before = Record.Image.getBytes();
  SmallVector<char, 256> Now(Before.size());
  if (Before.empty() || !readEdges(Record, Now.data()) ||
      Before == ArrayRef(Now))
    return 0;
  const size_t At =
      std::mismatch(Now.begin(), Now.end(), Before.begin()).first - Now.begin();
  const size_t HeadSize = Record.Edges[0].size();
  return At < HeadSize ? Record.Edges[0].Begin + At
                       : Record.Edges[1].Begin + At - HeadSize;
}

void OutstandingTy::compareImage(RecordTy &Record) {
  if (!Record.IsWatched || Record.NumSuspensions || checkScope(Record))
    return;
  if (const uintptr_t Changed = findChange(Record)) {
    AccessTy Write;
    Write.Range = {Changed, Changed + 1};
    Write.IsWrite = true;
    report(Record, Write, ConflictTy::Certain);
  }
}

bool OutstandingTy::checkCaught(const CaughtAccessTy &Caught,
                                const TaskRefTy &Task, CallStackTy &Stack) {
  bool IsHarmless = true;
  forEachOverlap({Caught.Address, Caught.Address + 1}, [&](RecordTy &Record) {
    if (!Record.IsWatched || Record.Task->Stamp.isOver() ||
        (Task && Task->isOrderedAfter(*Record.Task)))
      return;
    if (checkScope(Record)) {
      IsHarmless = false;
      return;
    }
    AccessTy Access;
    // A fault does not say how wide the access is, but it is aligned.
    const size_t Width =
        Caught.IsOfPage ? std::min<uintptr_t>(Caught.Address & -Caught.Address,
                                              sizeof(double))
                        : 1;
    Access.Range = {Caught.Address, Caught.Address + Width};
    Access.IsWrite = Caught.IsOfPage
                         ? Caught.IsWrite
                         : !Record.NumSuspensions && findChange(Record);
    Access.Place.Stack = &Stack;
    Access.Task = Task;
    // A store of the same value changes nothing, and libc reads on past the end
    // of a string that is next door.
    const bool IsStray = Caught.IsInLibc && !Caught.IsOfPage &&
                         none_of(Caught.Arguments, [&](uintptr_t Argument) {
                           return Record.Range.contains(Argument);
                         });
    if (!Access.IsWrite && (Caught.IsWrite || IsStray))
      return;
    const ConflictTy Conflict = findConflict(Record, Access);
    IsHarmless &= Conflict == ConflictTy::None;
    report(Record, Access, Conflict);
  });
  return IsHarmless;
}

void OutstandingTy::yieldTo(RangeTy Range, bool IsWrite) {
  for (RecordTy *Record :
       SmallVector<RecordTy *>(Watched.begin(), Watched.end())) {
    if (IsWrite && Record->Range & Range) {
      stopWatching(*Record);
    } else if (Record->ArePagesWatched && Record->Pages & Range) {
      Record->ArePagesWatched = false;
      pages::release(Record->Pages);
      IsPlanStale = true;
    }
  }
}

void OutstandingTy::suspend(RecordTy &Record, SuspensionTy &Suspended) {
  compareImage(Record);
  ++Record.NumSuspensions;
  Suspended.emplace_back(Record.Range.Begin, Record.Number);
}

void OutstandingTy::suspend(RangeTy Range, SuspensionTy &Suspended) {
  forEachOverlap(Range, [&](RecordTy &Record) {
    if (Record.IsWatched)
      suspend(Record, Suspended);
  });
  pages::release(Range);
}

void OutstandingTy::suspendBefore(const TaskTy &Task, SuspensionTy &Suspended) {
  for (RecordTy *Record :
       SmallVector<RecordTy *>(Watched.begin(), Watched.end()))
    if (Task.isOrderedAfter(*Record->Task))
      suspend(*Record, Suspended);
}

void OutstandingTy::resume(SuspensionTy &Suspended) {
  for (auto [Begin, Number] : Suspended)
    for (auto &[Key, Record] : make_range(Records.equal_range(Begin)))
      if (Record.Number == Number && --Record.NumSuspensions == 0 &&
          Record.IsWatched) {
        takeImage(Record);
        IsPlanStale = true;
      }
  Suspended.clear();
}

void OutstandingTy::handOver(const TaskTy &HostTask) {
  for (auto &[Begin, Record] : Records)
    if (HostTask.isOrderedAfter(*Record.Task)) {
      compareImage(Record);
      stopWatching(Record);
      Record.IsHandedOver = true;
    }
}

/// A loop over the buffer meets the first, and a look at its end the last.
static WatchTy chooseWatch(const RecordTy &Record, bool IsLast) {
  const RangeTy Edge =
      IsLast && Record.Edges[1] ? Record.Edges[1] : Record.Edges[0];
  if (const RangeTy Changed = Record.findChanged(Edge))
    return {IsLast ? Changed.End - 1 : Changed.Begin, /*CatchesReads=*/true};
  return {!Edge    ? 0
          : IsLast ? Edge.End - 1
                   : Edge.Begin,
          /*CatchesReads=*/false};
}

void OutstandingTy::watch() {
  if (!std::exchange(IsPlanStale, false))
    return;
  IsWatching = hasWatched();
  for (RecordTy *Record : reverse(Watched))
    if (Record->ArePagesWatched && !Record->NumSuspensions &&
        !pages::protect(Record->Pages, static_cast<bool>(Record->findChanged(
                                           Record->Pages)))) {
      Record->ArePagesWatched = false;
      Findings.noteGap("the pages of some host buffers could not be protected");
    }

  // Reads come first, since a write is also found by comparing.
  SmallVector<WatchTy, watchpoints::Count> Watches;
  bool IsShort = false;
  for (const auto &[IsLast, CatchesReads] :
       {std::pair(false, true), {false, false}, {true, true}, {true, false}})
    for (const RecordTy *Record : reverse(Watched))
      if (const WatchTy Watch = chooseWatch(*Record, IsLast);
          Watch.Address && Watch.CatchesReads == CatchesReads &&
          none_of(Watches, [&](const WatchTy &Other) {
            return Other.Address == Watch.Address;
          })) {
        IsShort |= Watches.size() == watchpoints::Count && !IsLast;
        if (Watches.size() < watchpoints::Count)
          Watches.push_back(Watch);
      }
  const bool HadWatchpoints =
      std::exchange(HasWatchpoints, watchpoints::set(Watches));
  if (!HasWatchpoints && (HadWatchpoints || !Watches.empty()))
    Findings.noteGap(
        "watchpoints are not allowed here (see kernel.perf_event_paranoid), so "
        "host reads outside whole pages went unseen");
  else if (IsShort)
    Findings.noteGap("more host buffers were outstanding than there are "
                     "watchpoints, so late reads of some went unseen");
}

void OutstandingTy::follow(unsigned NumSteps) {
  constexpr size_t MaxTargets = 64;
  if (!NumSteps && !stepper::hasSteps())
    return;
  SmallVector<stepper::TargetTy> Targets;
  for (const RecordTy *Record : reverse(Watched))
    for (const RangeTy Edge : Record->Edges)
      if (Edge && Targets.size() < MaxTargets && HasWatchpoints &&
          !isBeingDebugged())
        Targets.push_back({Edge, Record->IsWrite ? Record->Changes : nullptr});
  // Of an upload and a download of the same bytes, the download says more.
  partition(Targets, [](const stepper::TargetTy &Target) {
    return Target.Changes != nullptr;
  });
  stepper::grant(NumSteps);
  stepper::setTargets(Targets);
}

void OutstandingTy::standBack() {
  pages::standBack();
  watchpoints::standBack();
  stepper::standBack();
  stepper::setTargets({});
  if (hasWatched())
    Findings.noteGap("the program set a signal handler while host buffers were "
                     "being watched");
}

} // namespace llvm::omp::target::force_sync
