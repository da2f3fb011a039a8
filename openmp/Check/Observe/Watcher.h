//===- Watcher.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps a watch on the host's end of each outstanding copy, from its start to
// its end.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_WATCHER_H
#define OMPSYNC_CHECK_OBSERVE_WATCHER_H

#include "Check/Observe/Reporter.h"
#include "Host/Service/WatchService.h"

#include <list>

namespace llvm::omp::target::force_sync {

/// The host's end of a copy, and the frame that it is in if it is a local.
struct HostCopyTy {
  AccessTy Access;
  OwnerTy Owner;
  /// A GPU's driver has pinned the memory, or manages it.
  bool IsKnownToDriver = false;
};

class WatcherTy {
public:
  WatcherTy(WatchServiceTy &Service, LockedModelTy &Model, ReporterTy &Reporter,
            CallStackTableTy &Stacks)
      : Service(Service), Model(Model), Reporter(Reporter), Stacks(Stacks) {}

  /// These three need no lock, and spare most events from taking one.
  bool hasWatches() const { return HasWatches; }
  bool hasSuspended() const { return HasSuspended; }
  bool hasNewLocals() const { return HasNewLocals; }

  /// Watches \p Copy. \p NumSteps is how long threads are to be followed for
  /// it.
  void start(HostCopyTy Copy, unsigned NumSteps)
      FORCE_SYNC_REQUIRES(SystemLock);

  /// A copy is about to use \p Range, so what was done to it so far is settled.
  void inspectAllIn(RangeTy Range) FORCE_SYNC_REQUIRES(SystemLock);

  /// Suspends the watches on \p Range, even those yet to start, for a download.
  void suspendForDownload(RangeTy Range, const void *Holder)
      FORCE_SYNC_REQUIRES(SystemLock);
  /// Suspends the watches that \p Task is ordered after. With \p IsLate the
  /// task has been at work on the host already, so a change there may be its
  /// own.
  void suspendForTask(const TaskTy &Task, bool IsLate = false)
      FORCE_SYNC_REQUIRES(SystemLock);
  /// Ends the suspensions of a download's holder, or of a task.
  void resume(const void *Holder) FORCE_SYNC_REQUIRES(SystemLock);
  /// A thread goes on with the program, where suspended watches cannot see it.
  void noteRunning(const TaskTy *Task) FORCE_SYNC_REQUIRES(SystemLock);

  /// Compares an access of the host with what is outstanding on the devices.
  void checkHit(const HitTy &Hit, const StackTy &Stack)
      FORCE_SYNC_REQUIRES(SystemLock);

  /// The waiter's \p Stack shows a frame to be gone that nothing has
  /// overwritten.
  void endWhatIsOver(const StackTy *Stack = nullptr)
      FORCE_SYNC_REQUIRES(SystemLock);
  /// The program ends, so each task that is left gets a finding as unwaited.
  void endAll() FORCE_SYNC_REQUIRES(SystemLock);

  /// This is to follow each batch of the calls above.
  void commit() FORCE_SYNC_REQUIRES(SystemLock);

private:
  struct EntryTy : HostCopyTy {
    WatchTy *Watch = nullptr;
    SmallVector<const void *, 1> Holders;
    unsigned NumPossibleHits = 0;
  };
  using EntriesTy = std::list<EntryTy>;
  using PlaceInListTy = EntriesTy::iterator;

  using EndingTy = WatchEndingTy;
  void end(PlaceInListTy Entry, EndingTy Ending)
      FORCE_SYNC_REQUIRES(SystemLock);

  /// Visits each entry that \p IsChosen accepts. The visitor may end it.
  void forEach(function_ref<bool(const EntryTy &)> IsChosen,
               function_ref<void(PlaceInListTy)> Visit)
      FORCE_SYNC_REQUIRES(SystemLock);

  /// These return true if they have ended the watch.
  bool endIfOutOfScope(PlaceInListTy Entry, const StackTy *Stack = nullptr)
      FORCE_SYNC_REQUIRES(SystemLock);
  bool endIfTampered(PlaceInListTy Entry) FORCE_SYNC_REQUIRES(SystemLock);

  void noteCounts() FORCE_SYNC_REQUIRES(SystemLock);
  AccessTy describe(const HitTy &Hit, const StackTy &Stack);
  void compareWithHit(PlaceInListTy Entry, const AccessTy &Access,
                      const StackTy &Stack) FORCE_SYNC_REQUIRES(SystemLock);
  /// Returns whether MPI is still at work on those bytes, which is a finding.
  bool conflictsWithPendingCall(const AccessTy &Copy)
      FORCE_SYNC_REQUIRES(SystemLock);
  void makeRoomFor(const AccessTy &Access) FORCE_SYNC_REQUIRES(SystemLock);
  void suspend(EntryTy &Entry, const void *Holder, bool FollowsOthers = false)
      FORCE_SYNC_REQUIRES(SystemLock);

  WatchServiceTy &Service;
  LockedModelTy &Model;
  ReporterTy &Reporter;
  CallStackTableTy &Stacks;

  /// The oldest comes first.
  EntriesTy Entries FORCE_SYNC_GUARDED_BY(SystemLock);

  std::vector<std::pair<RangeTy, const void *>>
      Downloads FORCE_SYNC_GUARDED_BY(SystemLock);

  std::atomic<bool> HasWatches{false}, HasSuspended{false};
  /// A local is watched for one of the first tasks of its place.
  std::atomic<bool> HasNewLocals{false};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_WATCHER_H
