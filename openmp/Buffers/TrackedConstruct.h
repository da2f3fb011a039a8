//===- TrackedConstruct.h ---------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the tracker knows of one construct or call of the API while it runs. It
// turns the runtime's steps into the events of Subscriber.h.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_TRACKEDCONSTRUCT_H
#define OMPSYNC_BUFFERS_TRACKEDCONSTRUCT_H

#include "Buffers/Tracker.h"
#include "Support/Recycled.h"

namespace llvm::omp::target::force_sync {

class TrackedConstructTy : public RecycledTy<TrackedConstructTy> {
public:
  TrackedConstructTy(TrackerTy &Tracker, ThreadTy &Thread,
                     const ConstructEventTy &Event,
                     HostThreadTy &OnHost = HostThreadTy::get())
      : Tracker(Tracker), Thread(Thread), OnHost(OnHost), Event(Event),
        Place{Event.Operation.Site} {}

  TrackerTy &Tracker;
  ThreadTy &Thread;
  HostThreadTy &OnHost;
  const ConstructEventTy &Event;
  uint64_t Number = 0;
  PlaceTy Place;
  /// This is null unless a subscriber has wanted it.
  const LiveStackTy *Stack = nullptr;
  /// These are all the copies so far, in order.
  SmallVector<CopyTy, 0> Copies;
  /// Its reach holds until the construct ends.
  LaunchTy Launch;
  /// Some step may not have been done yet.
  bool HasQueuedStep = false;

  bool isKernel() const { return Event.Kind == ConstructKindTy::Kernel; }
  bool isCall() const { return Event.Kind == ConstructKindTy::Call; }
  bool hasMade(const BufferTy &Buffer) const { return Buffer.Maker == Number; }

  /// A subscriber that knows better, as of a nowait, gives the stack as it
  /// starts to follow. It keeps that alive.
  void useStack(const LiveStackTy &Given) {
    Stack = &Given;
    Place.Stack = Given.Stack;
  }

  /// Takes the calling thread's stack, unless the construct has one.
  void captureStack() {
    if (!Stack)
      useStack(*(OwnStack = Tracker.Stacks.capture(Place.Site)));
  }

  /// Returns the name of a map clause's item.
  const NameTy *getVariable(int Item) const FORCE_SYNC_EXCLUDES(ModelLock) {
    return Tracker.Sites.getItem(Thread.Cache, Event.Maps, Item);
  }

  /// Reads \p Range as it will be once the queued uploads have arrived. Else
  /// one of them would be taken for the write of the kernel that follows it.
  bool readAsUploaded(const BufferTy &Buffer, DeviceRangeTy Range,
                      char *To) const FORCE_SYNC_EXCLUDES(ModelLock);

  /// Fills in the reach of the launch, and goes on to call \p Then while the
  /// lock is still held. So a step of a time loop takes the lock only once. The
  /// kernel is also taken to follow \p HostPointers.
  void findReach(int Device, ArrayRef<uintptr_t> HostPointers,
                 function_ref<void()> Then) FORCE_SYNC_EXCLUDES(ModelLock);

  /// The tracker calls these.
  void begin();
  void beginStep(const OperationEventTy &Step);
  void endStep(const OperationEventTy &Step, bool IsQueued);
  void end();

  void findGlobalCopies(int Device) FORCE_SYNC_EXCLUDES(ModelLock);

private:
  friend class ReachFinderTy;

  /// Calls \p Hook of each listener.
  template <typename HookTy, typename... ArgumentsTy>
  LLVM_ATTRIBUTE_ALWAYS_INLINE void tell(HookTy Hook,
                                         ArgumentsTy &&...Arguments) {
    for (const auto &Listener : reverse(Listeners))
      (*Listener.*Hook)(Arguments...);
  }

  void addBuffer(const OperationEventTy &Step);
  void makeBuffersReady();
  void release(const OperationEventTy &Step);
  void beginCopy(const OperationEventTy &Step);
  void joinHalvesOfPeerCopy(CopyTy &Copy);
  /// \p HostPointer is the first word of the host's end of the copy's target.
  void countWrite(CopyTy &Copy, ArrayRef<char> Bytes, uintptr_t HostPointer)
      FORCE_SYNC_REQUIRES(ModelLock);
  void abandonCopy();
  void endCopies(bool Downloads);
  void beginKernel(int Device);
  void countKernelWrites() FORCE_SYNC_REQUIRES(ModelLock);
  void endKernel(bool HasRun);
  void settle();

  std::shared_ptr<const LiveStackTy> OwnStack;
  SmallVector<std::unique_ptr<ConstructListenerTy>, 2> Listeners;
  /// These buffers are not ready yet. Each has whether its host's end is sure.
  SmallVector<std::pair<BufferRefTy, bool>, 0> Fresh;
  /// The copies before this one have all ended.
  size_t FirstOpenCopy = 0;
  bool IsKernelRunning = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_TRACKEDCONSTRUCT_H
