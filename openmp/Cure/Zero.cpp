//===- Zero.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// --zero: device memory that no copy fills starts as zeros.
//
//===----------------------------------------------------------------------===//

#include "Cure/Zero.h"

namespace llvm::omp::target::force_sync {

bool ZeroCureTy::isSelected(SiteTy &Site, const BufferTy &Buffer) {
  const auto [Known, IsNew] =
      Selected.try_emplace({&Site, CureNotesTy::getVariable(Buffer)});
  if (IsNew) {
    const LocationTy &Location = Notes.locate(Site);
    Known->second = List.matchSite(Location);
    Known->second |= List.matchVariable(CureNotesTy::getName(Buffer),
                                        CureKindTy::Zero, Location);
  }
  return Known->second;
}

bool ZeroCureTy::apply(SiteTy &Site, BufferTy &Buffer) {
  if (List.isEmpty() || !isSelected(Site, Buffer))
    return false;
  // The uploads may only be queued, so their bytes must not be touched.
  SmallVector<RangeTy, 1> Unfilled;
  {
    const GuardTy Guard(ModelLock);
    Unfilled = Buffer.LastWriters.find({Buffer.Lead, Buffer.Range.size()},
                                       WriterTy::Nobody);
    Buffer.IsMarked = false;
  }
  for (const RangeTy Offsets : Unfilled) {
    if (!Devices.fill(Buffer, Buffer.atOffsets(Offsets), 0)) {
      Notes.noteLeftOut(Notes.describe(Buffer) +
                        " was not zeroed, as the copy failed");
      return false;
    }
    Notes.noteApplied(CureKindTy::Zero, Site, &Buffer);
  }
  return true;
}

} // namespace llvm::omp::target::force_sync
