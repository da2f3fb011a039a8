//===- Construct.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the observers of one construct's copies, kernel and buffers share.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_CONSTRUCT_H
#define OMPSYNC_CHECK_OBSERVE_CONSTRUCT_H

#include "Buffers/TrackedConstruct.h"
#include "Check/Observe/Watcher.h"

namespace llvm::omp::target::force_sync {

/// This is who runs a construct: a nowait's task, or else the task that met it.
struct IssuingTaskTy : RecycledTy<IssuingTaskTy> {
  TaskRefTy Task;
  /// For a nowait, this is the stack as it was when the task was made.
  std::shared_ptr<const LiveStackTy> Stack;

  /// The rest is for a nowait. This says which of its site's tasks it is, from
  /// one, and is zero for any other task.
  uint64_t Occurrence = 0;
  SiteTy *Site = nullptr;
  const void *Descriptor = nullptr;
  /// How long the host is to be followed after it.
  unsigned NumSteps = 0;
  /// The site's earlier tasks have not fallen back to the host, and neither has
  /// this one.
  bool IsExpectedOnDevice = false, HasUsedDevice = false;
};

class ConstructTy {
public:
  ConstructTy(TrackedConstructTy &Tracked, LockedModelTy &Model,
              WatcherTy &Watcher, const IssuingTaskTy &Issuer)
      : Tracked(Tracked), Tracker(Tracked.Tracker), Model(Model),
        Watcher(Watcher), Event(Tracked.Event), Issuer(Issuer),
        Place(Tracked.Place) {}

  TrackedConstructTy &Tracked;
  TrackerTy &Tracker;
  LockedModelTy &Model;
  WatcherTy &Watcher;
  const ConstructEventTy &Event;
  const IssuingTaskTy &Issuer;
  const PlaceTy &Place;

  /// These are to be watched once the construct is over.
  SmallVector<HostCopyTy, 0> ToWatch;

  /// Returns whether its accesses can conflict with anything, now or later.
  bool canRace() const FORCE_SYNC_REQUIRES(ModelLock) {
    return Issuer.Occurrence || !Model.Outstanding.isEmpty();
  }

  AccessTy makeAccess(RangeTy Range, ActionTy Action, bool IsWrite,
                      const NameTy *Variable) const {
    AccessTy Access;
    Access.Range = Range;
    Access.Action = Action;
    Access.IsWrite = IsWrite;
    Access.Variable = Variable;
    Access.Place = Place;
    Access.Task = Issuer.Task;
    Access.Occurrence = Issuer.Occurrence;
    return Access;
  }

  /// Checks \p Access, and keeps it if this is a nowait.
  void note(AccessTy &&Access, const ClockTy *AlsoAfter = nullptr)
      FORCE_SYNC_REQUIRES(ModelLock) {
    Model.check(Access, AlsoAfter);
    if (!Issuer.Occurrence)
      return;
    if (Access.IsOnHost)
      ToWatch.push_back({Access, Issuer.Stack->findOwner(Access.Range.Begin)});
    Model.keep(std::move(Access));
  }

  /// Returns false if \p Host, of this item or -1, is a buffer that the runtime
  /// or the compiler has made for itself.
  bool isUsersMemory(RangeTy Host, int Item) const
      FORCE_SYNC_EXCLUDES(ModelLock);
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_CONSTRUCT_H
