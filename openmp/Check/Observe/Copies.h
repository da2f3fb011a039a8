//===- Copies.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes the copies of one construct. A copy may only be queued, so its
// effect is read when the construct releases memory or ends.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_COPIES_H
#define OMPSYNC_CHECK_OBSERVE_COPIES_H

#include "Check/Observe/Construct.h"
#include "Host/OpenRanges.h"

namespace llvm::omp::target::force_sync {

class CopyObserverTy {
public:
  explicit CopyObserverTy(ConstructTy &Construct)
      : Construct(Construct), Model(Construct.Model) {}

  void begin(const CopyTy &Copy);
  void plan(const CopyTy &Copy, ArrayRef<char> Bytes)
      FORCE_SYNC_REQUIRES(ModelLock);
  void end(const CopyTy &Copy);

  /// Notes the host's ends, and starts or resumes their watches.
  void finish();

private:
  struct PendingTy {
    /// This is the type of its map clause, or zero.
    int64_t Type = 0;
    bool IsUsersMemory = false;

    /// These are the host's bytes before a download.
    SnapshotTy Before;
  };

  struct HostSideTy {
    AccessTy Access;
    SnapshotTy Before;
    /// The same download, as made by a kernel that is still outstanding.
    std::optional<AccessTy> LaterDownload;
    /// These are kept here, since the buffer may be released meanwhile.
    ClockTy CountReturners;
  };

  void noteAccesses(const CopyTy &Copy, PendingTy &Own)
      FORCE_SYNC_REQUIRES(ModelLock);
  std::optional<AccessTy> findLaterDownload(const AccessTy &Read,
                                            AccessTy Write) const
      FORCE_SYNC_REQUIRES(ModelLock);

  ConstructTy &Construct;
  LockedModelTy &Model;
  /// Each copy of the construct has its entry, at the same index.
  SmallVector<PendingTy, 0> Pending;
  SmallVector<HostSideTy, 0> HostSides;
  /// This keeps the sources of uploads readable.
  OpenForCallTy Open;
  bool HasSuspendedWatches = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_COPIES_H
