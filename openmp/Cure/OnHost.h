//===- OnHost.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs a kernel on the CPU. Its launch is refused, and so the program runs the
// fallback that its compiler has made, between two merges of the data.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_ONHOST_H
#define OMPSYNC_CURE_ONHOST_H

#include "Core/Fallback.h"
#include "Cure/Mirror.h"

namespace llvm::omp::target::force_sync {

/// A kernel that is about to be launched, with no construct yet.
struct MovedKernelTy {
  MovedKernelTy(TrackerTy &Tracker, ThreadTy &Thread,
                const LaunchRequestTy &Request);

  /// Finds what the kernel can reach on \p Device, and what it could on the
  /// host. This asks the runtime about mappings.
  void findReach(int Device) FORCE_SYNC_EXCLUDES(CarryLock);

  ConstructEventTy Event;
  TrackedConstructTy Construct;
  /// This says why it has to stay on the device, if its arguments do.
  std::string Obstacle;
  bool HasTurn = false;
};

class OnHostCureTy {
public:
  OnHostCureTy(TrackerTy &Tracker, CureListTy &List, MirrorCureTy &Mirror,
               CureNotesTy &Notes)
      : Tracker(Tracker), List(List), Mirror(Mirror), Notes(Notes) {}

  bool isSelected(SiteTy &Site) FORCE_SYNC_REQUIRES(CarryLock);

  /// Returns whether the kernel is to run on the host, which then has its data.
  /// If so, the calling thread comes to a breakpoint or calls \p OnEnd as the
  /// fallback ends.
  bool begin(MovedKernelTy &Kernel, const LaunchRequestTy &Request,
             void (*OnEnd)()) FORCE_SYNC_REQUIRES(CarryLock);

  /// Gives the device what the fallback has written.
  void end(MovedKernelTy &Kernel) FORCE_SYNC_REQUIRES(CarryLock);

private:
  std::string fetchData(MovedKernelTy &Kernel) FORCE_SYNC_REQUIRES(CarryLock);
  void carryPointers(const MovedKernelTy &Kernel, MirroredBufferTy &Table)
      FORCE_SYNC_REQUIRES(CarryLock);

  TrackerTy &Tracker;
  CureListTy &List;
  MirrorCureTy &Mirror;
  CureNotesTy &Notes;
  DenseMap<SiteTy *, bool> Selected;
  DenseMap<const void *, FallbackTy> Fallbacks;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_ONHOST_H
