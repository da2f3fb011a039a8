//===- TrackedConstruct.cpp -----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Follows the allocations, the kernel and the releases of a construct.
//
//===----------------------------------------------------------------------===//

#include "Buffers/TrackedConstruct.h"
#include "Buffers/Patterns.h"

namespace llvm::omp::target::force_sync {

void TrackedConstructTy::begin() {
  Number = ++Tracker.NumConstructs;
  for (SubscriberTy *Subscriber : Tracker.Subscribers)
    if (std::unique_ptr<ConstructListenerTy> Listener =
            Subscriber->follow(*this))
      Listeners.push_back(std::move(Listener));
}

void TrackedConstructTy::addBuffer(const OperationEventTy &Step) {
  const MapListTy &Maps = Event.Maps;
  const int64_t Size = Step.Operation.Size;
  const int Item = Step.From ? Maps.findItem(Step.From, Size) : -1;

  const auto Buffer = std::make_shared<BufferTy>();
  Buffer->Range = DeviceRangeTy::of(Step.To, Size);
  if (Step.From && !(Item >= 0 && Maps.Types[Item] & MapListTy::Private))
    Buffer->Host = RangeTy::of(Step.From, Size);
  Buffer->Device = Step.Operation.Device;
  Buffer->Variable = Step.Operation.Variable;
  Buffer->Made = Place;
  Buffer->Maker = Number;
  if (Stack)
    Buffer->Owner = Stack->findOwner(Buffer->Host.Begin);
  Buffer->Padding = Step.Padding;
  Buffer->IsOnHostDevice = Tracker.Devices.areAllOnHost();
  static std::atomic<uint64_t> NumMarks{0};
  Buffer->Mark = makeMark(NumMarks++);
  tell(&ConstructListenerTy::allocated, *Buffer, Step);

  // The host's frees are queued from now on.
  if (Buffer->Host && Tracker.FollowsHost && !isKernel())
    Tracker.Host.startServer();
  Fresh.emplace_back(Buffer,
                     !Buffer->Host || (Item >= 0 && Maps.Sizes[Item] == Size));
  const GuardTy Guard(ModelLock);
  Tracker.Buffers.add(Buffer);
}

/// The runtime may allocate a little before a struct, and it allocates for what
/// is private as it does for a mapping. Only its table tells these apart, and
/// that is locked while it allocates.
LLVM_ATTRIBUTE_NOINLINE void TrackedConstructTy::makeBuffersReady() {
  for (const auto &[Buffer, IsHostSure] : Fresh) {
    if (!IsHostSure && !Buffer->IsReleased) {
      const DeviceAddressTy Start =
          Tracker.Devices.findMapped(Buffer->Host.Begin, Buffer->Device);
      const GuardTy Guard(ModelLock);
      if (!Buffer->IsReleased)
        Tracker.Buffers.correctHost(*Buffer, Start);
    }
    if (!Buffer->IsReleased)
      tell(&ConstructListenerTy::bufferReady, *Buffer);
  }
  Fresh.clear();
}

void TrackedConstructTy::release(const OperationEventTy &Step) {
  BufferRefTy Buffer;
  {
    const GuardTy Guard(ModelLock);
    Buffer = Tracker.Buffers.find(DeviceRangeTy::of(Step.To, 0).Begin);
  }
  if (!Buffer)
    return;
  tell(&ConstructListenerTy::releasing, *Buffer);
  {
    const GuardTy Guard(ModelLock);
    tell(&ConstructListenerTy::released, *Buffer);
    Tracker.Buffers.release(Buffer, Place);
  }
  if (!Buffer->Padding.StaysInPool)
    Tracker.Guards.giveBack(Buffer->Padding);
  BufferPinTy::awaitAll(*Buffer);
}

void TrackedConstructTy::findGlobalCopies(int Device) {
  SmallVector<BufferRefTy, 0> Drafts;
  {
    const GuardTy Guard(ModelLock);
    Drafts = Tracker.Buffers.draftGlobalCopies(Device);
  }
  for (const BufferRefTy &Draft : Drafts) {
    Tracker.Devices.locateGlobalCopy(*Draft);
    if (!Draft->Range)
      continue;
    // Its image has given it a value.
    Draft->LastWriters.set({0, Draft->Range.size()}, WriterTy::Device);
    for (SubscriberTy *Subscriber : Tracker.Subscribers)
      Subscriber->globalFound(*this, *Draft);
    const GuardTy Guard(ModelLock);
    Tracker.Buffers.addGlobalCopy(Draft);
    for (CopyTy &Copy : drop_begin(Copies, FirstOpenCopy)) {
      if (!Copy.Source && Copy.From & Draft->Range)
        Copy.Source = Draft;
      if (!Copy.Target && Copy.To & Draft->Range &&
          Copy.Stage == CopyTy::Begun) {
        Copy.Target = Draft;
        countWrite(Copy, Copy.BytesForGlobal, 0);
      }
    }
  }
}

void TrackedConstructTy::countKernelWrites() {
  // The construct's own uploads may only be queued, and so count as writers.
  for (const CopyTy &Copy : drop_begin(Copies, FirstOpenCopy))
    if (Copy.Target && Copy.Stage == CopyTy::Begun)
      if (ReachedTy *Reached = Launch.find(*Copy.Target))
        ++Reached->NumUploads;
  for (ReachedTy &Reached : Launch.Reach) {
    BufferTy &Buffer = *Reached.Buffer;
    Reached.IsFresh = hasMade(Buffer);
    Reached.IsUploading = Reached.NumUploads != 0;
    const bool IsAlone = Buffer.NumWriters <= Reached.NumUploads;
    const uint64_t WriteNumber = Buffer.beginWrite();
    Reached.WriteNumber = IsAlone ? WriteNumber : 0;
    Buffer.HasConcurrentKernels = !IsAlone && (Buffer.HasConcurrentKernels ||
                                               Buffer.LastBegun != Place.Site);
    Buffer.LastBegun = Place.Site;
  }
}

void TrackedConstructTy::beginKernel(int Device) {
  FORCE_SYNC_ASSERT(!IsKernelRunning, "a construct has one kernel at a time");
  if (!Fresh.empty())
    makeBuffersReady();
  IsKernelRunning = true;
  Place.Kernel = Event.Operation.Kernel;
  findReach(Device, {}, [&]() FORCE_SYNC_REQUIRES(ModelLock) {
    countKernelWrites();
    tell(&ConstructListenerTy::kernelPlanned, Launch);
  });
  tell(&ConstructListenerTy::kernelStarting, Launch);
}

void TrackedConstructTy::endKernel(bool HasRun) {
  IsKernelRunning = false;
  if (HasRun)
    tell(&ConstructListenerTy::kernelEnded, Launch);
  else
    tell(&ConstructListenerTy::kernelFailed);
  const GuardTy Guard(ModelLock);
  if (HasRun)
    tell(&ConstructListenerTy::kernelCounted, Launch);
  for (const ReachedTy &Reached : Launch.Reach) {
    Reached.Buffer->endWrite();
    if (HasRun)
      Reached.Buffer->LastKernel = Place;
  }
}

/// Tells of the effects of the steps so far, in the order in which they
/// happened.
void TrackedConstructTy::settle() {
  const bool HasCopies = FirstOpenCopy < Copies.size();
  if (HasCopies)
    endCopies(/*Downloads=*/false);
  if (IsKernelRunning)
    endKernel(/*HasRun=*/true);
  if (HasCopies) {
    endCopies(/*Downloads=*/true);
    FirstOpenCopy = Copies.size();
  }
}

static bool movesBytes(const OperationTy &Operation) {
  return Operation.isCopy() && Operation.Size > 0;
}

void TrackedConstructTy::beginStep(const OperationEventTy &Step) {
  const OperationTy &Operation = Step.Operation;
  if (Operation.Kind == OperationKindTy::Kernel) {
    beginKernel(Operation.Device);
  } else if (Operation.Kind == OperationKindTy::Deallocation) {
    settle();
    release(Step);
  } else if (movesBytes(Operation)) {
    beginCopy(Step);
  }
}

void TrackedConstructTy::endStep(const OperationEventTy &Step, bool IsQueued) {
  const OperationTy &Operation = Step.Operation;
  const bool HasFailed = Operation.Status == StatusTy::Failed;
  HasQueuedStep |= IsQueued;
  if (Operation.Kind == OperationKindTy::Kernel && HasFailed)
    endKernel(/*HasRun=*/false);
  else if (Operation.Kind == OperationKindTy::Kernel && !IsQueued)
    settle();
  else if (Operation.Kind == OperationKindTy::Allocation && Step.To)
    addBuffer(Step);
  else if (Operation.Kind == OperationKindTy::Allocation && HasFailed)
    tell(&ConstructListenerTy::allocationFailed, Step);
  else if (movesBytes(Operation) && HasFailed)
    abandonCopy();
}

void TrackedConstructTy::end() {
  if (!Fresh.empty())
    makeBuffersReady();
  if (Event.Operation.Device >= 0 && FirstOpenCopy < Copies.size())
    findGlobalCopies(Event.Operation.Device);
  settle();
  tell(&ConstructListenerTy::constructEnded);
}

} // namespace llvm::omp::target::force_sync
