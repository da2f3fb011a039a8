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

void OutstandingTy::noteIfFollowsAll(const TaskTy &Task) {
  constexpr size_t MaxChains = 8;
  if (Authors.getStamps().size() <= MaxChains &&
      all_of(Authors.getStamps(), [&](const StampTy &Stamp) {
        return Stamp == Task.Stamp || Task.After.contains(Stamp);
      }))
    FollowerOfAll = Task.Id;
}

void OutstandingTy::reportConflicts(const AccessTy &Access,
                                    const ClockTy *After) {
  forEachOverlap(Access.Range, [&](RecordTy &Record) {
    if (Record.Task->Stamp.isOver() ||
        (Access.Task && Access.Task->isOrderedAfter(*Record.Task)) ||
        (After && After->contains(Record.Task->Stamp)) || checkScope(Record))
      return;
    report(Record, Access, findConflict(Record, Access));
  });
}

OutstandingTy::RecordsTy::iterator
OutstandingTy::remove(RecordsTy::iterator Place) {
  stopWatching(Place->second);
  ++Generation;
  if (Records.size() == 1)
    LongestSize = 0;
  return Records.erase(Place);
}

static bool isRepeatOf(const AccessTy &New, const AccessTy &Old) {
  return Old.Place.Stack == New.Place.Stack && Old.Action == New.Action &&
         Old.Task != New.Task && New.Range.contains(Old.Range);
}

/// What conflicts with an earlier step of a loop conflicts with the latest too.
static bool supersedes(const AccessTy &New, const AccessTy &Old) {
  const bool IsCovered =
      Old.Changes ? New.Changes && ((New.IsProbe && Old.IsProbe) ||
                                    New.findChanged(Old.Range).contains(
                                        Old.findChanged(Old.Range)))
                  : !New.Changes && (New.IsWrite || !Old.IsWrite);
  return IsCovered && New.Task->After.contains(Old.Task->Stamp);
}

/// Drops what \p Access makes needless, but for one record that it can take
/// over, which is returned. So the steps of a loop allocate nothing.
RecordTy *OutstandingTy::makeRoomFor(const AccessTy &Access) {
  constexpr size_t MaxAlike = 4;
  size_t NumAlike = 0;
  RecordTy *Spare = nullptr, *Oldest = nullptr;
  for (auto Place = Records.lower_bound(Access.Range.Begin);
       Place != Records.end() && Place->first < Access.Range.End;) {
    RecordTy &Old = Place->second;
    if (!isRepeatOf(Access, Old)) {
      ++Place;
      continue;
    }
    if (!supersedes(Access, Old)) {
      if (Old.Range == Access.Range && Old.IsWrite == Access.IsWrite &&
          (!NumAlike++ || Old.Number < Oldest->Number))
        Oldest = &Old;
    } else if (!Spare && Place->first == Access.Range.Begin) {
      Spare = &Old;
    } else {
      Place = remove(Place);
      continue;
    }
    ++Place;
  }
  return Spare || NumAlike < MaxAlike ? Spare : Oldest;
}

void OutstandingTy::dropOldest() {
  Findings.noteGap(
      "more than 4096 accesses were outstanding, and the oldest were dropped");
  for (auto Place = Records.begin(); Place != Records.end();)
    Place = Place->second.Number + MaxRecords / 2 < LastNumber
                ? remove(Place)
                : std::next(Place);
}

OutstandingTy::HintTy &OutstandingTy::getHint(const AccessTy &Access) {
  const uint64_t Key =
      scramble(reinterpret_cast<uintptr_t>(Access.Place.Stack)) +
      Access.Range.Begin + (Access.Changes != nullptr);
  return Hints[scramble(Key) >> (64 - HintBits)];
}

RecordTy &OutstandingTy::place(AccessTy &&Access) {
  RecordTy *Record = makeRoomFor(Access);
  if (Record) {
    stopWatching(*Record);
    Record->renew(std::move(Access));
  } else {
    if (Records.size() >= MaxRecords)
      dropOldest();
    const uintptr_t Begin = Access.Range.Begin;
    Record = &Records.emplace(Begin, std::move(Access))->second;
    ++Generation;
  }
  LongestSize = std::max(LongestSize, Record->Range.size());
  Record->Number = ++LastNumber;
  if (Record->IsOnHost)
    startWatching(*Record);
  return *Record;
}

void OutstandingTy::add(AccessTy &&Access) {
  const TaskTy &Task = *Access.Task;
  if (Task.Stamp.isOver())
    return;
  if (Task.Id != FollowerOfAll)
    FollowerOfAll = 0;
  Authors.add(Task.Stamp);
  if (Authors.getStamps().size() > 2 * TaskGraphTy::MaxChains)
    Authors.dropWhatIsOver();
  HintTy &Hint = getHint(Access);
  if (Hint.Generation == Generation && !Access.IsOnHost &&
      Hint.Record->Range == Access.Range && isRepeatOf(Access, *Hint.Record) &&
      supersedes(Access, *Hint.Record)) {
    Hint.Record->renew(std::move(Access));
    Hint.Record->Number = ++LastNumber;
    return;
  }
  Hint.Record = &place(std::move(Access));
  Hint.Generation = Generation;
}

size_t OutstandingTy::hashUnordered(RangeTy Range, const TaskTy &Task) {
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

std::optional<AccessTy> OutstandingTy::bequeath(const AccessTy &Read,
                                                AccessTy Write) {
  const RecordTy *Heir = nullptr;
  forEachOverlap(Read.Range, [&](const RecordTy &Record) {
    if (Record.IsRoundTrip && Record.IsSeen &&
        !Read.Task->isOrderedAfter(*Record.Task) &&
        Record.findChanged(Read.Range))
      Heir = &Record;
  });
  if (!Heir)
    return std::nullopt;
  Write.Task = Heir->Task;
  Write.Place = Heir->Place;
  Write.Occurrence = Heir->Occurrence;
  Write.IsByCount = false;
  Write.IsRoundTrip = true;
  Write.Owner = {};
  return Write;
}

void OutstandingTy::forget(RangeTy Range,
                           function_ref<bool(const AccessTy &)> Chosen) {
  for (auto Place = Records.lower_bound(Range.Begin -
                                        std::min(Range.Begin, LongestSize));
       Place != Records.end() && Place->first < Range.End;)
    Place = Place->second.Range & Range && (!Chosen || Chosen(Place->second))
                ? remove(Place)
                : std::next(Place);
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
