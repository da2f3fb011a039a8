//===- Outstanding.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The accesses of the target tasks that have not been waited for.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_MODEL_OUTSTANDING_H
#define OMPSYNC_CHECK_MODEL_OUTSTANDING_H

#include "Check/Model/Access.h"
#include "Core/Gaps.h"
#include "Core/Limits.h"
#include "Support/AddressFilters.h"

namespace llvm::omp::target::force_sync {

using DeviceRangesTy = RangeSetTy<limits::Accesses>;

class OutstandingTy {
public:
  /// So that wrapped calls need no lock, the accesses are also kept in two
  /// filters: those of the host by their first address, and the others whole.
  OutstandingTy(AddressFilterTy &HostStarts, DeviceRangesTy &DeviceRanges)
      : HostStarts(HostStarts), DeviceRanges(DeviceRanges) {}

  bool isEmpty() const { return Records.empty(); }
  bool overlaps(RangeTy Range);

  /// Returns whether \p Task is ordered after all that is outstanding. So it is
  /// at each step of a time loop, which then needs no search. With many chains
  /// of tasks this says no at once.
  bool followsAll(const TaskTy &Task) {
    if (Task.Id != FollowerOfAll)
      noteIfFollowsAll(Task);
    return Task.Id == FollowerOfAll;
  }

  /// Visits each access in \p Range that \p Task is not ordered after. A null
  /// task follows nothing.
  void forEachUnordered(RangeTy Range, const TaskTy *Task,
                        function_ref<void(const AccessTy &)> Visit);

  /// This hears of each older access for which there is no more room.
  using DropHandlerTy = function_ref<void(const AccessTy &, GapTy)>;
  void add(AccessTy &&Access, DropHandlerTy OnDropped);

  /// Drops the accesses in \p Range, or only those that \p IsChosen accepts.
  void forget(RangeTy Range,
              function_ref<bool(const AccessTy &)> IsChosen = {});

  /// Drops the accesses of the tasks that have been waited for.
  void dropWhatIsOver();

private:
  struct RecordTy : AccessTy {
    explicit RecordTy(AccessTy &&Access) : AccessTy(std::move(Access)) {}

    /// A later record has a higher number.
    uint64_t Number = 0;
    size_t IndexInFilter = 0;
  };
  using RecordsTy = std::multimap<uintptr_t, RecordTy>;

  RecordsTy::iterator findFirstOverlap(RangeTy Range);
  void removeIf(function_ref<bool(const RecordTy &)> IsChosen);
  RecordsTy::iterator remove(RecordsTy::iterator Place);
  RecordTy &insert(AccessTy &&Access);
  RecordTy *dropEarlierSteps(const AccessTy &Access, DropHandlerTy OnDropped);
  void noteIfFollowsAll(const TaskTy &Task);

  AddressFilterTy &HostStarts;
  DeviceRangesTy &DeviceRanges;
  RecordsTy Records;
  /// This holds the task of each record.
  ClockTy Issuers;
  /// The Id of a task that is known to be after all of those, or zero.
  uint64_t FollowerOfAll = 0;
  size_t LongestSize = 0;
  uint64_t LastNumber = 0;

  /// A hint says where an access like this one went last time. It holds until a
  /// record comes or goes, so the steps of a loop search for nothing.
  struct HintTy {
    RecordTy *Record = nullptr;
    uint64_t Generation = 0;
  };
  HintTy &getHint(const AccessTy &Access);
  static constexpr unsigned HintBits = 10;
  HintTy Hints[1 << HintBits];
  uint64_t Generation = 1;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_MODEL_OUTSTANDING_H
