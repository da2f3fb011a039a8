//===- Tracker.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The tracker's part in the events that outlast a construct.
//
//===----------------------------------------------------------------------===//

#include "Buffers/Tracker.h"
#include "Buffers/Drivers.h"
#include "Buffers/TrackedConstruct.h"
#include "Core/OffloadEntries.h"
#include "Host/Wrappers.h"

namespace llvm::omp::target::force_sync {

using HostScopeTy = WatchServiceTy::EventScopeTy;

void TrackerTy::followHost() {
  if (std::exchange(FollowsHost, true))
    return;
  Host.OnBlockChange = [this](BlockChangeTy Change) {
    noteBlockChange(Change);
  };
  Host.takeCharge();
}

void TrackerTy::noteBlockChange(BlockChangeTy Change) {
  const GuardTy Guard(ModelLock);
  Buffers.forEachMirrorOf(Change.Block, [&](BufferTy &Buffer) {
    switch (Change.Kind) {
    case BlockChangeTy::Freed:
      Buffer.IsHostGone = true;
      Buffer.ReusedBlock = {};
      ++Buffer.NumHostFrees;
      break;
    case BlockChangeTy::Allocated:
      Buffer.ReusedBlock = Change.Block;
      break;
    case BlockChangeTy::Written:
      Buffer.LastWriters.set(
          Buffer.toOffsets(Buffer.toDevice(Change.Block & Buffer.Host)),
          WriterTy::Host);
      Buffer.HasHostWrites = true;
    }
  });
  if (Change.Kind == BlockChangeTy::Freed)
    for (SubscriberTy *Subscriber : Subscribers)
      Subscriber->hostFreed(Change.Block);
}

void TrackerTy::addGlobals(const void *Description) {
  SiteTableTy::CacheTy Cache;
  forEachOffloadEntry(Description, [&](const OffloadEntryTy &Entry) {
    if (const GuardTy Guard(ModelLock); Entry.isLink() && !IsUnified)
      Buffers.Links.emplace_back(
          Description, *static_cast<const uintptr_t *>(Entry.Address));
    if (!Entry.isVariable())
      return;
    const GlobalTy Global{Description, RangeTy::of(Entry.Address, Entry.Size),
                          Sites.getVariable(Cache, Entry.Name),
                          decltype(GlobalTy::Copies)()};
    bool IsFollowed;
    {
      const GuardTy Guard(ModelLock);
      IsFollowed =
          !IsReachLimited || Buffers.getGlobals().size() < limits::Globals;
      if (IsFollowed)
        Buffers.addGlobal(Global);
    }
    for (SubscriberTy *Subscriber : Subscribers)
      Subscriber->globalLoaded(Global, IsFollowed);
  });
}

void TrackerTy::libraryLoaded(const void *Description) {
  const HostScopeTy Scope(Host);
  if (requiresUnifiedMemory(Description))
    IsUnified = true;
  drivers::bind();
  if (!hasOnlyHostImages(Description)) {
    Devices.noteGPUImage();
    Guards.fitToGPU(drivers::getSmallestCapacity());
  }
  addGlobals(Description);
  for (SubscriberTy *Subscriber : Subscribers)
    Subscriber->libraryLoaded(Description);
  if (FollowsHost)
    wrapCalls();
}

void TrackerTy::libraryUnloaded(ThreadTy &Thread, const void *Description) {
  const HostScopeTy Scope(Host, &Thread);
  for (SubscriberTy *Subscriber : Subscribers)
    Subscriber->libraryUnloading(Description);
  const GuardTy Guard(ModelLock);
  Buffers.removeGlobalsOf(Description);
}

void TrackerTy::constructBegan(ThreadTy &Thread, ConstructEventTy &Event) {
  // One function of the API calls another, but no directive holds a construct.
  const ConstructEventTy *Outer = Event.OuterConstruct;
  if (Outer && (Outer->Kind != ConstructKindTy::Call || !Outer->Tracked))
    return;
  const HostScopeTy Scope(Host, &Thread);
  Event.Tracked = new TrackedConstructTy(*this, Thread, Event, Scope.Host);
  Event.Tracked->begin();
}

void TrackerTy::constructEnded(ConstructEventTy &Event) {
  const HostScopeTy Scope(Host, Event.Tracked->OnHost);
  const std::unique_ptr<TrackedConstructTy> Construct(
      std::exchange(Event.Tracked, nullptr));
  Construct->end();
}

static bool isOfInterest(const OperationEventTy &Step) {
  return Step.Operation.Kind <= OperationKindTy::Deallocation;
}

void TrackerTy::stepBegan(const OperationEventTy &Step) {
  if (!isOfInterest(Step))
    return;
  const HostScopeTy Scope(Host, Step.Construct->Tracked->OnHost);
  Step.Construct->Tracked->beginStep(Step);
}

void TrackerTy::stepEnded(const OperationEventTy &Step, bool IsQueued) {
  if (!isOfInterest(Step))
    return;
  const HostScopeTy Scope(Host, Step.Construct->Tracked->OnHost);
  Step.Construct->Tracked->endStep(Step, IsQueued);
}

uint32_t TrackerTy::getFrontPadding(const void *Address) {
  const OwnCodeTy Own;
  const GuardTy Guard(ModelLock);
  const BufferRefTy &Buffer = Buffers.find(DeviceRangeTy::of(Address, 0).Begin);
  return Buffer ? Buffer->Padding.Front : 0;
}

} // namespace llvm::omp::target::force_sync
