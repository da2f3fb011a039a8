//===- LockedModel.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All the plain data of a check, which the leaf lock guards.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/LockedModel.h"

namespace llvm::omp::target::force_sync {

VerdictTy LockedModelTy::compare(const AccessTy &First,
                                 const AccessTy &Second) {
  VerdictTy Gravest = VerdictTy::Harmless;
  for (const std::unique_ptr<DetectorTy> &Detector : Detectors)
    Gravest = std::max(Gravest, Detector->accessed(First, Second));
  return Gravest;
}

void LockedModelTy::compareWithUnordered(const AccessTy &Access,
                                         const ClockTy *AlsoAfter) {
  Outstanding.forEachUnordered(
      Access.Range, Access.Task.get(),
      [&](const AccessTy &First) FORCE_SYNC_REQUIRES(ModelLock) {
        // What the host does to its own memory is the business of the watches.
        if (!(First.IsOnHost && Access.isByHost()) &&
            !(AlsoAfter && AlsoAfter->contains(First.Task->Stamp)))
          compare(First, Access);
      });
}

void LockedModelTy::keep(AccessTy &&Access) {
  Outstanding.add(
      std::move(Access),
      [&](const AccessTy &Dropped, GapTy Why) FORCE_SYNC_REQUIRES(ModelLock) {
        Findings.noteGap(Why, Dropped.Place.Site, Dropped.Variable);
      });
}

} // namespace llvm::omp::target::force_sync
