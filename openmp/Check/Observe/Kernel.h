//===- Kernel.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes the kernel of one construct. It asks the detectors what they want
// looked at, looks without the lock, and hands them what it has seen.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_KERNEL_H
#define OMPSYNC_CHECK_OBSERVE_KERNEL_H

#include "Check/Observe/Unified.h"

namespace llvm::omp::target::force_sync {

class KernelObserverTy {
public:
  explicit KernelObserverTy(ConstructTy &Construct)
      : Construct(Construct), Model(Construct.Model) {}

  void plan(const LaunchTy &Tracked) FORCE_SYNC_REQUIRES(ModelLock);
  void begin(const LaunchTy &Tracked) FORCE_SYNC_EXCLUDES(ModelLock);
  bool hasBegun() const { return History != nullptr; }
  KernelLaunchTy &getLaunch() { return Launch; }
  /// The launch has failed.
  void abandon() { Unified.end(/*HasRun=*/false); }
  void lookAtResults() FORCE_SYNC_EXCLUDES(ModelLock);
  void noteResults() FORCE_SYNC_REQUIRES(ModelLock);

private:
  size_t hashUnorderedPlaces() FORCE_SYNC_REQUIRES(ModelLock);
  void notePrivateItem(int Item) FORCE_SYNC_EXCLUDES(ModelLock);
  void lookBefore(ReachTy &Reached) FORCE_SYNC_EXCLUDES(ModelLock);
  void lookAfter(ReachTy &Reached) const FORCE_SYNC_EXCLUDES(ModelLock);
  void noteAccesses(ReachTy &Reached) FORCE_SYNC_REQUIRES(ModelLock);

  ConstructTy &Construct;
  LockedModelTy &Model;
  KernelLaunchTy Launch;
  UnifiedObserverTy Unified{Construct};
  KernelHistoryTy *History = nullptr;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_KERNEL_H
