//===- HostEnds.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps a watch on the host's end of each mapping, from construct to construct.
// Such a watch costs nothing while the host leaves the data alone. Where it
// does not, the watch is renewed at each place's first times, and later as a
// budget of time allows.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_HOSTENDS_H
#define OMPSYNC_CHECK_OBSERVE_HOSTENDS_H

#include "Check/Observe/HostEnd.h"

#include <deque>

namespace llvm::omp::target::force_sync {

using HostEndRefTy = std::shared_ptr<HostEndTy>;

class HostEndsTy {
public:
  HostEndsTy(TrackerTy &Tracker, LockedModelTy &Model,
             std::function<ThreadTy &()> GetThread)
      : Shared{Tracker, Model, std::move(GetThread)} {}

  /// A global's copy starts with the bytes that the host's was loaded with.
  void globalLoaded(RangeTy Host) FORCE_SYNC_EXCLUDES(SystemLock);
  void globalFound(BufferTy &Copy) FORCE_SYNC_EXCLUDES(SystemLock);
  /// Stops watching what is in \p Range, which is about to go.
  void endAllIn(RangeTy Range) FORCE_SYNC_EXCLUDES(SystemLock);

private:
  friend class HostEndObserverTy;

  HostEndRefTy add(BufferTy &Buffer, RangeTy Host, const LiveStackTy *Stack)
      FORCE_SYNC_EXCLUDES(SystemLock);
  void remove(const HostEndRefTy &End) FORCE_SYNC_REQUIRES(SystemLock);
  void unlist(const HostEndRefTy &End) FORCE_SYNC_REQUIRES(SystemLock);
  SmallVector<HostEndRefTy, 2> findAllIn(RangeTy Range) const
      FORCE_SYNC_REQUIRES(SystemLock);
  void follow(uint64_t Occurrence, bool IsAffordable)
      FORCE_SYNC_REQUIRES(SystemLock);

  HostEndTy::SharedTy Shared;
  std::multimap<uintptr_t, HostEndRefTy>
      ByHost FORCE_SYNC_GUARDED_BY(SystemLock);
  /// The oldest comes first.
  std::deque<HostEndRefTy> Released FORCE_SYNC_GUARDED_BY(SystemLock);
  /// These globals have no watch yet.
  std::vector<HostEndRefTy> Fresh FORCE_SYNC_GUARDED_BY(SystemLock);
  DenseMap<uintptr_t, SnapshotTy> Loaded FORCE_SYNC_GUARDED_BY(SystemLock);
  DenseMap<const CallStackTy *, uint64_t>
      Occurrences FORCE_SYNC_GUARDED_BY(SystemLock);
  unsigned NumSteps FORCE_SYNC_GUARDED_BY(SystemLock) = 0;
  bool WasFirstTime FORCE_SYNC_GUARDED_BY(SystemLock) = false;
  std::atomic<bool> IsFollowing{false}, HasLostResults{false};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_HOSTENDS_H
