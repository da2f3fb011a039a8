//===- Addresses.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells a pointer in the program's data from a number, and whose memory an
// address leads to.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_ADDRESSES_H
#define OMPSYNC_CURE_ADDRESSES_H

#include "Buffers/Tracker.h"
#include "Cure/Merge.h"
#include "Host/MemoryMap.h"

namespace llvm::omp::target::force_sync {

/// As memory_map::findSharing, but what a driver has pinned is the program's
/// own.
memory_map::SharingTy findSharing(RangeTy Host) FORCE_SYNC_EXCLUDES(SystemLock);

/// This remembers its last answer, so it is to last for one pass over data.
class AddressFinderTy final : public AddressTestTy {
public:
  explicit AddressFinderTy(TrackerTy &Tracker) : Tracker(Tracker) {}

  /// Returns whether \p Word leads into a buffer, or just past its end.
  bool isOfBuffer(uintptr_t Word) FORCE_SYNC_EXCLUDES(ModelLock);
  /// Returns whether it leads to any memory of a device that the host cannot
  /// use.
  bool isOfDevice(uintptr_t Word) FORCE_SYNC_EXCLUDES(ModelLock);
  RangeTy getHull() override FORCE_SYNC_EXCLUDES(ModelLock);
  bool isAddress(uintptr_t Word) override FORCE_SYNC_EXCLUDES(ModelLock);

private:
  bool isNearMemory(uintptr_t Word);

  TrackerTy &Tracker;
  SmallVector<RangeTy, 4> Regions;
  RangeTy Hull;
  RangeTy LastBuffer, LastPage;
  uintptr_t LastNumber = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_ADDRESSES_H
