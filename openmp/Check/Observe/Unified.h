//===- Unified.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes what one kernel does in the host's own memory, as with unified
// shared memory. That memory is compared before and after. What has changed is
// then watched as the target of a download is, and the rest as the source of an
// upload.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_OBSERVE_UNIFIED_H
#define OMPSYNC_OBSERVE_UNIFIED_H

#include "Check/Observe/Construct.h"

namespace llvm::omp::target::force_sync {

class UnifiedObserverTy {
public:
  explicit UnifiedObserverTy(ConstructTy &Construct)
      : Construct(Construct), Model(Construct.Model) {}

  void begin(ArrayRef<HostItemTy> Items, bool IsSampled)
      FORCE_SYNC_EXCLUDES(ModelLock);
  /// Notes the kernel's accesses, if it \p HasRun.
  void end(bool HasRun) FORCE_SYNC_EXCLUDES(ModelLock);

private:
  /// This is the memory that one argument leads to.
  struct ExtentTy {
    HostItemTy Item;
    RangeTy Compared;
    /// The kernel is taken to read these bytes, unless it changes some.
    RangeTy Read;
    /// The variable ends somewhere within Compared.
    bool IsOpenEnded = false;
    SnapshotTy Before = {};
  };

  void findExtents(SmallVector<HostItemTy, 0> Items);
  void addExtent(const HostItemTy &Item);
  void keepExtentsApart();
  void noteGap(GapTy Gap, const NameTy *Variable)
      FORCE_SYNC_EXCLUDES(ModelLock);
  void noteAccess(const ExtentTy &Extent) FORCE_SYNC_EXCLUDES(ModelLock);

  ConstructTy &Construct;
  LockedModelTy &Model;
  SmallVector<ExtentTy, 0> Extents;
  bool HasSuspendedWatches = false;
  /// No other thread of the program has been seen to run beside the kernel.
  bool IsAlone = true;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_OBSERVE_UNIFIED_H
