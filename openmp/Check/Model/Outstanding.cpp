//===- Outstanding.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The accesses of the target tasks that have not been waited for.
//
//===----------------------------------------------------------------------===//

#include "Check/Model/Outstanding.h"

namespace llvm::omp::target::force_sync {

OutstandingTy::RecordsTy::iterator
OutstandingTy::findFirstOverlap(RangeTy Range) {
  return Records.lower_bound(Range.Begin - std::min(Range.Begin, LongestSize));
}

bool OutstandingTy::overlaps(RangeTy Range) {
  bool Overlaps = false;
  forEachUnordered(Range, nullptr, [&](const AccessTy &) { Overlaps = true; });
  return Overlaps;
}

void OutstandingTy::noteIfFollowsAll(const TaskTy &Task) {
  constexpr size_t FewChains = 8;
  if (Issuers.getStamps().size() <= FewChains &&
      all_of(Issuers.getStamps(), [&](const StampTy &Stamp) {
        return Stamp == Task.Stamp || Task.After.contains(Stamp);
      }))
    FollowerOfAll = Task.Id;
}

void OutstandingTy::forEachUnordered(
    RangeTy Range, const TaskTy *Task,
    function_ref<void(const AccessTy &)> Visit) {
  for (auto Place = findFirstOverlap(Range);
       Place != Records.end() && Place->first < Range.End; ++Place)
    if (const RecordTy &Record = Place->second;
        Record.Range & Range && !Record.Task->Stamp.isOver() &&
        !(Task && Task->isOrderedAfter(*Record.Task)))
      Visit(Record);
}

OutstandingTy::RecordTy &OutstandingTy::insert(AccessTy &&Access) {
  const RangeTy Range = Access.Range;
  RecordTy &Record = Records.emplace(Range.Begin, std::move(Access))->second;
  if (Record.IsOnHost)
    HostStarts.add(Range.Begin);
  else
    Record.IndexInFilter = DeviceRanges.add(Range);
  LongestSize = std::max(LongestSize, Range.size());
  ++Generation;
  return Record;
}

OutstandingTy::RecordsTy::iterator
OutstandingTy::remove(RecordsTy::iterator Place) {
  if (Place->second.IsOnHost)
    HostStarts.remove(Place->first);
  else
    DeviceRanges.remove(Place->second.IndexInFilter);
  ++Generation;
  if (Records.size() == 1)
    LongestSize = 0;
  return Records.erase(Place);
}

void OutstandingTy::removeIf(function_ref<bool(const RecordTy &)> IsChosen) {
  for (auto Place = Records.begin(); Place != Records.end();)
    Place = IsChosen(Place->second) ? remove(Place) : std::next(Place);
}

/// Returns whether all that conflicts with \p Old, an earlier step of a loop,
/// also conflicts with \p New.
static bool supersedes(const AccessTy &New, const AccessTy &Old) {
  return New.coversChangesOf(Old) && New.Task->After.contains(Old.Task->Stamp);
}

/// Drops the records that \p Access makes needless, but for one of the same
/// range, which is returned for \p Access to take over. So the steps of a loop
/// allocate nothing.
OutstandingTy::RecordTy *
OutstandingTy::dropEarlierSteps(const AccessTy &Access,
                                DropHandlerTy OnDropped) {
  size_t NumAlike = 0, NumSame = 0;
  RecordTy *Spare = nullptr, *OldestAlike = nullptr, *OldestSame = nullptr;
  auto Count = [](RecordTy &Old, size_t &Number, RecordTy *&Oldest) {
    if (!Number++ || Old.Number < Oldest->Number)
      Oldest = &Old;
  };
  for (auto Place = Records.lower_bound(Access.Range.Begin);
       Place != Records.end() && Place->first < Access.Range.End;) {
    RecordTy &Old = Place->second;
    const bool IsRepeat = Access.isRepeatOf(Old);
    const bool HasSameRange = Old.Range == Access.Range;
    if (IsRepeat && supersedes(Access, Old)) {
      if (Spare || !HasSameRange) {
        Place = remove(Place);
        continue;
      }
      Spare = &Old;
    } else if (IsRepeat && HasSameRange && Old.IsWrite == Access.IsWrite) {
      // Of unordered steps that all do the same, a few stand for the rest.
      if (Access.coversChangesOf(Old))
        Count(Old, NumSame, OldestSame);
      else
        Count(Old, NumAlike, OldestAlike);
    }
    ++Place;
  }
  if (Spare || NumSame >= limits::SameAccesses)
    return Spare ? Spare : OldestSame;
  if (NumAlike < limits::AlikeAccesses)
    return nullptr;
  OnDropped(*OldestAlike, GapTy::TooManyAlike);
  return OldestAlike;
}

OutstandingTy::HintTy &OutstandingTy::getHint(const AccessTy &Access) {
  const uint64_t Key =
      scramble(reinterpret_cast<uintptr_t>(Access.Place.Stack)) +
      Access.Range.Begin + (Access.Changes != nullptr);
  return Hints[scramble(Key) >> (64 - HintBits)];
}

void OutstandingTy::add(AccessTy &&Access, DropHandlerTy OnDropped) {
  const TaskTy &Task = *Access.Task;
  FORCE_SYNC_ASSERT(Task.Stamp.Chain, "only a target task is outstanding");
  if (Task.Stamp.isOver() || !Access.Range)
    return;
  if (Task.Id != FollowerOfAll)
    FollowerOfAll = 0;
  Issuers.add(Task.Stamp);
  if (Issuers.getStamps().size() > 2 * limits::UnorderedTasks)
    Issuers.dropWhatIsOver();

  HintTy &Hint = getHint(Access);
  const bool IsHintRight =
      Hint.Generation == Generation && Hint.Record->Range == Access.Range &&
      Access.isRepeatOf(*Hint.Record) && supersedes(Access, *Hint.Record);
  RecordTy *Record =
      IsHintRight ? Hint.Record : dropEarlierSteps(Access, OnDropped);
  if (Record) {
    FORCE_SYNC_ASSERT(Record->IsOnHost == Access.IsOnHost,
                      "an address is either the host's or a device's");
    static_cast<AccessTy &>(*Record) = std::move(Access);
  } else {
    if (Records.size() == limits::Accesses)
      removeIf([&](const RecordTy &Old) {
        const bool IsOld = Old.Number + limits::Accesses / 2 < LastNumber;
        if (IsOld && !Old.Task->Stamp.isOver())
          OnDropped(Old, GapTy::TooManyAccesses);
        return IsOld;
      });
    Record = &insert(std::move(Access));
  }
  Record->Number = ++LastNumber;
  Hint = {Record, Generation};
}

void OutstandingTy::forget(RangeTy Range,
                           function_ref<bool(const AccessTy &)> IsChosen) {
  for (auto Place = findFirstOverlap(Range);
       Place != Records.end() && Place->first < Range.End;)
    Place =
        Place->second.Range & Range && (!IsChosen || IsChosen(Place->second))
            ? remove(Place)
            : std::next(Place);
}

void OutstandingTy::dropWhatIsOver() {
  Issuers.dropWhatIsOver();
  removeIf([](const RecordTy &Record) { return Record.Task->Stamp.isOver(); });
}

} // namespace llvm::omp::target::force_sync
