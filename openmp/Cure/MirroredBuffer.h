//===- MirroredBuffer.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The two ends of one mapping that a mirror follows, and the carrying between
// them.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_MIRROREDBUFFER_H
#define OMPSYNC_CURE_MIRROREDBUFFER_H

#include "Buffers/TrackedConstruct.h"
#include "Cure/ClosedPages.h"
#include "Cure/Merge.h"

namespace llvm::omp::target::force_sync {

struct MirroredBufferTy {
  MirroredBufferTy(TrackerTy &Tracker, BufferTy &Buffer, RangeTy Host,
                   std::unique_ptr<MergeTy> Merge)
      : Tracker(Tracker), Buffer(Buffer), Host(Host), Merge(std::move(Merge)),
        Pages(Tracker.Host, Host) {}

  TrackerTy &Tracker;
  BufferTy &Buffer;
  /// This is all of the buffer's host end, unless the mapping is left over.
  const RangeTy Host;
  const std::unique_ptr<MergeTy> Merge;
  ClosedPagesTy Pages;
  const NameTy *Variable = nullptr;

  /// The host's memory is the program's for as long as these two hold.
  OwnerTy Owner;
  unsigned NumHostFrees = Buffer.NumHostFrees;
  /// The host's memory was freed while it was mapped, and then used again.
  bool IsLeftOver = false;
  bool IsWritable = false;
  /// A file or another process has the same bytes.
  bool IsShared = false, IsSharingUnsaid = true;
  /// A copy has failed, so the base cannot be trusted.
  bool HasFailed = false;
  /// No pointer has had to be kept from being carried.
  bool MayHaveNoPointers = true;
  bool MayClosePages = false;
  /// A selector that names a variable stands for a directive, which overwrites.
  bool IsNamed = false;

  /// A kernel has passed that was not selected, since this way was last
  /// carried.
  bool HasSkippedUpload = false, HasSkippedDownload = false;
  /// The host may have changed pages before they were closed.
  bool HasUnseenPages = false;
  /// What these kernels have written under closed pages is still to be carried.
  SmallVector<SiteTy *, 2> PutOff;
  /// This is the number of the construct that last looked at the host's end.
  uint64_t LastLook = 0;

  bool isHostGone() const {
    return Buffer.NumHostFrees != NumHostFrees || Owner.hasReturned();
  }

  char *getBaseOf(RangeTy Part) const {
    return Merge->getBase() + (Part.Begin - Host.Begin);
  }

  /// Merges a part of the host's end, which is wholly open or \p IsClosed. The
  /// construct is null if none has queued uploads. Returns false if a copy
  /// fails.
  bool carry(const TrackedConstructTy *Construct, MergeTy::RequestTy Request,
             RangeTy Part, bool IsClosed, MergeTy::ResultTy &Result);

  /// Takes the host's bytes for the base, so that only the device's differ.
  void takeHostAsBase(RangeTy Part);
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_MIRROREDBUFFER_H
