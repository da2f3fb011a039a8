//===- Kernel.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes the kernel of one construct.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Kernel.h"
#include "Buffers/Drivers.h"

#include "Host/WatchTable.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

/// Tells apart the sets of places that the kernel could race with.
size_t KernelObserverTy::hashUnorderedPlaces() {
  const TaskTy &Task = *Construct.Issuer.Task;
  if (Model.Outstanding.followsAll(Task))
    return 0;
  size_t Hash = 0;
  for (const ReachTy &Reached : Launch.Reach) {
    SmallPtrSet<const void *, 8> Places;
    Model.Outstanding.forEachUnordered(
        Reached.Range.flatten(), &Task, [&](const AccessTy &Other) {
          if (Places.insert(Other.Place.Stack).second)
            Hash += hash_value(Other.Place.Stack);
        });
  }
  return Hash;
}

void KernelObserverTy::plan(const LaunchTy &Tracked) {
  Launch.Place = Construct.Place;
  Launch.Number = Construct.Tracked.Number;
  Launch.UnmappedPointers = Tracked.UnmappedPointers;
  Launch.IsUnified = Construct.Tracker.IsUnified;
  for (const ReachedTy &Reached : Tracked.Reach)
    Launch.Reach.emplace_back(Reached).HostEnd =
        Reached.Buffer->get<CheckedBufferTy>().HostEnd;
  if (Tracked.IsReachCut)
    Model.Findings.noteGap(GapTy::TooManyBuffers, Launch.Place.Site);
  if (Construct.Event.Maps.IsUnknown)
    Model.Findings.noteGap(GapTy::UnknownArguments, Launch.Place.Site);

  History = &Model.Sampler.getHistory(Launch.Place);
  Launch.IsSampled = Model.Sampler.countLaunch(*History, hashUnorderedPlaces());
  if (History->KnownWrites.size() < Launch.Reach.size())
    History->KnownWrites.resize(Launch.Reach.size());
  for (auto [Reached, KnownWrite] : zip(Launch.Reach, History->KnownWrites)) {
    Reached.KnownWrite = KnownWrite;
    if (!Launch.IsSampled)
      continue;
    Model.Sampler.countComparison(Reached.Range.size());
    Reached.MayCostAll = SamplerTy::mayCostAll(*History, Reached.Range.size(),
                                               Reached.Buffer->Range.size());
  }
  Model.tell(&DetectorTy::beforeKernel, Launch);
}

/// Only what the host's copy holds too can have come from the host.
static void findHostAddresses(ReachTy &Reached) {
  const ArrayRef<char> Bytes = Reached.Before.getBytes();
  SmallVector<uintptr_t> Words(Bytes.size() / sizeof(uintptr_t));
  if (Words.empty() ||
      !readSafely(RangeTy::at(Reached.Buffer->toHost(Reached.Compared.Begin),
                              Words.size_in_bytes()),
                  Words.data()))
    return;
  for (auto [Index, Word] : enumerate(Words))
    if (PlausibleAddresses.contains(Word) &&
        !std::memcmp(&Word, &Bytes[Index * sizeof(Word)], sizeof(Word)) &&
        isWritable(Word) &&
        drivers::classify(Word) == drivers::MemoryKindTy::Ordinary)
      Reached.HostAddresses.push_back(Word);
}

static void lookAtHostSide(ReachTy &Reached) {
  const BufferTy &Buffer = *Reached.Buffer;
  Reached.HasOwnerReturned = Reached.WantsOwner && Buffer.Owner.hasReturned();

  if (Reached.WantsHostAddresses && Reached.Compared)
    findHostAddresses(Reached);
}

void KernelObserverTy::lookBefore(ReachTy &Reached) {
  BufferTy &Buffer = *Reached.Buffer;
  if (!Reached.Compared)
    return;
  char *Room = Reached.Before.allocate(Reached.Compared.size(),
                                       Construct.Tracker.Host.Snapshots);
  if (!Room) {
    const GuardTy Guard(ModelLock);
    Model.Findings.noteGap(GapTy::TooLargeToCompare, Launch.Place.Site,
                           Reached.Variable);
  }
  if (const BufferPinTy Pin(Buffer);
      !Room || !Pin ||
      !Construct.Tracked.readAsUploaded(Buffer, Reached.Compared, Room))
    Reached.Compared = {};
}

void KernelObserverTy::notePrivateItem(int Item) {
  const MapListTy &Maps = Construct.Event.Maps;
  const RangeTy Host = RangeTy::of(Maps.Pointers[Item], Maps.Sizes[Item]);
  if (!Construct.isUsersMemory(Host, Item))
    return;
  AccessTy Upload =
      Construct.makeAccess(Host, ActionTy::Upload, /*IsWrite=*/false,
                           Construct.Tracked.getVariable(Item));
  Upload.IsOnHost = Upload.IsPrivate = true;
  const GuardTy Guard(ModelLock);
  Construct.note(std::move(Upload));
}

void KernelObserverTy::begin(const LaunchTy &Tracked) {
  for (const int Item : Tracked.PrivateItems)
    notePrivateItem(Item);
  // The nowait's end resumes these. A blocking kernel's task has done the same.
  if (WatcherTy &Watcher = Construct.Watcher; Tracked.MayReachHost &&
                                              Construct.Issuer.Occurrence &&
                                              Watcher.hasWatches()) {
    const GuardTy Guard(SystemLock);
    Watcher.suspendForTask(*Construct.Issuer.Task);
    Watcher.commit();
  }
  if (Launch.IsUnified || !Tracked.HostItems.empty())
    Unified.begin(Tracked.HostItems, Launch.IsSampled);

  bool HasLookedAtHost = false;
  for (ReachTy &Reached : Launch.Reach) {
    lookBefore(Reached);
    if (Reached.wantsHostLookedAt()) {
      lookAtHostSide(Reached);
      HasLookedAtHost = true;
    }
  }
  if (!HasLookedAtHost)
    return;
  const GuardTy Guard(ModelLock);
  for (const ReachTy &Reached : Launch.Reach)
    Reached.Buffer->IsHostGone |= Reached.HasOwnerReturned;
  Model.tell(&DetectorTy::kernelStarting, Launch);
}

void KernelObserverTy::lookAfter(ReachTy &Reached) const {
  const DeviceMemoryTy &Devices = Construct.Tracker.Devices;
  const BufferPinTy Pin(*Reached.Buffer);
  if (!Pin)
    return;
  const ArrayRef<char> Before = Reached.Before.getBytes();
  auto Inspect = [&](const char *After) {
    if (Before.size() <= limits::PointerSearchBytes &&
        std::memcmp(After, Before.data(), Before.size()) != 0)
      Reached.After.assign(After, After + Before.size());
  };
  if (Reached.Compared)
    Reached.Changes = Devices.compare(
        *Reached.Buffer, Reached.Compared.Begin, Before,
        Launch.IsSampled ? function_ref<void(const char *)>(Inspect) : nullptr);
  if (Reached.Changes)
    Reached.Changed =
        onDevice(Reached.Changes->findSpan(Reached.Range.flatten()));
  if (Reached.GuardLook != guards::LookTy::None)
    Reached.Damage =
        guards::inspect(Devices, *Reached.Buffer, Reached.GuardLook);
}

void KernelObserverTy::noteAccesses(ReachTy &Reached) {
  const bool IsWhollySeen = Launch.IsSampled && Reached.Changes;
  auto Note = [&](DeviceRangeTy Range, bool IsWrite,
                  ChangesTy Seen) FORCE_SYNC_REQUIRES(ModelLock) {
    AccessTy Access = Construct.makeAccess(Range.flatten(), ActionTy::Kernel,
                                           IsWrite, Reached.Variable);
    Access.IsRoundTrip = Reached.IsRoundTrip;
    // If another write came between, the changes may be another thread's.
    Access.IsSeen = Seen && Reached.WriteNumber == Reached.Buffer->NumWrites;
    Access.IsProbe = Seen && Reached.Compared.size() < Range.size();
    Access.Changes = std::move(Seen);
    Construct.note(std::move(Access));
  };
  if (Reached.Changed)
    Note(Reached.Range, /*IsWrite=*/true, std::move(Reached.Changes));
  // A kernel that works on one part of a buffer is taken to read only that.
  const bool MayWrite = !IsWhollySeen && Reached.KnownWrite;
  if (Reached.IsArgument || MayWrite)
    Note(IsWhollySeen && Reached.Changed ? Reached.Changed : Reached.Range,
         MayWrite, nullptr);
}

void KernelObserverTy::lookAtResults() {
  Unified.end(/*HasRun=*/true);
  for (ReachTy &Reached : Launch.Reach)
    lookAfter(Reached);
}

void KernelObserverTy::noteResults() {
  Model.tell(&DetectorTy::kernelEnded, Launch);
  for (auto [Reached, KnownWrite] : zip(Launch.Reach, History->KnownWrites)) {
    BufferTy &Buffer = *Reached.Buffer;

    if (Buffer.IsReleased)
      continue;
    // A pointer that this kernel has stored may lead later ones to more data.
    if (!Reached.After.empty())
      Construct.Tracker.Buffers.notePointers(
          Buffer, Buffer.toOffsets(Reached.Compared).Begin, Reached.After);
    const bool IsWhollySeen = Launch.IsSampled && Reached.Changes;
    if (Reached.Changed && Launch.IsSampled)
      KnownWrite = Reached.Changed.Begin - Reached.Range.Begin;
    if (Reached.Changed || (!IsWhollySeen && KnownWrite))
      Buffer.LastWrite = Launch.Place;

    if (Construct.canRace())
      noteAccesses(Reached);
  }
}

} // namespace llvm::omp::target::force_sync
