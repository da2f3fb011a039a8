//===- Mirror.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps the two ends of a mapping alike, as if no copy had been forgotten. What
// the host has changed goes to the device before a construct reads it there,
// and what a construct has changed there goes to the host.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_MIRROR_H
#define OMPSYNC_CURE_MIRROR_H

#include "Cure/MirroredBuffer.h"
#include "Cure/Notes.h"
#include "Formats/CureList.h"

namespace llvm::omp::target::force_sync {

/// CarryLock guards all of this.
class MirrorCureTy {
public:
  /// With \p FollowsAll, even a mapping that is not selected is followed. Pages
  /// are closed only if there is an \p OnNeed to call supply.
  MirrorCureTy(TrackerTy &Tracker, CureListTy &List, bool FollowsAll,
               CureNotesTy &Notes, std::function<void(RangeTy)> OnNeed)
      : Tracker(Tracker), List(List), FollowsAll(FollowsAll), Notes(Notes),
        OnNeed(std::move(OnNeed)) {}

  bool isInUse() const { return FollowsAll || !List.isEmpty(); }

  /// No other thread of the program can run beside the present construct.
  bool IsAlone = false;

  /// Starts to follow a new buffer. With \p IsZeroed, what no copy fills is
  /// zeros.
  void adopt(const TrackedConstructTy &Construct, BufferTy &Buffer,
             bool IsZeroed) FORCE_SYNC_REQUIRES(CarryLock);
  /// A mapping can outlive its host memory, and be found by a clause for other
  /// data at the same address. This mirrors that data from now on.
  void adoptLeftOvers(const TrackedConstructTy &Construct)
      FORCE_SYNC_REQUIRES(CarryLock);
  void forget(BufferTy &Buffer) FORCE_SYNC_REQUIRES(CarryLock);

  /// Returns null if the buffer is not followed, or its host end is gone.
  MirroredBufferTy *findUsable(const BufferTy &Buffer)
      FORCE_SYNC_REQUIRES(CarryLock);

  /// The host is about to use \p Host, so what was put off there is due.
  void supply(RangeTy Host) FORCE_SYNC_REQUIRES(CarryLock);

  /// Takes account of a copy of the program's own. Returns true if it has
  /// given the device bytes that the host does not have.
  bool noteCopy(const CopyTy &Copy) FORCE_SYNC_REQUIRES(CarryLock);

  /// Each carries the changes of one end, if \p IsForced or if the user has
  /// selected that. \p Name is what the construct calls the buffer.
  MergeTy::ResultTy upload(const TrackedConstructTy &Construct,
                           BufferTy &Buffer, const NameTy *Name,
                           bool IsForced = false)
      FORCE_SYNC_REQUIRES(CarryLock);
  MergeTy::ResultTy download(const TrackedConstructTy &Construct,
                             BufferTy &Buffer, const NameTy *Name,
                             bool IsForced = false)
      FORCE_SYNC_REQUIRES(CarryLock);

private:
  struct StateTy {
    std::unique_ptr<MirroredBufferTy> Mirror;
  };

  MirroredBufferTy *start(const TrackedConstructTy &Construct, BufferTy &Buffer,
                          RangeTy Host) FORCE_SYNC_REQUIRES(CarryLock);
  bool isSelected(CureKindTy Kind, SiteTy &Site, const BufferTy &Buffer)
      FORCE_SYNC_REQUIRES(CarryLock);
  void noteHostWrites(const TrackedConstructTy &Construct,
                      MirroredBufferTy &Mirror) FORCE_SYNC_REQUIRES(CarryLock);
  MergeTy::ResultTy carry(const TrackedConstructTy *Construct,
                          MirroredBufferTy &Mirror, CureKindTy Kind,
                          ArrayRef<RangeTy> Parts, bool AreClosed,
                          MergeTy::ResultTy Result = {})
      FORCE_SYNC_REQUIRES(CarryLock);
  void catchUp(MirroredBufferTy &Mirror, RangeTy Within)
      FORCE_SYNC_REQUIRES(CarryLock);
  void noteCarried(CureKindTy Kind, SiteTy &Site, const NameTy *Name,
                   const MirroredBufferTy &Mirror, RangeTy Offsets,
                   uint64_t Number) FORCE_SYNC_REQUIRES(CarryLock);

  TrackerTy &Tracker;
  CureListTy &List;
  const bool FollowsAll;
  CureNotesTy &Notes;
  const std::function<void(RangeTy)> OnNeed;
  DenseMap<std::tuple<unsigned, SiteTy *, SiteTy *, const NameTy *>, bool>
      Selected;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_MIRROR_H
