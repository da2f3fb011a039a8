//===- Curer.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Applies the cures. Each is an experiment: if it makes a failure go away, that
// says what the program lacks.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_CURER_H
#define OMPSYNC_CURE_CURER_H

#include "Core/Options.h"
#include "Cure/OnHost.h"
#include "Cure/Serial.h"
#include "Cure/Turn.h"
#include "Cure/Zero.h"

namespace llvm::omp::target::force_sync {

class CurerTy final : public SubscriberTy {
public:
  /// \p GetThread returns the calling thread's row.
  CurerTy(TrackerTy &Tracker, OptionsTy &Options, const ProcessTy &Process,
          CensusWriterTy &Census, const LibompTy &Libomp,
          std::function<ThreadTy &()> GetThread);

  /// Returns true if the kernel is to run on the host.
  bool prepareLaunch(ThreadTy &Thread, LaunchRequestTy &Request);

  /// Names the selectors that have matched nothing.
  void finish();

  void libraryLoaded(const void *Description) override;
  void libraryUnloading(const void *Description) override;
  void globalFound(const TrackedConstructTy &Construct,
                   BufferTy &Copy) override;
  std::unique_ptr<ConstructListenerTy>
  follow(TrackedConstructTy &Construct) override;

private:
  friend class CuredConstructTy;

  bool takeTurn(const ThreadTy &Thread, SiteTy &Site)
      FORCE_SYNC_EXCLUDES(CarryLock);
  bool moveToHost(ThreadTy &Thread, const LaunchRequestTy &Request, int Device)
      FORCE_SYNC_EXCLUDES(CarryLock);
  void endFallback(const ThreadTy *Thread) FORCE_SYNC_EXCLUDES(CarryLock);
  std::function<void(RangeTy)> makeSupplier();

  TrackerTy &Tracker;
  OptionsTy &Options;
  CensusWriterTy &Census;
  const LibompTy &Libomp;
  const std::function<ThreadTy &()> GetThread;
  TurnTy Turn;

  CureNotesTy Notes;
  MirrorCureTy Mirror{Tracker, Options.Mirror, !Options.OnHost.isEmpty(), Notes,
                      makeSupplier()};
  ZeroCureTy Zero{Options.Zero, Tracker.Devices, Notes};
  SerialCureTy Serial{Options.Serial, Notes};
  OnHostCureTy OnHost{Tracker, Options.OnHost, Mirror, Notes};
  /// These threads are in a fallback.
  DenseMap<const ThreadTy *, std::unique_ptr<MovedKernelTy>>
      OnTheHost FORCE_SYNC_GUARDED_BY(CarryLock);
  /// The kernel that this thread is about to launch is to have one thread.
  static inline thread_local bool IsNextKernelSerial = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_CURER_H
