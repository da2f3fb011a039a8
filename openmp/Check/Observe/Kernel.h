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

#include "Check/Observe/Copies.h"
#include "Check/Observe/Unified.h"

namespace llvm::omp::target::force_sync {

class KernelObserverTy {
public:
  explicit KernelObserverTy(ConstructTy &Construct)
      : Construct(Construct), Model(Construct.Model) {}

  /// \p Copies are those of the same construct.
  void begin(int Device, const CopyObserverTy &Copies);
  /// The launch has failed.
  void abandon();

  bool hasBegun() const { return Launch.Place.Site != nullptr; }
  bool hasUnsettled() const { return History != nullptr; }
  /// Notes the kernel's effect. It must be over.
  void settle();

  ArrayRef<ReachTy> getReach() const { return Launch.Reach; }

private:
  size_t hashUnorderedPlaces() FORCE_SYNC_REQUIRES(ModelLock);
  void plan(const CopyObserverTy &Copies) FORCE_SYNC_REQUIRES(ModelLock);
  void lookBefore(ReachTy &Reached, const CopyObserverTy &Copies)
      FORCE_SYNC_EXCLUDES(ModelLock);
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
