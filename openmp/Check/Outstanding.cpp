//===- Outstanding.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeping the outstanding accesses, and finding their conflicts.
//
//===----------------------------------------------------------------------===//

#include "Check/Outstanding.h"
#include "Check/RaceReport.h"

namespace llvm::omp::target::force_sync {

void OutstandingTy::forEachOverlap(RangeTy Range,
                                   function_ref<void(RecordTy &)> Visit) {
  for (auto Place = Records.lower_bound(Range.Begin -
                                        std::min(Range.Begin, LongestSize));
       Place != Records.end() && Place->first < Range.End; ++Place)
    if (Place->second.Range & Range)
      Visit(Place->second);
}

bool OutstandingTy::overlaps(RangeTy Range) {
  bool Overlaps = false;
  forEachOverlap(Range, [&](RecordTy &) { Overlaps = true; });
  return Overlaps;
}

void OutstandingTy::report(RecordTy &Record, const AccessTy &Second,
                           ConflictTy Conflict) {
  if (Conflict == ConflictTy::None)
    return;
  const bool IsCertain =
      Conflict == ConflictTy::Certain && !Record.IsHandedOver;
  reportRace(Findings, Record, Second, IsCertain);
  // What else the host does to it has the same fix.
  if (Second.isByHost())
    stopWatching(Record);
}

/// So it is at each step of a time loop, which then needs no search. With many
/// chains this says no at once.
bool OutstandingTy::followsAll(const TaskTy &Task) const {
  constexpr size_t MaxChains = 8;
  return Authors.getStamps().size() <= MaxChains &&
         all_of(Authors.getStamps(), [&](const StampTy &Stamp) {
           return Stamp == Task.Stamp || Task.After.contains(Stamp);
         });
}

void OutstandingTy::check(const AccessTy &Access) {
  if (Access.Task && followsAll(*Access.Task))
    return;
  forEachOverlap(Access.Range, [&](RecordTy &Record) {
    if (Record.Task->Stamp.isOver() ||
        (Access.Task && Access.Task->isOrderedAfter(*Record.Task)) ||
        checkScope(Record))
      return;
    report(Record, Access, findConflict(Record, Access));
  });
}

OutstandingTy::RecordsTy::iterator
OutstandingTy::remove(RecordsTy::iterator Place) {
  stopWatching(Place->second);
  if (Records.size() == 1)
    LongestSize = 0;
  return Records.erase(Place);
}

/// What conflicts with an earlier step of a loop conflicts with the latest too.
void OutstandingTy::makeRoomFor(const AccessTy &Access) {
  constexpr size_t MaxAlike = 4;
  size_t NumAlike = 0;
  auto Oldest = Records.end();
  for (auto Place = Records.lower_bound(Access.Range.Begin);
       Place != Records.end() && Place->first < Access.Range.End;) {
    const RecordTy &Old = Place->second;
    if (Old.Place.Stack == Access.Place.Stack && Old.Action == Access.Action &&
        Old.Task != Access.Task && Access.Range.contains(Old.Range)) {
      const bool IsCovered =
          Old.Changes
              ? Access.Changes && Access.findChanged(Old.Range).contains(
                                      Old.findChanged(Old.Range))
              : !Access.Changes && (Access.IsWrite || !Old.IsWrite);
      if (IsCovered && Access.Task->After.contains(Old.Task->Stamp)) {
        Place = remove(Place);
        continue;
      }
      if (Old.Range == Access.Range && Old.IsWrite == Access.IsWrite)
        Oldest = NumAlike++ ? Oldest : Place;
    }
    ++Place;
  }
  if (NumAlike >= MaxAlike)
    remove(Oldest);
  if (Records.size() < MaxRecords)
    return;
  Findings.noteGap(
      "more than 4096 accesses were outstanding, and the oldest were dropped");
  for (auto Place = Records.begin(); Place != Records.end();)
    Place = Place->second.Number + MaxRecords / 2 < LastNumber
                ? remove(Place)
                : std::next(Place);
}

void OutstandingTy::add(AccessTy Access) {
  if (Access.Task->Stamp.isOver())
    return;
  makeRoomFor(Access);
  Authors.add(Access.Task->Stamp);
  if (Authors.getStamps().size() > 2 * TaskGraphTy::MaxChains)
    Authors.dropWhatIsOver();
  LongestSize = std::max(LongestSize, Access.Range.size());
  const uintptr_t Begin = Access.Range.Begin;
  RecordTy &Record = Records.emplace(Begin, std::move(Access))->second;
  Record.Number = ++LastNumber;
  if (Record.IsOnHost)
    startWatching(Record);
}

size_t OutstandingTy::hashUnordered(RangeTy Range, const TaskTy &Task) {
  if (followsAll(Task))
    return 0;
  SmallVector<const void *> Places;
  forEachOverlap(Range, [&](const RecordTy &Record) {
    if (!Task.isOrderedAfter(*Record.Task) &&
        !is_contained(Places, Record.Place.Stack))
      Places.push_back(Record.Place.Stack);
  });
  size_t Hash = 0;
  for (const void *Place : Places)
    Hash += hash_value(Place);
  return Hash;
}

void OutstandingTy::bequeath(const AccessTy &Read, AccessTy Write) {
  const RecordTy *Heir = nullptr;
  forEachOverlap(Read.Range, [&](const RecordTy &Record) {
    if (Record.IsRoundTrip && Record.IsSeen &&
        !Read.Task->isOrderedAfter(*Record.Task) &&
        Record.findChanged(Read.Range))
      Heir = &Record;
  });
  if (!Heir)
    return;
  Write.Task = Heir->Task;
  Write.Place = Heir->Place;
  Write.Occurrence = Heir->Occurrence;
  Write.IsByCount = false;
  Write.IsRoundTrip = true;
  Write.Owner = {};
  add(std::move(Write));
}

void OutstandingTy::forget(RangeTy Range) {
  for (auto Place = Records.lower_bound(Range.Begin -
                                        std::min(Range.Begin, LongestSize));
       Place != Records.end() && Place->first < Range.End;)
    Place = Place->second.Range & Range ? remove(Place) : std::next(Place);
}

/// Returns whether it was a local, and is gone.
bool OutstandingTy::checkScope(RecordTy &Record) {
  if (!hasReturned(Record.Owner.ReturnSlot, Record.Owner.ReturnAddress))
    return false;
  if (Record.IsWatched) {
    AccessTy Return;
    Return.Range = Record.Range;
    Return.Action = ActionTy::HostReturn;
    Return.IsWrite = true;
    Return.Place.Stack = &Stacks.intern(
        ArrayRef(Record.Place.Stack->Addresses).drop_front(Record.Owner.Depth));
    // What main leaves behind is named as never waited for.
    const bool IsOfMain =
        all_of(Stacks.resolve(*Return.Place.Stack), [](const FrameTy &Frame) {
          return Frame.Function.empty() || Frame.Function == "_start";
        });
    if (IsOfMain)
      stopWatching(Record);
    else
      report(Record, Return, ConflictTy::Certain);
  }
  return true;
}

void OutstandingTy::closeWindows() {
  Authors.dropWhatIsOver();
  for (auto Place = Records.begin(); Place != Records.end();) {
    const bool IsOver = Place->second.Task->Stamp.isOver();
    if (IsOver)
      compareImage(Place->second);
    Place = IsOver ? remove(Place) : std::next(Place);
  }
}

} // namespace llvm::omp::target::force_sync
