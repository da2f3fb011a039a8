//===- Serial.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// --serial: chosen kernels run on one thread of one team.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_SERIAL_H
#define OMPSYNC_CURE_SERIAL_H

#include "Core/KernelArguments.h"
#include "Cure/Notes.h"
#include "Formats/CureList.h"

namespace llvm::omp::target::force_sync {

class SerialCureTy {
public:
  SerialCureTy(CureListTy &List, CureNotesTy &Notes)
      : List(List), Notes(Notes) {}

  bool isInUse() const { return !List.isEmpty(); }
  /// Learns how the kernels of a __tgt_bin_desc share out their work.
  void addModule(const void *Description) FORCE_SYNC_REQUIRES(CarryLock);

  /// Returns whether the launch is now for one thread. On the host device, the
  /// caller has to hold the kernel itself to that.
  bool apply(LaunchRequestTy &Request) FORCE_SYNC_REQUIRES(CarryLock);

private:
  bool coversRangeByGrid(const LaunchRequestTy &Request) const;

  CureListTy &List;
  CureNotesTy &Notes;
  DenseMap<SiteTy *, bool> Selected;
  /// Each kernel for a GPU has its mode here, if its image tells it.
  DenseMap<const void *, std::optional<uint8_t>> Modes;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_SERIAL_H
