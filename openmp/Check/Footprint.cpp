//===- Footprint.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The allocations and copies of a construct.
//
//===----------------------------------------------------------------------===//

#include "Check/Footprint.h"
#include "Check/GuardZones.h"
#include "Check/Leads.h"

namespace llvm::omp::target::force_sync {

FootprintTy::FootprintTy(CheckStateTy &State, ThreadTy &Thread,
                         const ConstructEventTy &Construct,
                         const AuthorTy &Author)
    : State(State), Thread(Thread), Construct(Construct), Author(Author),
      Place{Construct.Operation.Site, Author.Stack->Stack} {
  if (Construct.Kind == ConstructKindTy::ExitData)
    beginExit();
}

FootprintTy::FootprintTy(CheckStateTy &State, ThreadTy &Thread,
                         const ConstructEventTy &Construct,
                         std::unique_ptr<AuthorTy> Author)
    : FootprintTy(State, Thread, Construct, *Author) {
  OwnAuthor = std::move(Author);
}

AccessTy FootprintTy::makeAccess(RangeTy Range, ActionTy Action, bool IsWrite,
                                 const NameTy *Variable) const {
  AccessTy Access;
  Access.Range = Range;
  Access.Action = Action;
  Access.IsWrite = IsWrite;
  Access.Variable = Variable;
  Access.Place = Place;
  Access.Task = Author.Task;
  Access.Occurrence = Author.Occurrence;
  return Access;
}

AccessTy FootprintTy::makeHostAccess(RangeTy Range, ActionTy Action,
                                     const NameTy *Variable) const {
  AccessTy Access =
      makeAccess(Range, Action, Action == ActionTy::Download, Variable);
  Access.IsOnHost = true;
  Access.Owner = Author.Stack->findOwner(Range.Begin);
  return Access;
}

void FootprintTy::note(AccessTy &&Access, const BufferTy *Mapping) {
  State.Outstanding.check(
      Access, Mapping && Access.IsByCount ? &Mapping->Leavers : nullptr);
  if (Author.Occurrence)
    State.Outstanding.add(std::move(Access));
}

/// flang maps these from temporaries, which the program knows nothing of.
static bool isFortranDescriptor(RangeTy Host) {
  // The version of a CFI_cdesc_t is a date.
  constexpr size_t VersionOffset = 16, MaxSize = 512;
  int32_t Version = 0;
  return Host.size() > VersionOffset + sizeof(Version) &&
         Host.size() <= MaxSize &&
         readSafely(
             RangeTy::of(Host.getPointer() + VersionOffset, sizeof(Version)),
             &Version) &&
         (Version == 20180515 || Version == 20240719);
}

/// The runtime and the compiler copy from buffers of their own too.
bool FootprintTy::isUsersMemory(RangeTy Host, int Item) const {
  const MapListTy &Maps = Construct.Maps;
  if (Construct.Kind == ConstructKindTy::Call)
    return !Place.Site->HasOwnHostBuffer;
  uint64_t DescriptorSize = 4096;
  for (size_t I = 0; I < Maps.Count; ++I)
    DescriptorSize +=
        64 + (Maps.Types[I] & MapListTy::Private ? Maps.Sizes[I] : 0);
  if (Item < 0) {
    // A mapper's items are in no list.
    bool IsMirrored = false;
    State.Memory.forEachMirrorOf(Host, [&](const BufferTy &Buffer) {
      IsMirrored |= Buffer.Variable && Buffer.Host.contains(Host);
    });
    return IsMirrored;
  }
  const bool IsPrivate = Maps.Types[Item] & MapListTy::Private;
  const bool IsUnnamed = Maps.isUnnamed(Item);
  if ((IsPrivate || IsUnnamed) &&
      RangeTy::of(Author.Descriptor, DescriptorSize).contains(Host.Begin))
    return false;
  return !(IsUnnamed && Host.size() <= 2 * sizeof(int64_t)) &&
         !isFortranDescriptor(Host);
}

void FootprintTy::addBuffer(const OperationEventTy &Step) {
  const int Item =
      Step.From ? Construct.Maps.findItem(Step.From, Step.Operation.Size) : -1;
  const int64_t Type = Item < 0 ? 0 : Construct.Maps.Types[Item];
  auto Buffer = std::make_shared<BufferTy>();
  Buffer->Range = RangeTy::of(Step.To, Step.Operation.Size);
  if (Step.From && !(Type & MapListTy::Private))
    Buffer->Host = RangeTy::of(Step.From, Step.Operation.Size);
  Buffer->Device = Step.Operation.Device;
  Buffer->Variable = Step.Operation.Variable;
  Buffer->Made = Place;
  Buffer->Owner = Author.Stack->findOwner(Buffer->Host.Begin);
  Buffer->Padding = Step.Padding;
  Buffer->IsInReach = isWritable(Buffer->Range.Begin);
  // With that variable, a copy takes a lock that an allocation may be holding.
  const bool MayFill = Buffer->IsInReach || !getenv("LIBOMPTARGET_INFO");
  Buffer->HasGuards =
      MayFill && Step.Padding.Back && guards::fill(State.Memory, *Buffer);
  const bool IsAboutToBeFilled =
      Step.From && (Item < 0 || (Type & MapListTy::To));
  Buffer->IsPoisoned = MayFill && !IsAboutToBeFilled &&
                       Buffer->Range.size() <= MaxLeadSize &&
                       State.Memory.fill(*Buffer, Buffer->Range, PoisonPattern);
  std::lock_guard Lock(State.Mutex);
  if (!Buffer->HasGuards && Buffer->Host)
    State.Findings.noteGap(
        Step.Padding.Back ? "some mapped data had no guard zones"
                          : "overruns of mapped data need the patched runtime");
  State.Memory.add(Buffer);
  Fresh.push_back(Buffer.get());
}

void FootprintTy::releaseBuffer(const OperationEventTy &Step) {
  settle();
  std::unique_lock Lock(State.Mutex);
  const BufferRefTy Buffer =
      State.Memory.find(reinterpret_cast<uintptr_t>(Step.To));
  if (!Buffer)
    return;
  if (Buffer->MayHaveUnseenOverrun) {
    Lock.unlock();
    const RangeTy Damage =
        guards::inspect(State.Memory, *Buffer, /*IsThorough=*/true);
    Lock.lock();
    if (Damage)
      guards::report(State.Findings, *Buffer, Damage, Buffer->LastKernel,
                     "kernel", Buffer->HasSeveralKernels);
  }
  if (Buffer->HasUnreadResult && Buffer->Host && Buffer->Variable)
    reportLead(State.Findings, LeadTy::Dropped, *Buffer, Buffer->LastWrite);
  AccessTy Access = makeAccess(Buffer->Range, ActionTy::Release,
                               /*IsWrite=*/true, Buffer->Variable);
  const int Item = Construct.Maps.findItem(Buffer->Host.getPointer(), 0);
  Access.IsByCount =
      Item >= 0 && !(Construct.Maps.Types[Item] & MapListTy::Delete);
  // A kernel's construct gives back only the count that it took.
  if (Construct.Kind != ConstructKindTy::Kernel)
    State.Outstanding.check(Access,
                            Access.IsByCount ? &Buffer->Leavers : nullptr);
  State.Outstanding.forget(Buffer->Range);
  State.Memory.release(Buffer, Place);
  guards::giveBack(Buffer->Padding);
  Lock.unlock();
  const std::lock_guard LastLook(Buffer->Inspection);
}

void FootprintTy::beginCopy(const OperationEventTy &Step) {
  const OperationTy &Operation = Step.Operation;
  const bool IsDownload = Operation.Kind == OperationKindTy::CopyFromDevice;
  const ActionTy Action = IsDownload ? ActionTy::Download
                          : Operation.Kind == OperationKindTy::CopyToDevice
                              ? ActionTy::Upload
                              : ActionTy::PeerCopy;
  CopyTy Copy{Action,
              RangeTy::of(Step.From, Operation.Size),
              RangeTy::of(Step.To, Operation.Size),
              Operation.Variable,
              0,
              false,
              {}};
  const RangeTy Host = IsDownload ? Copy.To : Copy.From;

  std::lock_guard Lock(State.Mutex);
  // Devices that cannot reach each other copy by way of the runtime's buffer.
  if (Action == ActionTy::Upload && Construct.Kind == ConstructKindTy::Call &&
      !Copies.empty() && Copies.back().Action == ActionTy::Download &&
      Copies.back().To == Copy.From) {
    Copy = {
        ActionTy::PeerCopy, Copies.back().From, Copy.To, nullptr, 0, false, {}};
    Copies.pop_back();
  }
  if (Copy.Action != ActionTy::PeerCopy) {
    const int Item = Construct.Maps.findItem(Host.getPointer(), Operation.Size);
    Copy.Type = Item < 0 ? 0 : Construct.Maps.Types[Item];
    // What is firstprivate is noted with its kernel.
    Copy.IsUsersMemory =
        !(Copy.Type & MapListTy::Private) && isUsersMemory(Host, Item);
    State.Outstanding.suspend(Host, Suspended);
  }
  // Now, since the copy itself may kill the program.
  if (const BufferRefTy Overrun = guards::findOverrun(State.Memory, Copy.To)) {
    guards::report(State.Findings, *Overrun, Copy.To, Place, "copy");
    // No kernel is to be blamed for the damage.
    Overrun->HasGuards = false;
  }
  if (IsDownload && (Author.Occurrence || !Suspended.empty() ||
                     State.Outstanding.overlaps(Host))) {
    char *Room = Copy.Before.allocate(Host.size());
    if (!Room)
      State.Findings.noteGap(SnapshotTy::CapGap);
    else if (!readSafely(Host, Room))
      Copy.Before = {};
  }

  constexpr size_t MaxPointees = 64;
  char Bytes[MaxArgumentSize];
  Copy.Source = State.Memory.find(Copy.From.Begin);
  Copy.Target = State.Memory.find(Copy.To.Begin);
  if (Copy.Target)
    Copy.Target->beginWrite();
  if (BufferTy *Buffer =
          Copy.Action == ActionTy::Upload ? Copy.Target.get() : nullptr) {
    if (Copy.To.contains(Buffer->Range) ||
        Buffer->Pointees.size() > MaxPointees)
      Buffer->Pointees.clear();
    if (Host.size() >= sizeof(void *) && Host.size() <= MaxArgumentSize &&
        readSafely(Host, Bytes))
      State.Memory.findPointers({Bytes, Host.size()}, Buffer->Pointees);
    Buffer->IsPoisoned &= !Copy.To.contains(Buffer->Range);
  }
  Copies.push_back(std::move(Copy));
}

/// Keeps the history of the device's side of a copy to or from the host.
void FootprintTy::noteTransfer(const CopyTy &Copy, BufferTy &Buffer) {
  const bool IsDownload = Copy.Action == ActionTy::Download;
  const RangeTy Host = IsDownload ? Copy.To : Copy.From,
                Device = IsDownload ? Copy.From : Copy.To;
  auto IsPoison = [&](size_t Offset) {
    const RangeTy Word{Device.Begin + Offset,
                       Device.Begin + Offset + sizeof(PoisonPattern)};
    return !findDamage(Word, Host.getPointer() + Offset, PoisonPattern);
  };
  if (IsDownload && Buffer.IsPoisoned && Host.size() >= sizeof(PoisonPattern) &&
      (IsPoison(0) || IsPoison(Host.size() - sizeof(PoisonPattern))))
    reportLead(State.Findings, LeadTy::UninitializedDownload, Buffer, Place);
  if (!(Buffer.Host & Host))
    return;
  if (Buffer.IsHostGone)
    reportLead(State.Findings, LeadTy::Dangling, Buffer, Place);
  Buffer.LastCopy = Place;
  // A small update of a large array must not cost a pass over all of it.
  constexpr size_t AlwaysHashed = 4096;
  const bool IsResident = Construct.Kind != ConstructKindTy::Kernel ||
                          !is_contained(Fresh, &Buffer);
  const bool IsCheap =
      Buffer.Host.size() <= std::max(AlwaysHashed, 2 * Host.size());
  Buffer.HostHash =
      IsResident && IsCheap ? hashHost(Buffer.Host) : std::nullopt;
}

void FootprintTy::settleCopy(CopyTy &Copy) {
  if (Copy.Target)
    Copy.Target->endWrite();
  // A global's copy may have been found only since.
  const BufferRefTy Source = Copy.Source ? Copy.Source
                                         : State.Memory.find(Copy.From.Begin),
                    Target = Copy.Target ? Copy.Target
                                         : State.Memory.find(Copy.To.Begin);
  if (Target)
    Target->LastWrite = {Place.Site, Place.Stack};
  if (Source)
    Source->HasUnreadResult = false;
  const bool IsDownload = Copy.Action == ActionTy::Download;
  if (const BufferRefTy &Buffer = IsDownload ? Source : Target;
      Buffer && Copy.Action != ActionTy::PeerCopy)
    noteTransfer(Copy, *Buffer);
  if (!Author.Occurrence && State.Outstanding.isEmpty())
    return;

  AccessTy Read = Copy.Action == ActionTy::Upload
                      ? makeHostAccess(Copy.From, Copy.Action, Copy.Variable)
                      : makeAccess(Copy.From, Copy.Action, /*IsWrite=*/false,
                                   Copy.Variable);
  AccessTy Write =
      IsDownload
          ? makeHostAccess(Copy.To, Copy.Action, Copy.Variable)
          : makeAccess(Copy.To, Copy.Action, /*IsWrite=*/true, Copy.Variable);
  Read.Counterpart = Copy.To.Begin;
  Write.Counterpart = Copy.From.Begin;
  Read.IsRoundTrip = Write.IsRoundTrip =
      Construct.Kind == ConstructKindTy::Kernel &&
      MapListTy::isBothWays(Copy.Type);
  Read.IsByCount = Write.IsByCount =
      Construct.Kind == ConstructKindTy::ExitData &&
      !(Copy.Type & MapListTy::Always);
  Write.IsSeen = Copy.Before || !IsDownload || !Write.IsRoundTrip;
  if (Copy.IsUsersMemory)
    HostSides.push_back({IsDownload ? Write : Read, std::move(Copy.Before),
                         Write.IsByCount
                             ? State.Outstanding.bequeath(Read, Write)
                             : std::nullopt,
                         Source});
  // What a kernel's construct copies as it makes or ends a mapping, the count
  // keeps right.
  const bool IsOfKernel = Construct.Kind == ConstructKindTy::Kernel;
  if (!Read.IsOnHost && !(Source && Source->IsReleased) &&
      !(IsOfKernel && !(Copy.Type & MapListTy::Always)))
    note(std::move(Read), Source.get());
  Write.IsByCount = is_contained(Fresh, Target.get());
  if (!Write.IsOnHost && !(Target && Target->IsReleased) &&
      !(Write.IsByCount && (IsOfKernel || Target->IsShared)))
    note(std::move(Write));
}

/// This waits for the construct's end, since the runtime puts the host's own
/// pointers back into a struct some time after its download.
void FootprintTy::settleHostSide(HostSideTy &Side) {
  const RangeTy Range = Side.Access.Range;
  if (Side.Before)
    Side.Access.Changes = makeIntrusiveRefCnt<ChangeMapTy>(
        Range.Begin, Side.Before.getBytes(), Range.getPointer());
  Side.Before = {};
  note(AccessTy(Side.Access), Side.Source.get());
  if (Side.Heir) {
    Side.Heir->Changes = Side.Access.Changes;
    State.Outstanding.add(std::move(*Side.Heir));
  }
}

void FootprintTy::settle() {
  auto SettleCopies = [&](bool AreDownloads) {
    if (Copies.empty())
      return;
    std::lock_guard Lock(State.Mutex);
    for (CopyTy &Copy : Copies)
      if ((Copy.Action == ActionTy::Download) == AreDownloads)
        settleCopy(Copy);
  };
  // In the order in which they happened.
  SettleCopies(/*AreDownloads=*/false);
  if (History)
    settleKernel();
  SettleCopies(/*AreDownloads=*/true);
  Copies.clear();
}

void FootprintTy::beginStep(const OperationEventTy &Step) {
  if (Step.Operation.Kind == OperationKindTy::Deallocation)
    releaseBuffer(Step);
  else if (Step.Operation.Kind == OperationKindTy::Kernel)
    beginKernel(Step.Operation.Device);
  else if (Step.Operation.isCopy() && Step.Operation.Size > 0)
    beginCopy(Step);
}

void FootprintTy::endStep(const OperationEventTy &Step, bool IsQueued) {
  HasQueuedStep |= IsQueued;
  const bool HasFailed = Step.Operation.Status == StatusTy::Failed;
  if (Step.Operation.Kind == OperationKindTy::Allocation && Step.To)
    addBuffer(Step);
  else if (Step.Operation.isCopy() && HasFailed && !Copies.empty())
    Copies.pop_back();
  else if (Step.Operation.Kind == OperationKindTy::Kernel && HasFailed)
    History = nullptr;
  else if (Step.Operation.Kind == OperationKindTy::Kernel && !IsQueued)
    settle();
}

bool FootprintTy::isUploading(const BufferTy &Buffer) const {
  return any_of(Copies, [&](const CopyTy &Copy) {
    return static_cast<bool>(Copy.To & Buffer.Range);
  });
}

void FootprintTy::finish() {
  if (Construct.Operation.Device >= 0 && !Copies.empty()) {
    LockTy Lock(State.Mutex);
    findGlobals(Construct.Operation.Device, Lock);
  }
  settle();
  if (Construct.Kind == ConstructKindTy::EnterData)
    endEntry();
  if (HostSides.empty() && !State.Outstanding.isWatching())
    return;
  std::lock_guard Lock(State.Mutex);
  for (HostSideTy &Side : HostSides)
    settleHostSide(Side);
  State.Outstanding.resume(Suspended);
  State.Outstanding.watch();
}

} // namespace llvm::omp::target::force_sync
