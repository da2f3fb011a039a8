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
#include "Check/Observe/Reach.h"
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
        Reached.Range, &Task, [&](const AccessTy &Other) {
          if (Places.insert(Other.Place.Stack).second)
            Hash += hash_value(Other.Place.Stack);
        });
  }
  return Hash;
}

void KernelObserverTy::plan(const CopyObserverTy &Copies) {
  History = &Model.Sampler.getHistory(Launch.Place);
  Launch.IsSampled = Model.Sampler.countLaunch(*History, hashUnorderedPlaces());
  if (History->KnownWrites.size() < Launch.Reach.size())
    History->KnownWrites.resize(Launch.Reach.size());
  for (auto [Reached, KnownWrite] : zip(Launch.Reach, History->KnownWrites)) {
    BufferTy &Buffer = *Reached.Buffer;
    const unsigned NumOwnWrites = Copies.countWritesOf(Buffer);
    Reached.KnownWrite = KnownWrite;
    Reached.IsFresh = Construct.isFresh(&Buffer);
    Reached.IsUploading = NumOwnWrites != 0;
    const bool IsAlone = Buffer.NumWriters <= NumOwnWrites;
    const uint64_t Number = Buffer.beginWrite();
    Reached.WriteNumber = IsAlone ? Number : 0;
    Buffer.HasConcurrentKernels =
        !IsAlone &&
        (Buffer.HasConcurrentKernels || Buffer.LastBegun != Launch.Place.Site);
    Buffer.LastBegun = Launch.Place.Site;
    if (Launch.IsSampled)
      Model.Sampler.countComparison(Reached.Range.size());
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
  if (Reached.WantsHostHash && !Reached.HasOwnerReturned)
    Reached.HostHash =
        FingerprintTy::take(Buffer.Host, Buffer.Host,
                            Buffer.IsGlobal && !Watches.overlaps(Buffer.Host));
  // The device may have come by the same bytes, as by a constructor of its own.
  if (Reached.HostHash && Reached.Compared == Buffer.Range &&
      !Reached.HostHash.differsFrom(FingerprintTy::take(
          RangeTy::of(Reached.Before.getBytes().data(), Buffer.Range.size()),
          RangeTy::everything(), /*IsSurelyThere=*/true)))
    Reached.HostHash = {};
  if (Reached.WantsHostAddresses && Reached.Compared)
    findHostAddresses(Reached);
}

void KernelObserverTy::lookBefore(ReachTy &Reached,
                                  const CopyObserverTy &Copies) {
  BufferTy &Buffer = *Reached.Buffer;
  if (!Reached.Compared)
    return;
  char *Room = Reached.Before.allocate(Reached.Compared.size(),
                                       Construct.Services.Snapshots);
  if (!Room) {
    const GuardTy Guard(ModelLock);
    Model.Findings.noteGap(GapTy::TooLargeToCompare, Launch.Place.Site,
                           Reached.Variable);
  }
  if (const BufferPinTy Pin(Buffer);
      !Room || !Pin || !Copies.readAsUploaded(Buffer, Reached.Compared, Room))
    Reached.Compared = {};
}

void KernelObserverTy::begin(int Device, const CopyObserverTy &Copies) {
  FORCE_SYNC_ASSERT(!History, "a construct has one kernel at a time");
  Construct.Place.Kernel = Construct.Event.Operation.Kernel;
  Launch.Place = Construct.Place;
  findReach(Construct, Device, Launch,
            [&]() FORCE_SYNC_REQUIRES(ModelLock) { plan(Copies); });
  // The nowait's end resumes these. A blocking kernel's task has done the same.
  if (WatcherTy &Watcher = Construct.Services.Watcher;
      Launch.MayReachHost && Construct.Issuer.Occurrence &&
      Watcher.hasWatches()) {
    const GuardTy Guard(SystemLock);
    Watcher.suspendForTask(*Construct.Issuer.Task);
    Watcher.commit();
  }
  Unified.begin(Launch);

  bool HasLookedAtHost = false;
  for (ReachTy &Reached : Launch.Reach) {
    lookBefore(Reached, Copies);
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

void KernelObserverTy::abandon() {
  Unified.end(/*HasRun=*/false);
  const GuardTy Guard(ModelLock);
  for (const ReachTy &Reached : Launch.Reach)
    Reached.Buffer->endWrite();
  Launch.Reach.clear();
  History = nullptr;
}

void KernelObserverTy::lookAfter(ReachTy &Reached) const {
  const DeviceMemoryTy &Devices = Construct.Services.Devices;
  const BufferPinTy Pin(*Reached.Buffer);
  if (!Pin)
    return;
  const ArrayRef<char> Before = Reached.Before.getBytes();
  auto Inspect = [&](const char *After) {
    if (!std::memcmp(After, Before.data(), Before.size()))
      return;
    Reached.Marks = findMarks(Reached.Compared, After, Before.data());
    if (Before.size() <= limits::PointerSearchBytes)
      Reached.After.assign(After, After + Before.size());
  };
  if (Reached.Compared)
    Reached.Changes = Devices.compare(
        *Reached.Buffer, Reached.Compared.Begin, Before,
        Launch.IsSampled ? function_ref<void(const char *)>(Inspect) : nullptr);
  if (Reached.Changes)
    Reached.Changed = Reached.Changes->findSpan(Reached.Range);
  Reached.Damage = guards::inspect(Devices, *Reached.Buffer, Reached.GuardLook);
}

void KernelObserverTy::noteAccesses(ReachTy &Reached) {
  const bool IsWhollySeen = Launch.IsSampled && Reached.Changes;
  auto Note = [&](RangeTy Range, bool IsWrite,
                  ChangesTy Seen) FORCE_SYNC_REQUIRES(ModelLock) {
    AccessTy Access = Construct.makeAccess(Range, ActionTy::Kernel, IsWrite,
                                           Reached.Variable);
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

void KernelObserverTy::settle() {
  Unified.end(/*HasRun=*/true);
  for (ReachTy &Reached : Launch.Reach)
    lookAfter(Reached);
  // A mark that an earlier kernel has left may only have been passed on.
  if (Launch.IsSampled && any_of(Launch.Reach, [](const ReachTy &Reached) {
        return !Reached.Marks.empty();
      }))
    for (const ReachTy &Reached : Launch.Reach)
      if (Reached.Compared)
        append_range(Launch.EarlierMarks,
                     findMarks(Reached.Compared,
                               Reached.Before.getBytes().data(), nullptr));
  const GuardTy Guard(ModelLock);
  Model.tell(&DetectorTy::kernelEnded, Launch);
  for (auto [Reached, KnownWrite] : zip(Launch.Reach, History->KnownWrites)) {
    BufferTy &Buffer = *Reached.Buffer;
    Buffer.endWrite();
    if (Buffer.IsReleased)
      continue;
    const bool IsWhollySeen = Launch.IsSampled && Reached.Changes;
    if (Reached.Changed && Launch.IsSampled)
      KnownWrite = Reached.Changed.Begin - Reached.Range.Begin;
    if (Reached.Changed || (!IsWhollySeen && KnownWrite))
      Buffer.LastWrite = Launch.Place;
    Buffer.LastKernel = Launch.Place;
    Buffer.HasUnreadResult = static_cast<bool>(Reached.Changed);
    if (Construct.canRace())
      noteAccesses(Reached);
  }
  Launch.Reach.clear();
  History = nullptr;
}

} // namespace llvm::omp::target::force_sync
