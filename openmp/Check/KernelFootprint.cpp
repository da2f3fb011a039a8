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
#include "Support/ScopeExit.h"

namespace llvm::omp::target::force_sync {

/// No allocation tells of a global's copy.
void FootprintTy::findGlobals(int Device, LockTy &Lock) {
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

/// Adds \p Size bytes at \p Address, or with no size all of \p Buffer. \p Item
/// is the map clause that leads there, if one does.
void FootprintTy::addReach(const BufferRefTy &Buffer, uintptr_t Address,
                           uint64_t Size, int Item) {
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
  // A mapping keeps the name that it was made with.
  const NameTy *Variable = Item < 0 || (Buffer->Host && Buffer->Variable)
                               ? nullptr
                               : getVariable(Item);
  if (!Buffer->Variable)
    Buffer->Variable = Variable;
  Reach.emplace_back(Buffer, Range, Variable ? Variable : Buffer->Variable)
      .IsRoundTrip = Size && MapListTy::isBothWays(Construct.Maps.Types[Item]);
}

/// The pointers in a firstprivate struct, such as a lambda, lead on.
void FootprintTy::addPrivateItem(int Item, RangeTy Host) {
  char Bytes[MaxArgumentSize];
  SmallVector<uintptr_t> Pointers;
  if (Host.size() <= MaxArgumentSize && readSafely(Host, Bytes))
    State.Memory.findPointers({Bytes, Host.size()}, Pointers);
  for (const uintptr_t Pointer : Pointers)
    addReach(State.Memory.find(Pointer));
  if (isUsersMemory(Host, Item))
    note(makeHostAccess(Host, ActionTy::Upload, getVariable(Item)));
}

void FootprintTy::addMappedItem(int Item, RangeTy Host, int Device,
                                LockTy &Lock) {
  if (const BufferRefTy &Known = State.Memory.recallMirror(Host.Begin, Device))
    return addReach(Known, Known->toDevice(Host.Begin), Host.size(), Item);
  Lock.unlock();
  const uintptr_t Mapped = State.Memory.findMapped(Host.getPointer(), Device);
  Lock.lock();
  if (Mapped == Host.Begin) {
    State.Findings.noteGap("some kernels work on the host's own memory, "
                           "where their accesses are not seen");
  } else if (Mapped) {
    State.Memory.rememberMirror(Host.Begin, Mapped);
    addReach(State.Memory.find(Mapped), Mapped, Host.size(), Item);
  } else if (const BufferRefTy &Buffer = State.Memory.find(Host.Begin)) {
    addReach(Buffer, 0, 0, Item);
  } else if (!Host && isReadable(Host.Begin)) {
    BufferTy Unmapped;
    Unmapped.Variable = getVariable(Item);
    reportLead(State.Findings, LeadTy::HostPointer, Unmapped, Place);
  }
}

void FootprintTy::findReach(int Device, LockTy &Lock) {
  const MapListTy &Maps = Construct.Maps;
  for (int I = 0; I < static_cast<int>(Maps.Count); ++I) {
    const RangeTy Host = RangeTy::of(Maps.Pointers[I], Maps.Sizes[I]);
    const int64_t Type = Maps.Types[I];
    if (!Host.Begin || (Type & MapListTy::Attach))
      continue;
    if (Type & MapListTy::Private) {
      if (Host && (Type & MapListTy::To))
        addPrivateItem(I, Host);
    } else if (Type & MapListTy::Literal) {
      addReach(State.Memory.find(Host.Begin), 0, 0, I);
    } else {
      addMappedItem(I, Host, Device, Lock);
    }
  }
  constexpr size_t MaxReach = 128;
  for (size_t I = 0; I < Reach.size() && Reach.size() < MaxReach; ++I)
    for (const uintptr_t Pointer : Reach[I].Buffer->Pointees)
      addReach(State.Memory.find(Pointer));
  for (const GlobalTy &Global : State.Globals)
    if (const BufferRefTy Copy = Global.Copies.lookup(Device);
        Copy && Reach.size() < MaxReach &&
        none_of(Reach,
                [&](const ReachTy &Known) { return Known.Buffer == Copy; }))
      Reach.emplace_back(Copy, Copy->Range, Copy->Variable).IsArgument = false;
}

/// A place is sampled in its first two launches and at each power of eight, and
/// whenever it meets new company. Otherwise a few bytes that it was seen to
/// write are compared, where that takes no call of the driver.
void FootprintTy::chooseWhatToCompare() {
  constexpr size_t MaxCompanies = 16, ProbeSize = SnapshotTy::SmallSize,
                   CostOfABuffer = 4096;
  History = &State.Kernels[{Place.Site, Place.Stack}];
  const uint64_t Number = ++History->NumLaunches;
  size_t Company = 0;
  if (!State.Outstanding.followsAll(*Author.Task))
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
    if (Reached.Compared && !Reached.Before.allocate(Reached.Compared.size())) {
      Reached.Compared = {};
      State.Findings.noteGap(SnapshotTy::CapGap);
    }
  }
}

/// Given what the buffer held before the kernel.
void FootprintTy::lookForLeads(const ReachTy &Reached) {
  BufferTy &Buffer = *Reached.Buffer;
  if (IsSampled && Reached.IsArgument && !is_contained(Fresh, &Buffer) &&
      hasReturned(Buffer.Owner.ReturnSlot, Buffer.Owner.ReturnAddress))
    Buffer.IsHostGone = true;
  if (Buffer.IsHostGone)
    return reportLead(State.Findings, LeadTy::Dangling, Buffer, Place);
  const bool IsSetting =
      Buffer.Host.size() <= SettingSize && !Buffer.LastWrite.Kernel;

  if ((IsSampled || IsSetting) && Buffer.HostHash && !isUploading(Buffer))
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

/// Calls \p Look unless the buffer is gone, and returns whether it has
/// succeeded. A launch that is not sampled reads only a few bytes, and in
/// place.
template <typename LookTy>
bool FootprintTy::inspect(BufferTy &Buffer, LockTy &Lock, LookTy Look) {
  if (!IsSampled)
    return !Buffer.IsReleased && Look();
  Lock.unlock();
  const auto Relock = atScopeExit([&] { Lock.lock(); });
  const std::lock_guard Inspecting(Buffer.Inspection);
  return !Buffer.IsReleased && Look();
}

void FootprintTy::beginKernel(int Device) {
  Place.Kernel = Construct.Operation.Kernel;
  LockTy Lock(State.Mutex);
  findGlobals(Device, Lock);
  findReach(Device, Lock);
  chooseWhatToCompare();
  for (ReachTy &Reached : Reach) {
    BufferTy &Buffer = *Reached.Buffer;
    const bool IsAlone =
        Buffer.NumWriters == count_if(Copies, [&](const CopyTy &Own) {
          return Own.Target == Reached.Buffer;
        });
    const uint64_t Turn = Buffer.beginWrite();
    Reached.Turn = IsAlone ? Turn : 0;
    Buffer.HasRivalKernels =
        !IsAlone && (Buffer.HasRivalKernels || Buffer.LastBegun != Place.Site);
    Buffer.LastBegun = Place.Site;
  }
  for (ReachTy &Reached : Reach)
    if (Reached.Compared && !inspect(*Reached.Buffer, Lock, [&] {
          return State.Memory.read(*Reached.Buffer, Reached.Compared,
                                   Reached.Before.data());
        }))
      Reached.Compared = {};
  for (const ReachTy &Reached : Reach)
    lookForLeads(Reached);
}

/// Null if the buffer cannot be read.
static ChangesTy compareWithDevice(const DeviceMemoryTy &Memory,
                                   const FootprintTy::ReachTy &Reached) {
  const RangeTy Range = Reached.Compared;
  if (Reached.Buffer->IsInReach)
    return makeIntrusiveRefCnt<ChangeMapTy>(
        Range.Begin, Reached.Before.getBytes(), Range.getPointer());
  const std::unique_ptr<char[]> After(new char[Range.size()]);
  if (!Memory.read(*Reached.Buffer, Range, After.get()))
    return nullptr;
  return makeIntrusiveRefCnt<ChangeMapTy>(
      Range.Begin, Reached.Before.getBytes(), After.get());
}

void FootprintTy::noteKernel(const ReachTy &Reached, ChangesTy Changes,
                             RangeTy Span, bool HasEverWritten) {
  const bool IsWhollySeen = IsSampled && Changes;
  auto Note = [&](RangeTy Range, bool IsWrite, ChangesTy Seen) {
    AccessTy Access =
        makeAccess(Range, ActionTy::Kernel, IsWrite, Reached.Variable);
    Access.IsRoundTrip = Reached.IsRoundTrip;
    // Otherwise the changes may be another thread's.
    Access.IsSeen = Seen && Reached.Turn == Reached.Buffer->NumWrites;
    Access.IsProbe = Seen && Reached.Compared.size() < Range.size();
    Access.Changes = std::move(Seen);
    note(std::move(Access));
  };
  if (Span)
    Note(Reached.Range, /*IsWrite=*/true, std::move(Changes));
  // A kernel that works on one part of a buffer is taken to read only that.
  const bool MayWrite = !IsWhollySeen && HasEverWritten;
  if (Reached.IsArgument || MayWrite)
    Note(IsWhollySeen && Span ? Span : Reached.Range, MayWrite, nullptr);
}

void FootprintTy::settleKernel() {
  KernelHistoryTy &Own = *std::exchange(History, nullptr);
  LockTy Lock(State.Mutex);
  for (size_t Index = 0; Index < Reach.size(); ++Index) {
    const ReachTy &Reached = Reach[Index];
    BufferTy &Buffer = *Reached.Buffer;
    ChangesTy Changes;
    RangeTy Damage;
    inspect(Buffer, Lock, [&] {
      if (Reached.Compared)
        Changes = compareWithDevice(State.Memory, Reached);
      Damage = guards::inspect(State.Memory, Buffer, IsSampled);
      return true;
    });
    Buffer.endWrite();
    if (Buffer.IsReleased)
      continue;
    const RangeTy Span = Changes ? Changes->findSpan(Reached.Range) : RangeTy();
    const bool IsWhollySeen = IsSampled && Changes;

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
                     Buffer.HasRivalKernels ||
                         (Buffer.HasSeveralKernels && !WasLookedAt));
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
    if (Author.Occurrence || !State.Outstanding.isEmpty())
      noteKernel(Reached, std::move(Changes), Span, Written.has_value());
  }
  Reach.clear();
}

} // namespace llvm::omp::target::force_sync
