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

void CopyObserverTy::begin(const CopyTy &Copy) {
  PendingTy &Own = Pending.emplace_back();
  const RangeTy Host = Copy.Host;
  if (!Host)
    return;
  const MapListTy &Maps = Construct.Event.Maps;
  const int Item =
      Maps.findItem(Host.getPointer(), static_cast<int64_t>(Host.size()));
  Own.Type = Item < 0 ? 0 : Maps.Types[Item];
  // Of the types that a download may have, this one is accused of the least. An
  // upload may be of the runtime's own buffer, as what is private is.
  if (Maps.IsUnknown)
    Own.Type = Copy.isDownload() ? MapListTy::To | MapListTy::From
                                 : MapListTy::Private;
  bool MayConflict = Construct.Issuer.Occurrence, CanRace;
  {
    const GuardTy Guard(ModelLock);
    // Another thread may start a watch on these bytes during the copy.
    CanRace = Model.HasSeenNowait;
    MayConflict |= CanRace && Model.Outstanding.overlaps(Host);
  }
  // What is firstprivate is noted with its kernel.
  Own.IsUsersMemory = CanRace && !(Own.Type & MapListTy::Private) &&
                      (Maps.IsUnknown || Construct.isUsersMemory(Host, Item));

  // flang downloads a descriptor, and then its pointer again. By then the host
  // has the device's pointer for a moment, which is no change of the program's
  // data.
  Own.IsUsersMemory &= none_of(ArrayRef(Construct.Tracked.Copies).drop_back(),
                               [&](const CopyTy &Earlier) {
                                 return Copy.isDownload() &&
                                        Earlier.isDownload() &&
                                        Earlier.Stage == CopyTy::Begun &&
                                        Earlier.Host.contains(Host);
                               });
  WatcherTy &Watcher = Construct.Watcher;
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
  char *Room =
      Own.Before.allocate(Host.size(), Construct.Tracker.Host.Snapshots);
  if (!Room) {
    const GuardTy Guard(ModelLock);
    Model.Findings.noteGap(GapTy::TooLargeToCompare, Copy.Place.Site,
                           Copy.Variable);
  } else if (!readSafely(Host, Room)) {
    Own.Before = {};
  }
}

void CopyObserverTy::plan(const CopyTy &Copy, ArrayRef<char> Bytes) {
  Model.tell(&DetectorTy::beforeCopy, Copy, Bytes);
  if (Copy.Target && Copy.Kind == CopyTy::Upload &&
      Copy.To.contains(Copy.Target->Range))
    Copy.Target->IsMarked = false;
}

void CopyObserverTy::end(const CopyTy &Copy) {
  const RangeTy Host = Copy.Host;
  ArrivalTy Arrival;
  constexpr size_t WordSize = sizeof(Arrival.LastWord);
  // A download that has failed later may have been given any address.
  if (Copy.isDownload() && Host.size() >= WordSize &&
      !Construct.Event.HasFailed) {
    std::memcpy(Arrival.FirstWord, Host.getPointer(), WordSize);
    std::memcpy(Arrival.LastWord, Host.getPointer() + Host.size() - WordSize,
                WordSize);
  }
  const GuardTy Guard(ModelLock);
  Model.tell(&DetectorTy::copied, Copy, Arrival);

  if (Construct.canRace())
    noteAccesses(Copy, Pending[Copy.Index]);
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

void CopyObserverTy::noteAccesses(const CopyTy &Copy, PendingTy &Own) {
  const ActionTy Action = Copy.isDownload() ? ActionTy::Download
                          : Copy.Host       ? ActionTy::Upload
                                            : ActionTy::PeerCopy;
  const RangeTy From = Copy.From ? Copy.From.flatten() : Copy.Host,
                To = Copy.To ? Copy.To.flatten() : Copy.Host;
  const bool IsOfKernel = Construct.Tracked.isKernel();
  const bool IsAlways = Own.Type & MapListTy::Always;
  const BufferTy *Source = Copy.Source.get(), *Target = Copy.Target.get();
  auto MakeAccess = [&](RangeTy Range, RangeTy Other, bool IsWrite) {
    AccessTy Access =
        Construct.makeAccess(Range, Action, IsWrite, Copy.Variable);
    Access.Place = Copy.Place;
    Access.IsOnHost =
        Action == (IsWrite ? ActionTy::Download : ActionTy::Upload);
    Access.Counterpart = Other.Begin;
    Access.BufferNumber = Copy.getBuffer() ? Copy.getBuffer()->Number : 0;
    Access.IsRoundTrip = IsOfKernel && MapListTy::isBothWays(Own.Type);
    Access.IsByCount =
        Construct.Event.Kind == ConstructKindTy::ExitData && !IsAlways;
    return Access;
  };
  AccessTy Read = MakeAccess(From, To, /*IsWrite=*/false);
  AccessTy Write = MakeAccess(To, From, /*IsWrite=*/true);
  Write.IsSeen = Own.Before || !Copy.isDownload() || !Write.IsRoundTrip;
  const ClockTy *Returners = Model.findCountReturners(Read, Source);
  if (Own.IsUsersMemory)
    HostSides.push_back(
        {Copy.isDownload() ? Write : Read, std::move(Own.Before),
         Write.IsByCount ? findLaterDownload(Read, Write) : std::nullopt,
         Returners ? *Returners : ClockTy()});
  // The mapping's count keeps right what a kernel's construct copies as it
  // makes or ends a mapping.
  if (!Read.IsOnHost && !(Source && Source->IsReleased) &&
      !(IsOfKernel && !IsAlways))
    Construct.note(std::move(Read), Returners);
  Write.IsByCount = Target && Construct.Tracked.hasMade(*Target);
  if (!Write.IsOnHost && !(Target && Target->IsReleased) &&
      !(Write.IsByCount &&
        (IsOfKernel || Target->get<CheckedBufferTy>().IsShared)))
    Construct.note(std::move(Write));
}

/// The host's ends wait until now, since the runtime puts the host's own
/// pointers back into a struct some time after its download.
void CopyObserverTy::finish() {

  for (HostSideTy &End : HostSides) {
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
  WatcherTy &Watcher = Construct.Watcher;
  const GuardTy Guard(SystemLock);
  Watcher.resume(this);
  for (HostCopyTy &Copy : Construct.ToWatch)
    Watcher.start(std::move(Copy), Construct.Issuer.Occurrence
                                       ? Construct.Issuer.NumSteps
                                       : limits::StepsAfterARepeat);
  Watcher.commit();
}

} // namespace llvm::omp::target::force_sync
