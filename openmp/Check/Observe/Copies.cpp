//===- Copies.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes the copies of one construct.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Copies.h"
#include "Buffers/Drivers.h"
#include "Host/Pages.h"
#include "Host/WatchTable.h"
#include "Host/Wrappers.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

/// Devices that cannot reach each other copy by way of the runtime's buffer.
void CopyObserverTy::joinHalvesOfPeerCopy(PendingTy &Copy) {
  if (Copy.Action != ActionTy::Upload ||
      Construct.Event.Kind != ConstructKindTy::Call || Copies.empty() ||
      !Copies.back().isDownload() || !(Copies.back().To == Copy.From))
    return;
  Copy.Action = ActionTy::PeerCopy;
  Copy.From = Copies.back().From;
  Copy.Variable = nullptr;
  abandon();
}

void CopyObserverTy::prepareHostEnd(PendingTy &Copy) {
  const RangeTy Host = Copy.getHostEnd();
  const MapListTy &Maps = Construct.Event.Maps;
  const int Item =
      Maps.findItem(Host.getPointer(), static_cast<int64_t>(Host.size()));
  Copy.Type = Item < 0 ? 0 : Maps.Types[Item];
  // Of the types that a download may have, this one is accused of the least. An
  // upload may be of the runtime's own buffer, as what is private is.
  if (Maps.IsUnknown)
    Copy.Type = Copy.isDownload() ? MapListTy::To | MapListTy::From
                                  : MapListTy::Private;
  bool MayConflict = Construct.Issuer.Occurrence, CanRace;
  {
    const GuardTy Guard(ModelLock);
    // Another thread may start a watch on these bytes during the copy.
    CanRace = Model.HasSeenNowait;
    MayConflict |= CanRace && Model.Outstanding.overlaps(Host);
  }
  // What is firstprivate is noted with its kernel.
  Copy.IsUsersMemory = CanRace && !(Copy.Type & MapListTy::Private) &&
                       (Maps.IsUnknown || Construct.isUsersMemory(Host, Item));

  // flang downloads a descriptor, and then its pointer again. By then the host
  // has the device's pointer for a moment, which is no change of the program's
  // data.
  Copy.IsUsersMemory &= none_of(Copies, [&](const PendingTy &Earlier) {
    return Copy.isDownload() && Earlier.isDownload() &&
           Earlier.To.contains(Host);
  });
  WatcherTy &Watcher = Construct.Services.Watcher;
  if (Copy.isDownload() ? CanRace : Watches.overlaps(Host)) {
    const GuardTy Guard(SystemLock);
    if (Copy.isDownload())
      Watcher.suspendForDownload(Host, this);
    else
      Watcher.inspectAllIn(Host);
    HasSuspendedWatches = true;
  }
  if (!Copy.isDownload() && CanRace)
    Open.add(Host, /*IsWritten=*/false);
  if (!Copy.isDownload() || !MayConflict)
    return;
  char *Room = Copy.Before.allocate(Host.size(), Construct.Services.Snapshots);
  if (!Room) {
    const GuardTy Guard(ModelLock);
    Model.Findings.noteGap(GapTy::TooLargeToCompare, Copy.Place.Site,
                           Copy.Variable);
  } else if (!readSafely(Host, Room)) {
    Copy.Before = {};
  }
}

void CopyObserverTy::begin(const OperationEventTy &Step) {
  const OperationTy &Operation = Step.Operation;
  PendingTy Copy;
  Copy.Action =
      Operation.Kind == OperationKindTy::CopyFromDevice ? ActionTy::Download
      : Operation.Kind == OperationKindTy::CopyToDevice ? ActionTy::Upload
                                                        : ActionTy::PeerCopy;
  Copy.From = RangeTy::of(Step.From, Operation.Size);
  Copy.To = RangeTy::of(Step.To, Operation.Size);
  Copy.Place = Construct.Place;
  Copy.Variable = Operation.Variable;
  joinHalvesOfPeerCopy(Copy);
  if (Copy.Action != ActionTy::PeerCopy)
    prepareHostEnd(Copy);

  // A small upload may hold pointers that lead a kernel on to other buffers.
  char Bytes[limits::PointerSearchBytes];
  const bool IsUpload = Copy.Action == ActionTy::Upload;
  const bool HasBytes = IsUpload && Copy.From.size() >= sizeof(void *) &&
                        Copy.From.size() <= sizeof(Bytes) &&
                        readSafely(Copy.From, Bytes);

  const GuardTy Guard(ModelLock);
  Copy.Source = Model.Buffers.find(Copy.From.Begin);
  Copy.Target = Model.Buffers.find(Copy.To.Begin);
  Copy.Bytes = ArrayRef(Bytes, HasBytes ? Copy.From.size() : 0);
  Model.tell(&DetectorTy::beforeCopy, Copy);
  Copy.Bytes = {};
  if (BufferTy *Target = Copy.Target.get()) {
    Target->beginWrite();
    Copy.IsWriting = true;
    const bool IsWhole = IsUpload && Copy.To.contains(Target->Range);
    if (IsWhole || Target->Pointees.size() > limits::PointersInABuffer)
      Target->Pointees.clear();
    if (HasBytes)
      Model.Buffers.findPointers({Bytes, Copy.From.size()}, Target->Pointees);
    Target->IsPoisoned &= !IsWhole;
  }
  Copies.push_back(std::move(Copy));
}

void CopyObserverTy::abandon() {
  const PendingTy Copy = Copies.pop_back_val();
  const GuardTy Guard(ModelLock);
  if (Copy.IsWriting)
    Copy.Target->endWrite();
}

bool CopyObserverTy::readAsUploaded(const BufferTy &Buffer, RangeTy Range,
                                    char *To) const {
  auto Queued = make_filter_range(Copies, [&](const PendingTy &Copy) {
    return Construct.HasQueuedStep && Copy.Action == ActionTy::Upload &&
           Copy.To & Range;
  });
  const bool IsCovered = any_of(
      Queued, [&](const PendingTy &Copy) { return Copy.To.contains(Range); });
  if (!IsCovered && !Construct.Services.Devices.read(Buffer, Range, To))
    return false;
  return all_of(Queued, [&](const PendingTy &Copy) {
    const RangeTy Part = Copy.To & Range;
    return readSafely(
        RangeTy::at(Copy.From.Begin + (Part.Begin - Copy.To.Begin),
                    Part.size()),
        To + (Part.Begin - Range.Begin));
  });
}

void CopyObserverTy::lookAtHost(PendingTy &Copy) const {
  const BufferTy *Buffer = Copy.getBuffer();
  const RangeTy Host = Copy.getHostEnd();
  constexpr size_t WordSize = sizeof(Copy.LastWord);
  // A download that has failed later may have been given any address.
  if (Copy.isDownload() && Host.size() >= WordSize &&
      !Construct.Event.HasFailed) {
    std::memcpy(Copy.FirstWord, Host.getPointer(), WordSize);
    std::memcpy(Copy.LastWord, Host.getPointer() + Host.size() - WordSize,
                WordSize);
  }
  if (!Buffer || !(Buffer->Host & Host))
    return;
  const bool IsResident = !Construct.isKernel() || !Construct.isFresh(Buffer);
  if (IsResident && Buffer->Host.size() <= limits::LeadBytes &&
      !Buffer->IsPastHostObject)
    Copy.HostHash = FingerprintTy::take(Buffer->Host, Host);
}

void CopyObserverTy::updateBuffers(PendingTy &Copy) {
  if (std::exchange(Copy.IsWriting, false))
    Copy.Target->endWrite();
  Model.tell(&DetectorTy::copied, Copy);
  if (Copy.Target)
    Copy.Target->LastWrite = {Copy.Place.Site, Copy.Place.Stack};
  if (Copy.Source)
    Copy.Source->HasUnreadResult = false;
  if (BufferTy *Buffer = Copy.getBuffer();
      Buffer && Buffer->Host & Copy.getHostEnd()) {
    Buffer->LastCopy = Copy.Place;
    Buffer->HostHash.update(Copy.HostHash);
  }
}

/// A mapping has ended in this download. Had a kernel that maps the data to and
/// from still been running, the mapping would have lived on, and that kernel
/// would have done the download. Returns \p Write as such a kernel's.
std::optional<AccessTy>
CopyObserverTy::findLaterDownload(const AccessTy &Read, AccessTy Write) const {
  const AccessTy *Kernel = nullptr;
  Model.Outstanding.forEachUnordered(
      Read.Range, Read.Task.get(), [&](const AccessTy &Other) {
        if (Other.IsRoundTrip && Other.IsSeen && Other.findChanged(Read.Range))
          Kernel = &Other;
      });
  if (!Kernel)
    return std::nullopt;
  Write.Task = Kernel->Task;
  Write.Place = Kernel->Place;
  Write.Occurrence = Kernel->Occurrence;
  Write.IsByCount = false;
  Write.IsRoundTrip = true;
  return Write;
}

void CopyObserverTy::noteAccesses(PendingTy &Copy) {
  const bool IsOfKernel = Construct.isKernel();
  const bool IsAlways = Copy.Type & MapListTy::Always;
  const BufferTy *Source = Copy.Source.get(), *Target = Copy.Target.get();
  auto MakeAccess = [&](RangeTy Range, RangeTy Other, bool IsWrite) {
    AccessTy Access =
        Construct.makeAccess(Range, Copy.Action, IsWrite, Copy.Variable);
    Access.Place = Copy.Place;
    Access.IsOnHost =
        Copy.Action == (IsWrite ? ActionTy::Download : ActionTy::Upload);
    Access.Counterpart = Other.Begin;
    Access.BufferNumber = Copy.getBuffer() ? Copy.getBuffer()->Number : 0;
    Access.IsRoundTrip = IsOfKernel && MapListTy::isBothWays(Copy.Type);
    Access.IsByCount =
        Construct.Event.Kind == ConstructKindTy::ExitData && !IsAlways;
    return Access;
  };
  AccessTy Read = MakeAccess(Copy.From, Copy.To, /*IsWrite=*/false);
  AccessTy Write = MakeAccess(Copy.To, Copy.From, /*IsWrite=*/true);
  Write.IsSeen = Copy.Before || !Copy.isDownload() || !Write.IsRoundTrip;
  const ClockTy *Returners = Model.findCountReturners(Read, Source);
  if (Copy.IsUsersMemory)
    HostEnds.push_back(
        {Copy.isDownload() ? Write : Read, std::move(Copy.Before),
         Write.IsByCount ? findLaterDownload(Read, Write) : std::nullopt,
         Returners ? *Returners : ClockTy()});
  // The mapping's count keeps right what a kernel's construct copies as it
  // makes or ends a mapping.
  if (!Read.IsOnHost && !(Source && Source->IsReleased) &&
      !(IsOfKernel && !IsAlways))
    Construct.note(std::move(Read), Returners);
  Write.IsByCount = Target && Construct.isFresh(Target);
  if (!Write.IsOnHost && !(Target && Target->IsReleased) &&
      !(Write.IsByCount && (IsOfKernel || Target->IsShared)))
    Construct.note(std::move(Write));
}

void CopyObserverTy::settle(bool Downloads) {
  for (PendingTy &Copy : Copies) {
    if (Copy.isDownload() != Downloads)
      continue;
    // A global's copy may have been found only since the copy began.
    if (Copy.Action == ActionTy::PeerCopy || !Copy.getBuffer()) {
      const GuardTy Guard(ModelLock);
      if (!Copy.Source)
        Copy.Source = Model.Buffers.find(Copy.From.Begin);
      if (!Copy.Target)
        Copy.Target = Model.Buffers.find(Copy.To.Begin);
    }
    lookAtHost(Copy);
    const GuardTy Guard(ModelLock);
    updateBuffers(Copy);
    if (Construct.canRace())
      noteAccesses(Copy);
  }
  erase_if(Copies, [&](const PendingTy &Copy) {
    return Copy.isDownload() == Downloads;
  });
}

/// The host's ends wait until now, since the runtime puts the host's own
/// pointers back into a struct some time after its download.
void CopyObserverTy::finish() {
  FORCE_SYNC_ASSERT(Copies.empty(), "no copy outlives its construct");
  for (HostEndTy &End : HostEnds) {
    const RangeTy Range = End.Access.Range;
    if (End.Before)
      End.Access.Changes = makeIntrusiveRefCnt<ChangeMapTy>(
          Range.Begin, End.Before.getBytes(), Range.getPointer());
    End.Before = {};
    const GuardTy Guard(ModelLock);
    Construct.note(AccessTy(End.Access), &End.CountReturners);
    if (End.LaterDownload) {
      End.LaterDownload->Changes = End.Access.Changes;
      Construct.ToWatch.push_back({*End.LaterDownload, {}});
      Model.keep(std::move(*End.LaterDownload));
    }
  }
  if (!HasSuspendedWatches && Construct.ToWatch.empty())
    return;
  Open.end();
  wrapCalls();
  for (HostCopyTy &Copy : Construct.ToWatch)
    if (const RangeTy Pages = pages::roundIn(Copy.Access.Range))
      Copy.IsKnownToDriver =
          drivers::classify(Pages.Begin) != drivers::MemoryKindTy::Ordinary;
  WatcherTy &Watcher = Construct.Services.Watcher;
  const GuardTy Guard(SystemLock);
  Watcher.resume(this);
  for (HostCopyTy &Copy : Construct.ToWatch)
    Watcher.start(std::move(Copy), Construct.Issuer.Occurrence
                                       ? Construct.Issuer.NumSteps
                                       : limits::StepsAfterARepeat);
  Watcher.commit();
}

} // namespace llvm::omp::target::force_sync
