//===- Nowaits.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes target tasks, from their creation to the end of their routine.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_NOWAITS_H
#define OMPSYNC_CHECK_OBSERVE_NOWAITS_H

#include "Check/Observe/Construct.h"
#include "Check/Observe/Threads.h"

namespace llvm::omp::target::force_sync {

class NowaitObserverTy {
public:
  NowaitObserverTy(LockedModelTy &Model, WatcherTy &Watcher,
                   ThreadObserverTy &Threads, SiteTableTy &Sites,
                   CallStackTableTy &Stacks, CensusWriterTy &Census)
      : Model(Model), Watcher(Watcher), Threads(Threads), Sites(Sites),
        Stacks(Stacks), Census(Census) {}

  /// The creating task then counts as waiting until returned is called.
  std::unique_ptr<IssuingTaskTy> submit(const EventScopeTy &Scope, SiteTy &Site,
                                        ArrayRef<DependenceTy> Dependences,
                                        const void *Descriptor);
  void run(std::unique_ptr<IssuingTaskTy> Issuer, function_ref<void()> Routine);
  void returned();

private:
  struct SiteTasksTy {
    uint64_t Count = 0;
    SmallPtrSet<CallStackTy *, 2> Stacks;
    /// A site that has only ever used a device runs no code on the host.
    bool HasUsedDevice = false, HasRunOnHost = false;
  };

  void suspendWatches(const TaskTy &Task, bool IsLate);
  void noteWhereItRan(const IssuingTaskTy &Issuer);

  LockedModelTy &Model;
  WatcherTy &Watcher;
  ThreadObserverTy &Threads;
  SiteTableTy &Sites;
  CallStackTableTy &Stacks;
  CensusWriterTy &Census;
  DenseMap<SiteTy *, SiteTasksTy> BySite FORCE_SYNC_GUARDED_BY(ModelLock);
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_NOWAITS_H
