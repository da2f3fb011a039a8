//===- Mappings.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes the buffers that one construct makes and releases.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Mappings.h"
#include "Buffers/Drivers.h"
#include "Buffers/Patterns.h"
#include "Host/Libraries/HeapWalk.h"
#include "Support/Text.h"

namespace llvm::omp::target::force_sync {

namespace mappings {

/// A walk is slow, so it is for the first times that a place maps a variable.
static bool mayWalkHeap(ConstructTy &Construct, const NameTy *Variable) {
  const GuardTy Guard(ModelLock);
  auto &Walks = Construct.Model.HeapWalks;
  constexpr unsigned FirstTimes = 2;
  return Walks.size() < limits::HeapWalks &&
         ++Walks[{Construct.Place.Stack, Variable}] <= FirstTimes;
}

/// Of a large buffer only the ends are marked, since a program may never touch
/// the rest.
static bool markAsUnwritten(const DeviceMemoryTy &Devices,
                            const BufferTy &Buffer) {
  const uint32_t Pattern = makePattern(MarkKindTy::Unwritten, Buffer.Mark);
  const DeviceRangeTy All = Buffer.Range;
  constexpr size_t Half = limits::MarkedBytes / 2;
  return All.size() <= limits::MarkedBytes
             ? Devices.fill(Buffer, All, Pattern)
             : Devices.fill(Buffer, DeviceRangeTy::at(All.Begin, Half),
                            Pattern) &&
                   Devices.fill(Buffer, {All.End - Half, All.End}, Pattern);
}

void allocated(ConstructTy &Construct, BufferTy &Buffer,
               const OperationEventTy &Step) {
  LockedModelTy &Model = Construct.Model;
  const MapListTy &Maps = Construct.Event.Maps;
  const int Item =
      Step.From ? Maps.findItem(Step.From, Step.Operation.Size) : -1;
  const int64_t Type = Item < 0 ? 0 : Maps.Types[Item];
  const DeviceMemoryTy &Devices = Construct.Tracker.Devices;

  AllocationTy Allocation{Buffer,
                          Step.From && (Item < 0 || (Type & MapListTy::To)),
                          Construct.Event.Kind == ConstructKindTy::EnterData};

  if (Buffer.Host && Type & (MapListTy::To | MapListTy::From) &&
      mayWalkHeap(Construct, Buffer.Variable)) {
    Allocation.Section = RangeTy::of(Maps.Pointers[Item], Maps.Sizes[Item]);
    Allocation.HostBlock = heap::walkToBlock(Allocation.Section.Begin);
  }
  {
    const GuardTy Guard(ModelLock);
    Model.tell(&DetectorTy::allocated, Allocation);
  }
  const bool MayFill =
      Buffer.IsOnHostDevice || !Step.From || Devices.mayCopyWhileMapping();
  Buffer.HasGuards =
      MayFill && Step.Padding.Back && guards::fill(Devices, Buffer);
  Buffer.IsMarked =
      MayFill && Allocation.WantsMarks && markAsUnwritten(Devices, Buffer);

  const GuardTy Guard(ModelLock);
  auto NoteGap = [&](GapTy Gap) FORCE_SYNC_REQUIRES(ModelLock) {
    Model.Findings.noteGap(Gap, Construct.Place.Site, Buffer.Variable);
  };
  if (Step.Padding.IsCut)
    NoteGap(GapTy::NoRoomForGuards);
  else if (!Buffer.HasGuards && Step.Padding.Back)
    NoteGap(GapTy::NoGuardZones);
  else if (!Buffer.HasGuards && Buffer.Host && Construct.Tracker.Guards.isOn())
    Model.Findings.noteGap(GapTy::OwnRuntime, nullptr);
  if (Allocation.WantsMarks && !MayFill)
    NoteGap(GapTy::NotMarked);
  else if (Buffer.IsMarked && Buffer.Range.size() > limits::MarkedBytes)
    NoteGap(GapTy::TooLargeToMark);
}

void allocationFailed(ConstructTy &Construct, const OperationEventTy &Step) {
  static std::atomic<bool> HasSaidSo{false};
  const uint64_t Held = Construct.Tracker.Guards.getTotal();
  const std::optional<uint64_t> Capacity = drivers::getSmallestCapacity();
  if (Held && Capacity &&
      static_cast<uint64_t>(Step.Operation.Size) <= *Capacity &&
      !HasSaidSo.exchange(true))
    warn("the guard zones of other buffers hold " + describeSize(Held) +
         " of the device's memory; `omp-sync check --guards 0` makes none");
}

static void checkRelease(ConstructTy &Construct, const BufferTy &Buffer)
    FORCE_SYNC_REQUIRES(ModelLock) {
  // A kernel's construct gives back only the count that it took.
  if (Construct.Tracked.isKernel())
    return;
  AccessTy Access =
      Construct.makeAccess(Buffer.Range.flatten(), ActionTy::Release,
                           /*IsWrite=*/true, Buffer.Variable);
  const MapListTy &Maps = Construct.Event.Maps;
  const int Item = Maps.findItem(Buffer.Host.getPointer(), 0);
  Access.IsByCount = Item >= 0 && !(Maps.Types[Item] & MapListTy::Delete);
  Construct.Model.check(Access,
                        Construct.Model.findCountReturners(Access, &Buffer));
}

void releasing(ConstructTy &Construct, BufferTy &Buffer) {
  ReleaseTy Release{Buffer};
  {
    const GuardTy Guard(ModelLock);
    Construct.Model.tell(&DetectorTy::beforeRelease, Release);
  }
  Release.Damage =
      guards::inspect(Construct.Tracker.Devices, Buffer, Release.GuardLook);
  const GuardTy Guard(ModelLock);
  Construct.Model.tell(&DetectorTy::released, Release);
}

void released(ConstructTy &Construct, const BufferTy &Buffer) {
  checkRelease(Construct, Buffer);
  Construct.Model.Outstanding.forget(Buffer.Range.flatten());
  Construct.Model.CountReturners.erase(&Buffer);
}

void inspectRemaining(LockedModelTy &Model, const DeviceMemoryTy &Devices) {
  std::vector<std::pair<BufferRefTy, ReleaseTy>> Wanted;
  {
    const GuardTy Guard(ModelLock);
    Model.Buffers.forEach([&](const BufferRefTy &Buffer)
                              FORCE_SYNC_REQUIRES(ModelLock) {
                                ReleaseTy Look{*Buffer};
                                Model.tell(&DetectorTy::beforeLastLook, Look);
                                if (Look.GuardLook != guards::LookTy::None)
                                  Wanted.emplace_back(Buffer, Look);
                              });
  }
  for (auto &[Buffer, Look] : Wanted) {
    if (const BufferPinTy Pin(*Buffer); Pin)
      Look.Damage = guards::inspect(Devices, *Buffer, Look.GuardLook);
    const GuardTy Guard(ModelLock);
    Model.tell(&DetectorTy::lastLookTaken, Look);
  }
}

/// Visits the mappings of the construct's clauses, with the arrays that a
/// mapper or a member's section has attached to them.
static void forEachMapped(const MapListTy &Maps, const BufferTableTy &Buffers,
                          function_ref<void(BufferTy &)> Visit) {
  for (size_t I = 0; I < Maps.Count; ++I)
    Buffers.forEachMirrorOf(
        RangeTy::of(Maps.Pointers[I], std::max<int64_t>(Maps.Sizes[I], 1)),
        [&](BufferTy &Buffer) {
          Visit(Buffer);
          for (const auto &[_, Pointer] : Buffer.Pointers)
            if (const BufferRefTy &Attached = Buffers.find(Pointer))
              Visit(*Attached);
        });
}

void exitBegan(ConstructTy &Construct) {
  LockedModelTy &Model = Construct.Model;
  const TaskTy &Task = *Construct.Issuer.Task;
  const GuardTy Guard(ModelLock);
  forEachMapped(Construct.Event.Maps, Model.Buffers,
                [&](BufferTy &Buffer) FORCE_SYNC_REQUIRES(ModelLock) {
                  ClockTy &Returners = Model.CountReturners[&Buffer];
                  Returners.dropWhatIsOver();
                  Returners.add(Task.After);
                  if (Construct.Issuer.Occurrence)
                    Returners.add(Task.Stamp);
                });
}

void entryEnded(ConstructTy &Construct) {
  LockedModelTy &Model = Construct.Model;
  // The device is known only if the construct has done something there.
  const int Device = Construct.Event.Operation.Device;
  auto CameWithMapping = [](const AccessTy &Access) {
    return Access.Action == ActionTy::Upload && Access.IsByCount;
  };
  const GuardTy Guard(ModelLock);
  forEachMapped(
      Construct.Event.Maps, Model.Buffers,
      [&](BufferTy &Buffer) FORCE_SYNC_REQUIRES(ModelLock) {
        if ((Device < 0 || Buffer.Device == Device) &&
            !Construct.Tracked.hasMade(Buffer) &&
            !std::exchange(Buffer.get<CheckedBufferTy>().IsShared, true))
          Model.Outstanding.forget(Buffer.Range.flatten(), CameWithMapping);
      });
}

} // namespace mappings

} // namespace llvm::omp::target::force_sync
