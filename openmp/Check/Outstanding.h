//===- Outstanding.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The accesses of the nowait tasks that the program has not waited for, and
// what touches their memory meanwhile. Its caller holds the lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OUTSTANDING_H
#define OMPSYNC_CHECK_OUTSTANDING_H

#include "Check/FindingTable.h"
#include "Check/Hit.h"
#include "Check/Memory.h"

namespace llvm::omp::target::force_sync {

struct RecordTy : AccessTy {
  explicit RecordTy(AccessTy &&Access) : AccessTy(std::move(Access)) {}
  /// It must not be watched.
  void renew(AccessTy &&Access) {
    AccessTy::operator=(std::move(Access));
    NumSuspensions = 0;
    IsHandedOver = false;
  }

  /// Rises with each record.
  uint64_t Number = 0;

  /// The rest is for one on the host. Its whole pages are protected, and the
  /// bytes before and after them are kept in Image.
  RangeTy Pages, Edges[2];
  SnapshotTy Image;
  bool IsWatched = false, ArePagesWatched = false;
  /// Constructs and tasks that are now at work on it with good right.
  unsigned NumSuspensions = 0;
  /// A host task that follows it has begun, and may have told anyone.
  bool IsHandedOver = false;
};

/// A hit, with what its handler could find out without a lock.
struct CaughtAccessTy {
  uintptr_t Address;
  bool IsOfPage, IsWrite;
  /// The first two arguments, which in a function of libc say what it works on.
  uintptr_t Arguments[2];
  bool IsInLibc;
};

class OutstandingTy {
public:
  static constexpr size_t MaxRecords = 4096, MaxWatched = 256;
  using SuspensionTy = SmallVector<std::pair<uintptr_t, uint64_t>, 4>;

  OutstandingTy(FindingTableTy &Findings, CallStackTableTy &Stacks)
      : Findings(Findings), Stacks(Stacks) {}

  bool isEmpty() const { return Records.empty(); }
  bool overlaps(RangeTy Range);

  /// So it is at each step of a time loop, which then needs no search. With
  /// many chains this says no at once.
  bool followsAll(const TaskTy &Task) {
    if (Task.Id != FollowerOfAll)
      noteIfFollowsAll(Task);
    return Task.Id == FollowerOfAll;
  }

  /// Reports each conflict of \p Access, which also follows \p After if given.
  void check(const AccessTy &Access, const ClockTy *After = nullptr) {
    if (!Access.Task || !followsAll(*Access.Task))
      reportConflicts(Access, After);
  }
  void add(AccessTy &&Access);
  /// Returns whether the access was harmless.
  bool checkCaught(const CaughtAccessTy &Caught, const TaskRefTy &Task,
                   CallStackTy &Stack);

  /// Tells apart the sets of places that \p Task could race with on \p Range.
  size_t hashUnordered(RangeTy Range, const TaskTy &Task);

  /// A mapping has ended in this download. A kernel that maps the data to and
  /// from would have kept it alive, and done the download itself.
  /// Returns \p Write as such a kernel's, if one is outstanding.
  std::optional<AccessTy> bequeath(const AccessTy &Read, AccessTy Write);

  /// Drops the records in \p Range, or only those that are \p Chosen.
  void forget(RangeTy Range, function_ref<bool(const AccessTy &)> Chosen = {});
  /// It goes to a system call or a network card, which take no fault.
  void yieldTo(RangeTy Range, bool IsWrite);

  /// Stops watching what overlaps \p Range, or what \p Task is ordered after.
  void suspend(RangeTy Range, SuspensionTy &Suspended);
  void suspendBefore(const TaskTy &Task, SuspensionTy &Suspended);
  void resume(SuspensionTy &Suspended);
  void handOver(const TaskTy &HostTask);

  /// Drops the records of the tasks that are over.
  void closeWindows();

  /// Sets the watchpoints and protects the pages, if anything has changed.
  void watch();
  /// The calling thread is to be followed for the bytes that those leave out.
  void follow(unsigned NumSteps);
  /// The program is about to set a signal's handler, or to end.
  void standBack();
  bool hasWatched() const { return !Watched.empty(); }
  /// Otherwise there is nothing to suspend, resume or watch. It needs no lock.
  bool isWatching() const { return IsWatching; }

private:
  using RecordsTy = std::multimap<uintptr_t, RecordTy>;

  void forEachOverlap(RangeTy Range, function_ref<void(RecordTy &)> Visit);
  RecordsTy::iterator remove(RecordsTy::iterator Place);
  void noteIfFollowsAll(const TaskTy &Task);
  void reportConflicts(const AccessTy &Access, const ClockTy *After);
  RecordTy &place(AccessTy &&Access);
  RecordTy *makeRoomFor(const AccessTy &Access);
  void dropOldest();
  void startWatching(RecordTy &Record);
  void stopWatching(RecordTy &Record);
  void suspend(RecordTy &Record, SuspensionTy &Suspended);
  void takeImage(RecordTy &Record);
  void compareImage(RecordTy &Record);
  bool checkScope(RecordTy &Record);
  void report(RecordTy &Record, const AccessTy &Second, ConflictTy Conflict);

  FindingTableTy &Findings;
  CallStackTableTy &Stacks;
  RecordsTy Records;
  /// Holds the task of each record.
  ClockTy Authors;
  /// The Id of a task that is known to be after all of those, or zero.
  uint64_t FollowerOfAll = 0;
  size_t LongestSize = 0;
  uint64_t LastNumber = 0;

  /// Where an access like this one went last time. It holds until a record
  /// comes or goes, so the steps of a loop search for nothing.
  struct HintTy {
    RecordTy *Record = nullptr;
    uint64_t Generation = 0;
  };
  HintTy &getHint(const AccessTy &Access);
  static constexpr unsigned HintBits = 10;
  HintTy Hints[1 << HintBits];
  uint64_t Generation = 1;

  /// The oldest first.
  std::vector<RecordTy *> Watched;
  std::atomic<bool> IsWatching{false};
  bool IsPlanStale = false, HasWatchpoints = true;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OUTSTANDING_H
