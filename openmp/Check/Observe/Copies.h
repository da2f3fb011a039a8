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

  void begin(const OperationEventTy &Step);
  /// The copy that was last begun has failed.
  void abandon();

  bool hasUnsettled() const { return !Copies.empty(); }
  /// Returns how many of the unsettled copies write into \p Buffer.
  unsigned countWritesOf(const BufferTy &Buffer) const {
    return count_if(Copies, [&](const PendingTy &Copy) {
      return static_cast<bool>(Copy.To & Buffer.Range);
    });
  }

  /// Reads \p Range as it will be once the queued uploads have arrived. Else
  /// one of them would be taken for the write of the kernel that follows it.
  bool readAsUploaded(const BufferTy &Buffer, RangeTy Range, char *To) const;

  /// Notes the effect of the downloads, or of all the other copies.
  void settle(bool Downloads);
  /// Notes the host's ends, and starts or resumes their watches.
  void finish();

private:
  struct PendingTy : CopyTy {
    const NameTy *Variable = nullptr;
    /// This is the type of its map clause, or zero.
    int64_t Type = 0;
    bool IsUsersMemory = false;
    /// The write of Target has been counted.
    bool IsWriting = false;
    /// These are the host's bytes before a download.
    SnapshotTy Before;
    FingerprintTy HostHash;
  };

  struct HostEndTy {
    AccessTy Access;
    SnapshotTy Before;
    /// The same download, as made by a kernel that is still outstanding.
    std::optional<AccessTy> LaterDownload;
    /// These are kept here, since the buffer may be released meanwhile.
    ClockTy CountReturners;
  };

  void joinHalvesOfPeerCopy(PendingTy &Copy);
  void prepareHostEnd(PendingTy &Copy);
  void lookAtHost(PendingTy &Copy) const FORCE_SYNC_EXCLUDES(ModelLock);
  void updateBuffers(PendingTy &Copy) FORCE_SYNC_REQUIRES(ModelLock);
  void noteAccesses(PendingTy &Copy) FORCE_SYNC_REQUIRES(ModelLock);
  std::optional<AccessTy> findLaterDownload(const AccessTy &Read,
                                            AccessTy Write) const
      FORCE_SYNC_REQUIRES(ModelLock);

  ConstructTy &Construct;
  LockedModelTy &Model;
  SmallVector<PendingTy, 0> Copies;
  SmallVector<HostEndTy, 0> HostEnds;
  /// This keeps the sources of uploads readable.
  OpenForCallTy Open;
  bool HasSuspendedWatches = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_COPIES_H
