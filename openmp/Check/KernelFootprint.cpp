//===- KernelFootprint.cpp ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a kernel can reach, and what it has written. Writes are found by
// comparing before and after, which is too dear to do at each launch.
//
//===----------------------------------------------------------------------===//

#include "Check/Footprint.h"
#include "Check/GuardZones.h"
#include "Check/Leads.h"

namespace llvm::omp::target::force_sync {

/// No allocation tells of a global's copy.
void FootprintTy::findGlobals(int Device) {
  std::unique_lock Lock(State.Mutex);
  for (size_t I = 0; I < State.Globals.size(); ++I) {
    if (!State.Globals[I].Copies.try_emplace(Device).second)
      continue;
    auto Buffer = std::make_shared<BufferTy>();
    Buffer->Host = State.Globals[I].Host;
    Buffer->Variable = State.Globals[I].Variable;
    Buffer->HostHash = State.Globals[I].InitialHash;
    Buffer->Device = Device;
    Buffer->IsGlobal = true;
    Lock.unlock();
    const uintptr_t Begin =
        State.Memory.findMapped(Buffer->Host.getPointer(), Device);
    Buffer->Range = {Begin, Begin + Buffer->Host.size()};
    Buffer->IsInReach = Begin && isReadable(Begin);
    Lock.lock();
    if (Begin && Begin != Buffer->Host.Begin && I < State.Globals.size())
      State.Memory.add(State.Globals[I].Copies[Device] = Buffer);
  }
}

void FootprintTy::addReach(uintptr_t Address, uint64_t Size,
                           const NameTy *Variable, bool IsRoundTrip) {
  const BufferRefTy Buffer = State.Memory.find(Address);
  if (!Buffer)
    return;
  const RangeTy Range =
      Size ? RangeTy{Address, Address + Size} & Buffer->Range : Buffer->Range;
  for (ReachTy &Known : Reach)
    if (Known.Buffer == Buffer) {
      Known.Range = {std::min(Known.Range.Begin, Range.Begin),
                     std::max(Known.Range.End, Range.End)};
      return;
    }
  if (!Buffer->Variable)
    Buffer->Variable = Variable;
  Reach.push_back({Buffer, Range,
                   Buffer->Host || !Variable ? Buffer->Variable : Variable,
                   true, IsRoundTrip});
}

/// Asks the runtime, unless an earlier launch has. \p Lock is let go meanwhile.
uintptr_t FootprintTy::findMapped(const void *Host, int Device,
                                  std::unique_lock<std::mutex> &Lock) {
  if (const uintptr_t Known = State.Memory.recallMapped(Host, Device))
    return Known;
  Lock.unlock();
  const uintptr_t Address = State.Memory.findMapped(Host, Device);
  Lock.lock();
  State.Memory.rememberMapped(Host, Device, Address);
  return Address;
}

void FootprintTy::findReach(int Device) {
  const MapListTy &Maps = Construct.Maps;
  std::unique_lock Lock(State.Mutex);
  SmallVector<uintptr_t, 8> Mapped(Maps.Count);
  for (size_t I = 0; I < Maps.Count; ++I)
    if (Maps.Pointers[I] &&
        !(Maps.Types[I] &
          (MapListTy::Literal | MapListTy::Private | MapListTy::Attach)))
      Mapped[I] = findMapped(Maps.Pointers[I], Device, Lock);

  for (size_t I = 0; I < Maps.Count; ++I) {
    const RangeTy Host = RangeTy::of(Maps.Pointers[I], Maps.Sizes[I]);
    const NameTy *Variable = State.Sites.getItem(Thread.Cache, Maps, I);
    constexpr int64_t BothWays = MapListTy::To | MapListTy::From;
    if (Maps.Types[I] & MapListTy::Attach)
      continue;
    if (Mapped[I] && Mapped[I] == Host.Begin) {
      State.Findings.noteGap("some kernels work on the host's own memory, "
                             "where their accesses are not seen");
    } else if (Mapped[I]) {
      addReach(Mapped[I], Host.size(), Variable,
               Host && (Maps.Types[I] & BothWays) == BothWays);
    } else if (!(Maps.Types[I] & MapListTy::Private)) {
      addReach(Host.Begin, 0, Variable, /*IsRoundTrip=*/false);
      if (!Host && Host.Begin && !(Maps.Types[I] & MapListTy::Literal) &&
          !State.Memory.find(Host.Begin) && isReadable(Host.Begin)) {
        BufferTy Unmapped;
        Unmapped.Variable = Variable;
        reportLead(State.Findings, LeadTy::HostPointer, Unmapped, Place);
      }
    } else if (Host && (Maps.Types[I] & MapListTy::To)) {
      char Bytes[MaxArgumentSize];
      SmallVector<uintptr_t> Pointers;
      if (Host.size() <= MaxArgumentSize && readSafely(Host, Bytes))
        State.Memory.findPointers({Bytes, Host.size()}, Pointers);
      for (const uintptr_t Pointer : Pointers)
        addReach(Pointer, 0, nullptr, /*IsRoundTrip=*/false);
      if (isUsersMemory(Host, static_cast<int>(I)))
        note(makeHostAccess(Host, ActionTy::Upload, Variable));
    }
  }
  constexpr size_t MaxReach = 128;
  for (size_t I = 0; I < Reach.size() && Reach.size() < MaxReach; ++I)
    for (const uintptr_t Pointer : BufferRefTy(Reach[I].Buffer)->Pointees)
      addReach(Pointer, 0, nullptr, /*IsRoundTrip=*/false);
  for (const GlobalTy &Global : State.Globals)
    if (const BufferRefTy Copy = Global.Copies.lookup(Device);
        Copy && Reach.size() < MaxReach &&
        none_of(Reach,
                [&](const ReachTy &Known) { return Known.Buffer == Copy; }))
      Reach.push_back(
          {Copy, Copy->Range, Copy->Variable, /*IsArgument=*/false});
}

/// A place is sampled in its first two launches and at each power of eight, and
/// whenever it meets new company. Otherwise a few bytes that it was seen to
/// write are compared, where that takes no call of the driver.
void FootprintTy::chooseWhatToCompare() {
  constexpr size_t MaxCompanies = 16, ProbeSize = 64, CostOfABuffer = 4096;
  std::lock_guard Lock(State.Mutex);
  History = &State.Kernels[{Place.Site, Place.Stack}];
  const uint64_t Number = ++History->NumLaunches;
  size_t Company = 0;
  for (const ReachTy &Reached : Reach)
    Company += State.Outstanding.hashUnordered(Reached.Range, *Author.Task);
  const bool IsNewCompany = History->Company.size() < MaxCompanies &&
                            !is_contained(History->Company, Company);
  if (IsNewCompany)
    History->Company.push_back(Company);
  IsSampled = IsNewCompany || Number <= 2 || State.Allowance > 0 ||
              (isPowerOf2_64(Number) && Log2_64(Number) % 3 == 0);
  History->Written.resize(std::max(History->Written.size(), Reach.size()));
  for (auto [Reached, Written] : zip(Reach, History->Written)) {
    // Its upload may only be queued.
    if (HasQueuedStep && !Reached.Buffer->IsInReach &&
        is_contained(Fresh, Reached.Buffer.get()))
      continue;
    if (IsSampled)
      Reached.Compared = Reached.Range;
    else if (Written && Reached.Buffer->IsInReach)
      Reached.Compared =
          RangeTy::of(Reached.Range.getPointer() + *Written, ProbeSize) &
          Reached.Range;
    State.Allowance -=
        IsSampled ? static_cast<int64_t>(Reached.Range.size() + CostOfABuffer)
                  : 0;
    if (!Reached.Compared)
      continue;
    Reached.Room = Reached.Before.allocate(Reached.Compared.size());
    if (!Reached.Room) {
      Reached.Compared = {};
      State.Findings.noteGap(SnapshotTy::CapGap);
    }
  }
}

/// Given what the buffer held before the kernel.
void FootprintTy::lookForLeads(const ReachTy &Reached) {
  BufferTy &Buffer = *Reached.Buffer;
  const bool IsResident = !is_contained(Fresh, &Buffer);
  if (Reached.IsArgument && IsResident && IsSampled &&
      hasReturned(Buffer.Owner.ReturnSlot, Buffer.Owner.ReturnAddress))
    Buffer.IsHostGone = true;
  if (Buffer.IsHostGone)
    return reportLead(State.Findings, LeadTy::Dangling, Buffer, Place);
  const bool IsSetting =
      Buffer.Host.size() <= SettingSize && !Buffer.LastWrite.Kernel;

  if (Buffer.HostHash && !isUploading(Buffer) && (IsSampled || IsSetting))
    if (const std::optional<uint64_t> Hash =
            hashHost(Buffer.Host, /*IsSurelyThere=*/Buffer.IsGlobal);
        Hash && Hash != Buffer.HostHash)
      reportLead(State.Findings, LeadTy::Stale, Buffer, Place);

  ArrayRef<char> Bytes = Reached.Before.getBytes();
  if (!IsSampled || !Reached.IsArgument || !Buffer.Host ||
      Bytes.size() > MaxArgumentSize)
    return;
  // Only what the host's copy holds too can have come from it.
  char Original[MaxArgumentSize];
  const RangeTy Host = RangeTy::of(
      Buffer.Host.getPointer() + (Reached.Range.Begin - Buffer.Range.Begin),
      Bytes.size());
  for (size_t At = 0; At + sizeof(uintptr_t) <= Bytes.size() &&
                      (At || readSafely(Host, Original));
       At += sizeof(uintptr_t)) {
    uintptr_t Word;
    std::memcpy(&Word, &Bytes[At], sizeof(Word));
    constexpr uintptr_t Lowest = uintptr_t{1} << 22,
                        Highest = uintptr_t{1} << 48;
    if (Word >= Lowest && Word < Highest &&
        !std::memcmp(&Word, Original + At, sizeof(Word)) &&
        !State.Memory.find(Word) && isWritable(Word))
      return reportLead(State.Findings, LeadTy::HostPointerInside, Buffer,
                        Place);
  }
}

void FootprintTy::beginKernel(int Device) {
  Place.Kernel = Construct.Operation.Kernel;
  findGlobals(Device);
  findReach(Device);
  chooseWhatToCompare();
  for (ReachTy &Reached : Reach)
    if (Reached.Compared &&
        !State.Memory.read(*Reached.Buffer, Reached.Compared, Reached.Room))
      Reached.Compared = {};
  std::lock_guard Lock(State.Mutex);
  for (const ReachTy &Reached : Reach)
    lookForLeads(Reached);
}

/// Null if the buffer cannot be read.
static ChangesTy compareWithDevice(const DeviceMemoryTy &Memory,
                                   const FootprintTy::ReachTy &Reached) {
  const RangeTy Range = Reached.Compared;
  if (Reached.Buffer->IsInReach)
    return std::make_shared<ChangeMapTy>(Range.Begin, Reached.Before.getBytes(),
                                         Range.getPointer());
  const std::unique_ptr<char[]> After(new char[Range.size()]);
  if (!Memory.read(*Reached.Buffer, Range, After.get()))
    return nullptr;
  return std::make_shared<ChangeMapTy>(Range.Begin, Reached.Before.getBytes(),
                                       After.get());
}

void FootprintTy::settleKernel() {
  KernelHistoryTy &Own = *std::exchange(History, nullptr);
  for (auto [Index, Reached] : enumerate(Reach)) {
    BufferTy &Buffer = *Reached.Buffer;
    const ChangesTy Changes =
        Reached.Compared ? compareWithDevice(State.Memory, Reached) : nullptr;
    const RangeTy Span = Changes ? Changes->findSpan(Reached.Range) : RangeTy();
    const bool IsWhollySeen = IsSampled && Changes;
    const RangeTy Damage =
        IsSampled || Buffer.IsInReach
            ? guards::inspect(State.Memory, Buffer, IsSampled)
            : RangeTy();

    std::lock_guard Lock(State.Mutex);
    const bool IsAnotherKernel =
        Buffer.MayHaveUnseenOverrun && Buffer.LastKernel.Site != Place.Site;
    Buffer.HasSeveralKernels = Buffer.MayHaveUnseenOverrun &&
                               (Buffer.HasSeveralKernels || IsAnotherKernel);
    if (Damage) {
      // The near end of a zone is looked at after each kernel, where that is
      // cheap.
      const bool WasLookedAt =
          Buffer.IsInReach && guards::isNear(Buffer, Damage);
      guards::report(State.Findings, Buffer, Damage, Place, "kernel",
                     Buffer.HasSeveralKernels && !WasLookedAt);
    }
    Buffer.MayHaveUnseenOverrun = Buffer.HasGuards && !IsSampled && !Damage;
    Buffer.LastKernel = Place;

    std::optional<size_t> &Written = Own.Written[Index];
    if (Span && IsSampled)
      Written = Span.Begin - Reached.Range.Begin;
    if (IsWhollySeen && !Span && Buffer.IsPoisoned && Reached.IsArgument &&
        !findDamage(Reached.Range, Reached.Before.getBytes().data(),
                    PoisonPattern))
      reportLead(State.Findings, LeadTy::Uninitialized, Buffer, Place);
    if (Span || (!IsWhollySeen && Written))
      Buffer.LastWrite = Place;
    Buffer.HasUnreadResult = static_cast<bool>(Span);
    if (!Author.Occurrence && State.Outstanding.isEmpty())
      continue;

    AccessTy Access = makeAccess(Reached.Range, ActionTy::Kernel,
                                 /*IsWrite=*/true, Reached.Variable);
    Access.IsRoundTrip = Reached.IsRoundTrip;
    if (Span) {
      AccessTy Seen = Access;
      Seen.Changes = Changes;
      note(std::move(Seen));
    }
    // A kernel that works on one part of a buffer is taken to read only that.
    Access.IsSeen = false;
    Access.IsWrite = !IsWhollySeen && Written;
    Access.Range = IsWhollySeen && Span ? Span : Reached.Range;
    if (Reached.IsArgument || Access.IsWrite)
      note(std::move(Access));
  }
  Reach.clear();
}

} // namespace llvm::omp::target::force_sync
