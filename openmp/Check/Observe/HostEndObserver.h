//===- HostEndObserver.h ----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells the watches on the host's ends of the mappings what one construct does.
// What is in this file is the way of a time loop.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_HOSTENDOBSERVER_H
#define OMPSYNC_CHECK_OBSERVE_HOSTENDOBSERVER_H

#include "Buffers/TrackedConstruct.h"
#include "Check/Observe/HostEnds.h"
#include "Host/Watchpoints.h"

namespace llvm::omp::target::force_sync {

class HostEndObserverTy {
public:
  HostEndObserverTy(HostEndsTy &Ends, TrackedConstructTy &Construct)
      : Ends(Ends), Construct(Construct) {}

  void bufferReady(BufferTy &Buffer);
  void copyStarting(const CopyTy &Copy);
  void copyEnded(const CopyTy &Copy);
  void kernelStarting(KernelLaunchTy &Launch) {
    IsDue |= Launch.IsSampled;
    if (Launch.IsSampled || Construct.Launch.MayReachHost)
      prepareForKernel(Launch);
    for (const ReachTy &Reached : Launch.Reach) {
      HostEndTy *End = Reached.HostEnd;
      if (!End)
        continue;
      if (countDown(End->LaunchesUntilLook) ||
          (Launch.IsSampled && Reached.MayCostAll))
        look(*End, Reached);
      if (End->IsSlowedByWatchpoints && !std::exchange(HasPaused, true))
        watchpoints::pauseAll();
    }
  }
  void kernelEnded(const KernelLaunchTy &Launch) {
    for (const ReachTy &Reached : Launch.Reach)
      if (const HostEndTy *End = Reached.HostEnd;
          Launch.IsSampled || (End && (End->LaunchesUntilLook.load(
                                           std::memory_order_relaxed) <= 0 ||
                                       (Reached.KnownWrite && End->IsBehind))))
        noteResults(Launch, Reached);
  }
  void releasing(BufferTy &Buffer);
  void constructEnded() {
    if (HasPaused)
      watchpoints::resumePaused();
    if (IsDue || !Construct.isKernel() || !Touched.empty() ||
        Ends.IsFollowing.load(std::memory_order_relaxed))
      finish();
  }

private:
  /// Two threads may lose a count between them, which does no harm.
  static bool countDown(std::atomic<int> &Count) {
    const int Left = Count.load(std::memory_order_relaxed);
    if (Left > 0)
      Count.store(Left - 1, std::memory_order_relaxed);
    return Left <= 0;
  }

  void adoptLeftOvers();
  void prepareForKernel(KernelLaunchTy &Launch);
  void look(HostEndTy &End, const ReachTy &Reached);
  void noteResults(const KernelLaunchTy &Launch, const ReachTy &Reached);
  void touch(HostEndTy &End);
  /// Says whether the watches have taken less than \p Part of their time.
  bool isAffordable(double Part = 1) FORCE_SYNC_REQUIRES(SystemLock);
  /// Counts the time since \p Start as theirs.
  void charge(double Start) FORCE_SYNC_REQUIRES(SystemLock);
  void noteUnwatched() FORCE_SYNC_REQUIRES(SystemLock);
  void finish();

  HostEndsTy &Ends;
  TrackedConstructTy &Construct;
  SmallVector<HostEndRefTy, 0> Touched, Copied;
  /// These are what the kernel has changed of its own construct's mappings.
  SmallVector<std::pair<const BufferTy *, RangeTy>, 0> OwnResults;
  /// This says which time its place is met, from one, once that is asked.
  uint64_t Occurrence = 0;
  bool IsDue = false, HasPaused = false, IsUnwatched = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_HOSTENDOBSERVER_H
