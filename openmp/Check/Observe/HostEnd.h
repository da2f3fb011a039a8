//===- HostEnd.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Watches the host's end of one mapping: for writes that the device lacks, and
// for reads of bytes that a kernel has changed.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_HOSTEND_H
#define OMPSYNC_CHECK_OBSERVE_HOSTEND_H

#include "Buffers/HostBytes.h"
#include "Buffers/Tracker.h"
#include "Check/Observe/LockedModel.h"

#include <chrono>

namespace llvm::omp::target::force_sync {

/// SystemLock guards all of this, but for what is atomic.
/// Its buffer owns it, so a reference to the buffer keeps it alive.
class HostEndTy {
public:
  /// This is what all of them have in common.
  struct SharedTy {
    TrackerTy &Tracker;
    LockedModelTy &Model;
    std::function<ThreadTy &()> GetThread;
    SnapshotBudgetTy Budget{limits::SavedHostBytes};
    SmallVector<HostEndTy *, 0> Watched = {};
    /// This is about how long the watches and the comparisons have taken.
    double Seconds = 0, SecondsOfLooks = 0;
    const std::chrono::steady_clock::time_point Start =
        std::chrono::steady_clock::now();

    double getElapsed() const {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                           Start)
          .count();
    }
  };

  HostEndTy(SharedTy &Shared, BufferTy &Buffer, RangeTy Host)
      : Buffer(&Buffer), Host(Host), Shared(Shared),
        Bytes(Buffer.get<HostBytesTy>()), NumHostFrees(Buffer.NumHostFrees) {}

  std::shared_ptr<HostEndTy> share() {
    return {Buffer->shared_from_this(), this};
  }

  BufferTy *const Buffer;
  const RangeTy Host;
  /// A kernel that sweeps this much on the host device is worth pausing the
  /// watchpoints for. Some processors stall at their offsets in every page.
  const bool IsSlowedByWatchpoints =
      Buffer->IsOnHostDevice && Host.size() >= 128 << 10;
  bool IsOnStack = false, IsKnownToDriver = false, IsReleased = false;
  /// The watch is to be left as it is while a copy is under way.
  unsigned NumCopies = 0;

  /// These spare a time loop the lock. The first counts the launches that may
  /// pass without a look at the host's bytes. The second says that a launch
  /// which writes the buffer would make more of them stale.
  std::atomic<int> LaunchesUntilLook{0};
  std::atomic<bool> IsBehind{false};

#define WITH_LOCK FORCE_SYNC_REQUIRES(SystemLock)
  /// Brings the watch up to date. Unless \p MayClose, what is open stays so.
  void refresh(bool MayClose) WITH_LOCK;
  /// Returns for how many instructions the host is worth following.
  unsigned follow(bool IsWanted, bool IsFirstTime) WITH_LOCK;
  /// Ends it for good. The second of these says first what may be missed.
  void end() WITH_LOCK;
  void giveUp() WITH_LOCK;
  bool isFreed() const { return Buffer->NumHostFrees != NumHostFrees; }

  /// The runtime or a kernel is going to use \p Part.
  void open(RangeTy Part) WITH_LOCK;
  void beginDownload(RangeTy Part, const PlaceTy &Place) WITH_LOCK;
  void noteCopy(RangeTy Part) WITH_LOCK;
  /// Something has written \p Part of the host's end, other than a download.
  void noteWrite(RangeTy Part, CallStackTy *Writer, bool IsExact) WITH_LOCK;
  /// Takes \p Given for the bytes that the device has got.
  void compareWith(const char *Given) WITH_LOCK;

  /// Looks for a change of the host that the last launches may have missed.
  void lookLast() WITH_LOCK;
  void beginKernel(const PlaceTy &Kernel) WITH_LOCK;
  /// The kernel was seen to change \p Written, or else as it has before.
  /// Returns whether more bytes are stale for that.
  bool endKernel(const PlaceTy &Kernel, RangeTy Written, bool HasWritten,
                 ChangesTy Changed = nullptr) WITH_LOCK;
  bool hasStaleBytes() const { return !Stale.isEmpty(); }

  /// Returns what was released of \p Part, in place of which the host's bytes
  /// go up.
  LostResultsTy findLost(RangeTy Part, const PlaceTy &Kernel)
      FORCE_SYNC_EXCLUDES(SystemLock);
  /// Reports \p Kind if some byte of \p Part is stale, and returns its kernel.
  PlaceTy reportIfStale(StaleUseTy::KindTy Kind, RangeTy Part)
      FORCE_SYNC_EXCLUDES(SystemLock);
  /// Keeps the device's bytes that the host lacks, before their release.
  void keepResults() FORCE_SYNC_EXCLUDES(SystemLock);

private:
  void startWatch() WITH_LOCK;
  void stop() WITH_LOCK;
  void look() WITH_LOCK;
  void updateWatch(RangeTy Changed) WITH_LOCK;
  void save(RangeTy Part) WITH_LOCK;
  void noteGap(GapTy Gap) WITH_LOCK;
  void takeHit(const HitTy &Hit, const StackTy &Stack) WITH_LOCK;
  RangeTy widenWrite(RangeTy Written) WITH_LOCK;
  PlaceTy report(StaleUseTy Use, uintptr_t Address) WITH_LOCK;
#undef WITH_LOCK
  void takeRead(const HitTy &Hit, CallStackTy &Reader)
      FORCE_SYNC_EXCLUDES(SystemLock);
  bool readResults(RangeTy Part, const char *OfHost, char *To)
      FORCE_SYNC_EXCLUDES(SystemLock);
  /// Returns the first stale byte of \p Within, or its end.
  uintptr_t findStale(RangeTy Within) FORCE_SYNC_EXCLUDES(SystemLock);

  SharedTy &Shared;
  HostBytesTy &Bytes;
  const unsigned NumHostFrees;
  WatchTy *Watch = nullptr;
  /// A kernel may have changed the first of these since their last copy. The
  /// host is free to use the second.
  RangeMapTy<bool> Stale, Open;
  /// These are the kernels that write it, the latest last, with what they
  /// write.
  struct KernelTy {
    PlaceTy Place;
    RangeTy Written;
    /// This is of the device's addresses, and is null for a large buffer.
    ChangesTy Changed;
  };
  SmallVector<KernelTy, 2> Kernels;
  /// These are the device's bytes from DroppedAt on, as they were released.
  std::vector<char> Dropped;
  uintptr_t DroppedAt = 0;

  /// This is the host's changes as they were last seen, and the kernels that
  /// have been asked about since, each with whether a replay has answered.
  HostBytesTy::ChangesTy Changes;
  SmallDenseMap<const void *, bool, 4> Asked;
  CallStackTy *LastWriter = nullptr;
  /// A kernel has written the first of these since the last copy. The host has
  /// changed the second after that, and in a loop may do so again unseen.
  RangeTy Uncopied;
  uintptr_t WrittenOverResult = 0;
  int Period = 0, NumRepeats = 0;

  /// These count from the last time that all was closed.
  unsigned NumWrites = 0, NumScattered = 0, NumIdleReads = 0;
  uint64_t NumSwept = 0;
  uintptr_t LastWrite = 0;
  unsigned NumReported = 0;
  bool IsGone = false, IsFirstTime = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_HOSTEND_H
