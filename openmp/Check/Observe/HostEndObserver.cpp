//===- HostEndObserver.cpp ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells the watches on the host's ends of the mappings what one construct does.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/HostEndObserver.h"
#include "Host/Wrappers.h"

namespace llvm::omp::target::force_sync {

/// A place is looked at so often, whatever that costs.
static constexpr uint64_t FirstTimes = 2;

void HostEndObserverTy::touch(HostEndTy &End) {
  if (Touched.empty() || Touched.back().get() != &End)
    Touched.push_back(End.share());
}

bool HostEndObserverTy::isAffordable(double Part) {
  constexpr double FreeSeconds = 0.02, Share = 0.02;
  if (!Occurrence)
    Occurrence = ++Ends.Occurrences[Construct.Place.Stack];
  return Occurrence <= FirstTimes ||
         Ends.Shared.Seconds <
             Part * (FreeSeconds + Share * Ends.Shared.getElapsed());
}

void HostEndObserverTy::charge(double Start) {
  if (Occurrence > FirstTimes)
    Ends.Shared.Seconds += Ends.Shared.getElapsed() - Start;
}

void HostEndObserverTy::noteUnwatched() {
  if (const GuardTy Guard(ModelLock); !std::exchange(IsUnwatched, true))
    Ends.Shared.Model.Findings.noteUnwatchedConstruct();
}

void HostEndObserverTy::bufferReady(BufferTy &Buffer) {
  // The host does not run while a kernel's own mappings last.
  if (Construct.isKernel())
    return;
  if (const HostEndRefTy End = Ends.add(Buffer, Buffer.Host, Construct.Stack))
    touch(*End);
}

void HostEndObserverTy::copyStarting(const CopyTy &Copy) {
  SmallVector<HostEndRefTy, 2> Suspects;
  {
    const GuardTy Guard(SystemLock);
    for (const HostEndRefTy &End : Ends.findAllIn(Copy.Host)) {
      ++End->NumCopies;
      Copied.push_back(End);
      End->open(Copy.Host);
      if (Copy.isDownload() && Copy.isWithinMapping() &&
          !Construct.isKernel() && End->Buffer == Copy.Source.get() &&
          isAffordable())
        End->beginDownload(Copy.Host, Construct.Place);
      if (!Copy.isDownload() && End->hasStaleBytes() && isAffordable())
        Suspects.push_back(End);
    }
  }
  if (Suspects.empty())
    return;
  const double Start = Ends.Shared.getElapsed();
  for (const HostEndRefTy &End : Suspects) {
    if (!End->IsReleased && !End->Buffer->IsOnHostDevice &&
        !Construct.Tracker.Devices.mayCopyWhileMapping())
      continue;
    const PlaceTy Kernel = End->reportIfStale(StaleUseTy::Uploaded, Copy.Host);
    if (!Kernel.Site || !End->IsReleased || Occurrence > FirstTimes ||
        !Copy.isWithinMapping())
      continue;
    LostResultsTy Lost = End->findLost(Copy.Host, Kernel);

    const GuardTy Guard(SystemLock);
    Copy.Target->get<LostResultsTy>() = std::move(Lost);
    Ends.HasLostResults = true;
  }
  const GuardTy Guard(SystemLock);
  charge(Start);
}

void HostEndObserverTy::copyEnded(const CopyTy &Copy) {
  if (Copy.isDownload())
    erase_if(OwnResults, [&](const auto &Result) {
      return Result.first == Copy.Source.get() &&
             Copy.Host.contains(Result.second);
    });
  const GuardTy Guard(SystemLock);
  for (const HostEndRefTy &End : Ends.findAllIn(Copy.Host)) {
    // The runtime puts the host's pointers back into what it has downloaded.
    if (End->Buffer == Copy.getBuffer() && !Copy.IsAttachment &&
        (Copy.isWithinMapping() || !Construct.isCall()))
      End->noteCopy(Copy.Host);
    else if (Copy.isDownload())
      End->noteWrite(Copy.Host, nullptr, /*IsExact=*/false);
    touch(*End);
  }
  // Other data than its own end's is newer than that, or at least as good.
  if (Copy.Target && !Copy.IsAttachment && !Copy.isWithinMapping())
    for (const HostEndRefTy &End : Ends.findAllIn(Copy.Target->toHost(Copy.To)))
      if (End->Buffer == Copy.Target.get()) {
        End->noteCopy(Copy.Target->toHost(Copy.To));
        touch(*End);
      }
}

/// A mapping can outlive its host memory, and be found by a clause for other
/// data at the same address. All that differs there is then the host's to
/// upload.
void HostEndObserverTy::adoptLeftOvers() {
  const MapListTy &Maps = Construct.Event.Maps;
  for (size_t I = 0; I < Maps.Count; ++I) {
    if (!(Maps.Types[I] & MapListTy::To) ||
        (Maps.Types[I] &
         (MapListTy::Literal | MapListTy::Private | MapListTy::Always)))
      continue;
    const RangeTy Named = RangeTy::of(Maps.Pointers[I], Maps.Sizes[I]);
    SmallVector<HostEndRefTy, 2> Found;
    {
      const GuardTy Guard(SystemLock);
      Found = Ends.findAllIn(Named);
      erase_if(Found, [](const HostEndRefTy &End) {
        return End->IsReleased || !End->isFreed();
      });
      for (const HostEndRefTy &End : Found)
        Ends.remove(End);
    }
    for (const HostEndRefTy &Old : Found) {
      BufferTy &Buffer = *Old->Buffer;
      const RangeTy Part = Named & Buffer.Host;
      SnapshotTy OfDevice;
      char *Room =
          OfDevice.allocate(Part.size(), Construct.Tracker.Host.Snapshots);
      const HostEndRefTy End =
          Room && Construct.readAsUploaded(Buffer, Buffer.toDevice(Part), Room)
              ? Ends.add(Buffer, Part, Construct.Stack)
              : nullptr;
      if (!End)
        continue;
      const GuardTy Guard(SystemLock);
      End->compareWith(Room);
      touch(*End);
    }
  }
}

LLVM_ATTRIBUTE_NOINLINE void
HostEndObserverTy::prepareForKernel(KernelLaunchTy &Launch) {
  if (Launch.IsSampled) {
    adoptLeftOvers();
    const GuardTy Guard(ModelLock);
    for (ReachTy &Reached : Launch.Reach)
      Reached.HostEnd = Reached.Buffer->get<CheckedBufferTy>().HostEnd;
  }
  if (Ends.HasLostResults) {
    const GuardTy Guard(SystemLock);
    const GuardTy Inner(ModelLock);
    for (const ReachTy &Reached : Launch.Reach)
      if (Reached.Buffer->get<LostResultsTy>().Host)
        Ends.Shared.Model.Findings.askForReplay(Launch.Place.Site);
  }
  // Some GPUs can use the host's memory, but not if it is closed.
  const MapListTy &Maps = Construct.Event.Maps;
  for (size_t I = 0; I < Maps.Count && Construct.Launch.MayReachHost; ++I)
    if (const RangeTy Start = RangeTy::of(Maps.Pointers[I], 1);
        Watches.overlaps(Start)) {
      const GuardTy Guard(SystemLock);
      for (const HostEndRefTy &End : Ends.findAllIn(Start))
        if (End->IsReleased || Maps.Types[I] & MapListTy::Literal)
          End->open(End->Host);
    }
}

LLVM_ATTRIBUTE_NOINLINE void HostEndObserverTy::look(HostEndTy &End,
                                                     const ReachTy &Reached) {
  const GuardTy Guard(SystemLock);
  // The upload's end is told of only after the kernel's start.
  if (Reached.IsUploading)
    for (const CopyTy &Copy : Construct.Copies)
      if (Copy.Target.get() == End.Buffer && !Copy.IsAttachment)
        End.noteCopy(Copy.Host);
  End.beginKernel(Construct.Place);
}

LLVM_ATTRIBUTE_NOINLINE void
HostEndObserverTy::noteResults(const KernelLaunchTy &Launch,
                               const ReachTy &Reached) {
  const BufferTy &Buffer = *Reached.Buffer;
  // A buffer that was too large to compare may have changed anywhere.
  const DeviceRangeTy Changed = !Launch.IsSampled ? DeviceRangeTy()
                                : Reached.Changes ? Reached.Changed
                                                  : Reached.Range;
  const RangeTy Written = Buffer.toHost(Changed) & Buffer.Host;
  if (Ends.HasLostResults) {
    const GuardTy Guard(SystemLock);
    Buffer.get<LostResultsTy>() = {};
  }
  if (!Reached.HostEnd) {
    if (Written && Reached.IsFresh)
      OwnResults.emplace_back(&Buffer, Written);
    return;
  }
  const GuardTy Guard(SystemLock);
  if (Reached.HostEnd->endKernel(Construct.Place, Written,
                                 Written || Reached.KnownWrite,
                                 Reached.Changes))
    touch(*Reached.HostEnd);
}

void HostEndObserverTy::releasing(BufferTy &Buffer) {
  HostEndRefTy End;
  bool IsWanted;
  {
    const GuardTy Guard(ModelLock);
    if (HostEndTy *Known = Buffer.get<CheckedBufferTy>().HostEnd)
      End = Known->share();
    IsWanted =
        !Buffer.IsHostGone && !Buffer.get<CheckedBufferTy>().IsPastHostObject;
  }
  const auto *Own = find_if(
      OwnResults, [&](const auto &Result) { return Result.first == &Buffer; });
  if (!End && Own == OwnResults.end())
    return;
  {
    const GuardTy Guard(SystemLock);
    if (End && IsWanted)
      End->lookLast();
    IsWanted &= !End || End->hasStaleBytes();
    if (IsWanted && !isAffordable()) {
      noteUnwatched();
      IsWanted = false;
    }
  }
  IsWanted &=
      Buffer.IsOnHostDevice || Construct.Tracker.Devices.mayCopyWhileMapping();
  const double Start = Ends.Shared.getElapsed();
  if (!End && IsWanted) {
    End = Ends.add(Buffer, Buffer.Host, Construct.Stack);
    if (const GuardTy Guard(SystemLock); End)
      End->endKernel(Construct.Place, Own->second, /*HasWritten=*/true);
  }
  if (!End)
    return;
  if (IsWanted)
    End->keepResults();

  const GuardTy Guard(SystemLock);
  charge(Start);
  if (!IsWanted || !End->hasStaleBytes())
    return Ends.remove(End);
  for (const HostEndRefTy &Older : Ends.findAllIn(End->Host))
    if (Older != End && Older->IsReleased && End->Host.contains(Older->Host))
      Ends.remove(Older);
  Ends.unlist(End);
  Ends.Released.push_back(End);
  touch(*End);
  if (Ends.Released.size() > limits::ReleasedMappings) {
    const HostEndRefTy Oldest = Ends.Released.front();
    Oldest->giveUp();
    Ends.remove(Oldest);
  }
}

LLVM_ATTRIBUTE_NOINLINE void HostEndObserverTy::finish() {
  if (Construct.Event.Kind == ConstructKindTy::EnterData)
    adoptLeftOvers();
  bool IsAffordable;
  {
    const GuardTy Guard(SystemLock);
    append_range(Touched, std::exchange(Ends.Fresh, {}));
    if (Touched.empty() && Copied.empty() && Ends.Shared.Watched.empty())
      return;
    IsAffordable = isAffordable();
  }
  if (IsAffordable && !Touched.empty()) {
    wrapCalls();
    Construct.Tracker.Host.startServer();
  }
  const GuardTy Guard(SystemLock);
  const double Start = Ends.Shared.getElapsed();
  for (const HostEndRefTy &End : Copied)
    --End->NumCopies;
  append_range(Touched, Copied);
  sort(Touched);
  Touched.erase(std::unique(Touched.begin(), Touched.end()), Touched.end());
  for (const HostEndRefTy &End : Touched)
    if (End->IsReleased && !End->hasStaleBytes())
      Ends.remove(End);
    else
      End->refresh(IsAffordable);
  if (!IsAffordable && any_of(Touched, std::mem_fn(&HostEndTy::hasStaleBytes)))
    noteUnwatched();
  // Steps are dear, and must leave time for the pages and the watchpoints.
  constexpr double PartForSteps = 0.4;
  const bool IsRoutine = Construct.isKernel() && !IsDue && Touched.empty();
  Ends.follow(Occurrence, !IsRoutine && isAffordable(PartForSteps));
  Construct.Tracker.Host.commit();
  if (IsAffordable)
    charge(Start);
}

} // namespace llvm::omp::target::force_sync
