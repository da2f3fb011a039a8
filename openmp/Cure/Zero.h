//===- Zero.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// --zero: device memory that no copy fills starts as zeros.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_ZERO_H
#define OMPSYNC_CURE_ZERO_H

#include "Buffers/DeviceMemory.h"

#include "Cure/Notes.h"
#include "Formats/CureList.h"

namespace llvm::omp::target::force_sync {

class ZeroCureTy {
public:
  ZeroCureTy(CureListTy &List, const DeviceMemoryTy &Devices,
             CureNotesTy &Notes)
      : List(List), Devices(Devices), Notes(Notes) {}

  /// Fills the part of a new buffer that its construct does not upload into.
  /// Returns whether the user has selected that.
  bool apply(SiteTy &Site, BufferTy &Buffer) FORCE_SYNC_REQUIRES(CarryLock);

private:
  bool isSelected(SiteTy &Site, const BufferTy &Buffer);

  CureListTy &List;
  const DeviceMemoryTy &Devices;
  CureNotesTy &Notes;
  DenseMap<std::pair<SiteTy *, const NameTy *>, bool> Selected;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_ZERO_H
