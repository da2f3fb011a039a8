//===- Tracker.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The tracker alone follows the allocations, copies, launches and frees of a
// program. It knows the mappings and what each kernel can reach, and tells its
// subscribers.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_TRACKER_H
#define OMPSYNC_BUFFERS_TRACKER_H

#include "Buffers/DeviceMemory.h"
#include "Buffers/GuardBudget.h"
#include "Buffers/Subscriber.h"
#include "Host/Service/WatchService.h"
#include "Host/WatchTable.h"

namespace llvm::omp::target::force_sync {

class TrackerTy {
public:
  TrackerTy(SiteTableTy &Sites, CallStackTableTy &Stacks,
            const DeviceAccessTy &Access)
      : Sites(Sites), Stacks(Stacks), Devices(Access) {}

  /// These three are for the start of a run. A later subscriber hears of each
  /// step before an earlier one does, so one that changes data subscribes last.
  void subscribe(SubscriberTy &Subscriber) {
    Subscribers.push_back(&Subscriber);
  }
  /// Has the host's frees and stacks followed, and puts the watches in service.
  void followHost();
  /// Lifts the limits on globals and on the buffers of a kernel.
  void followAllBuffers() { IsReachLimited = false; }

  /// The engine calls these.
  void libraryLoaded(const void *Description);
  void libraryUnloaded(ThreadTy &Thread, const void *Description);
  void launchRequested(const LaunchRequestTy &Request) {
    NextLaunch = {Request.Key, Request.ReturnAddress, Request.NumTeams,
                  Request.NumThreads, &Request.Arguments};
  }
  void constructBegan(ThreadTy &Thread, ConstructEventTy &Event);
  void constructEnded(ConstructEventTy &Event);
  void stepBegan(const OperationEventTy &Step);
  void stepEnded(const OperationEventTy &Step, bool IsQueued);
  uint32_t getFrontPadding(const void *Address);

  /// How the program has asked for a launch. The runtime overwrites the count
  /// in the arguments, so that is to be taken from the construct's map list.
  struct RequestedTy {
    const void *Key, *ReturnAddress;
    int32_t NumTeams, NumThreads;
    const KernelArgumentsTy *Arguments;
  };
  /// This is for the kernel whose construct the calling thread is in.
  static const RequestedTy &getRequest() { return NextLaunch; }

  SiteTableTy &Sites;
  CallStackTableTy &Stacks;
  DeviceMemoryTy Devices;
  WatchServiceTy Host;
  BufferTableTy Buffers FORCE_SYNC_GUARDED_BY(ModelLock){HostStarts};
  /// This gives no guard zones until it is turned on.
  GuardBudgetTy Guards{limits::FrontGuardBytes, limits::BackGuardBytes,
                       limits::GuardBytes};
  /// The program requires unified shared memory.
  std::atomic<bool> IsUnified{false};
  /// A process numbers its constructs from one.
  std::atomic<uint64_t> NumConstructs{0};

private:
  friend class TrackedConstructTy;
  friend class ReachFinderTy;

  void addGlobals(const void *Description);
  void noteBlockChange(BlockChangeTy Change) FORCE_SYNC_EXCLUDES(ModelLock);

  SmallVector<SubscriberTy *, 4> Subscribers;
  bool FollowsHost = false, IsReachLimited = true;
  static inline thread_local RequestedTy NextLaunch;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_TRACKER_H
