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

#include "Buffers/GuardBudget.h"
#include "Check/Observe/Watcher.h"
#include "Core/ThreadTable.h"

namespace llvm::omp::target::force_sync {

/// This is who runs a construct: a nowait's task, or else the task that met it.
struct IssuingTaskTy : OnMallocTy {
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

/// These outlive all constructs.
struct ConstructServicesTy {
  SiteTableTy &Sites;
  LockedModelTy &Model;
  WatcherTy &Watcher;
  DeviceMemoryTy Devices;
  SnapshotBudgetTy &Snapshots;
  GuardBudgetTy Guards{limits::FrontGuardBytes, limits::BackGuardBytes,
                       limits::GuardBytes};
  /// The program requires unified shared memory.
  std::atomic<bool> IsUnified{false};
};

class ConstructTy {
public:
  ConstructTy(ConstructServicesTy &Services, ThreadTy &Thread,
              const ConstructEventTy &Event, const IssuingTaskTy &Issuer)
      : Services(Services), Model(Services.Model), Thread(Thread), Event(Event),
        Issuer(Issuer), Place{Event.Operation.Site, Issuer.Stack->Stack} {}

  ConstructServicesTy &Services;
  LockedModelTy &Model;
  ThreadTy &Thread;
  const ConstructEventTy &Event;
  const IssuingTaskTy &Issuer;
  PlaceTy Place;

  /// These are the buffers that the construct has made.
  SmallVector<const BufferTy *, 2> Fresh;
  /// These are to be watched once the construct is over.
  SmallVector<HostCopyTy, 0> ToWatch;
  /// Some step may not have been done yet.
  bool HasQueuedStep = false;

  bool isKernel() const { return Event.Kind == ConstructKindTy::Kernel; }
  bool isFresh(const BufferTy *Buffer) const {
    return is_contained(Fresh, Buffer);
  }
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

  /// Returns the name of a map clause's item.
  const NameTy *getVariable(int Item) const FORCE_SYNC_EXCLUDES(ModelLock) {
    return Services.Sites.getItem(Thread.Cache, Event.Maps, Item);
  }

  /// Returns false if \p Host, of this item or -1, is a buffer that the runtime
  /// or the compiler has made for itself.
  bool isUsersMemory(RangeTy Host, int Item) const
      FORCE_SYNC_EXCLUDES(ModelLock);

  /// Asks \p Device for its copies of the globals that it was not asked about.
  void findGlobalCopies(int Device) FORCE_SYNC_EXCLUDES(ModelLock);
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_CONSTRUCT_H
