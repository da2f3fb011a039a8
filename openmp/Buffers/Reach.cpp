//===- Reach.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the buffers that a kernel can reach: its arguments, what the pointers
// in them lead to, and the globals.
//
//===----------------------------------------------------------------------===//

#include "Buffers/Drivers.h"
#include "Buffers/TrackedConstruct.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

void addWordsOf(ArrayRef<char> Bytes, const NameTy *Variable,
                SmallVectorImpl<HostItemTy> &Items) {
  uintptr_t Word;
  for (size_t At = 0; At + sizeof(Word) <= Bytes.size(); At += sizeof(Word)) {
    std::memcpy(&Word, &Bytes[At], sizeof(Word));
    if (PlausibleAddresses.contains(Word))
      Items.push_back({HostItemTy::Word, RangeTy::at(Word, 0), Variable});
  }
}

namespace {
/// This is what has to be found out about an item without the lock.
struct ItemFactsTy {
  const NameTy *Variable = nullptr;
  /// The runtime says that the item is mapped here.
  DeviceAddressTy Mapped;
  /// The item is a pointer to memory that the host can read.
  bool IsHostPointer = false;
  /// A driver has made that memory reachable for kernels.
  bool IsKnownToDriver = false;
  /// This is for a firstprivate struct, such as a lambda.
  SmallVector<char, 0> Bytes;
};
} // namespace

class ReachFinderTy {
public:
  ReachFinderTy(TrackedConstructTy &Construct, int Device)
      : Construct(Construct), Tracker(Construct.Tracker),
        Maps(Construct.Event.Maps), Device(Device), Launch(Construct.Launch) {}

  /// Returns false if that needs facts which have not been gathered.
  bool find(ArrayRef<uintptr_t> HostPointers) FORCE_SYNC_REQUIRES(ModelLock) {
    Launch.Reach.clear();
    Launch.KeptAlive.clear();
    Launch.HostItems.clear();
    Launch.Device = Device;
    for (const GlobalTy &Global : Tracker.Buffers.getGlobals())
      if (!HasFacts && !Global.Copies.count(Device))
        return false;
    for (int Item = 0; Item < static_cast<int>(Maps.Count); ++Item)
      if (!addItem(Item))
        return false;
    if (Maps.IsUnknown)
      addAllOfDevice();
    for (const uintptr_t Pointer : HostPointers)
      addMappingAt(Pointer);
    addIndirect();
    return true;
  }

  void gatherFacts() FORCE_SYNC_EXCLUDES(ModelLock) {
    Construct.findGlobalCopies(Device);
    HasFacts = true;
    Facts.resize(Maps.Count);
    for (int Item = 0; Item < static_cast<int>(Maps.Count); ++Item)
      if (isUsed(Item))
        gatherFactsOf(Item);
  }

private:
  RangeTy getHost(int Item) const {
    return RangeTy::of(Maps.Pointers[Item], Maps.Sizes[Item]);
  }

  bool isUsed(int Item) const {
    const int64_t Type = Maps.Types[Item];
    return Maps.Pointers[Item] && !(Type & MapListTy::Attach) &&
           (!(Type & MapListTy::Private) ||
            (Maps.Sizes[Item] && (Type & MapListTy::To)));
  }

  bool isLiteral(int Item) const {
    return (Maps.Types[Item] & MapListTy::Literal) &&
           !MapListTy::isCapture(Maps.Types[Item]);
  }

  void gatherFactsOf(int Item) FORCE_SYNC_EXCLUDES(ModelLock) {
    ItemFactsTy &Own = Facts[Item];
    const RangeTy Host = getHost(Item);
    Own.Variable = Construct.getVariable(Item);
    if (Maps.Types[Item] & MapListTy::Private) {
      Own.Bytes.resize(Host.size() <= limits::PointerSearchBytes ? Host.size()
                                                                 : 0);
      if (!Own.Bytes.empty() && !readSafely(Host, Own.Bytes.data()))
        Own.Bytes.clear();
    } else if (!isLiteral(Item) && !isRecalled(Host)) {
      Own.Mapped = Tracker.Devices.findMapped(Host.Begin, Device);
      Own.IsHostPointer = !Own.Mapped && !Host && isOfHost(Host.Begin);
      Own.IsKnownToDriver =
          Own.IsHostPointer &&
          drivers::classify(Host.Begin) != drivers::MemoryKindTy::Ordinary;
    }
  }

  bool isRecalled(RangeTy Host) FORCE_SYNC_EXCLUDES(ModelLock) {
    const GuardTy Guard(ModelLock);
    const BufferRefTy &Buffer =
        Tracker.Buffers.recallMirror(Host.Begin, Device);
    if (Buffer)
      Recalled.emplace_back(Host.Begin, Buffer);
    return Buffer != nullptr;
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE ReachedTy &
  append(const BufferRefTy &Buffer, DeviceRangeTy Range, const NameTy *Variable)
      FORCE_SYNC_REQUIRES(ModelLock) {
    Buffer->PlaceInReach = Launch.Reach.size();
    Launch.KeptAlive.push_back(Buffer);
    return Launch.Reach.emplace_back(ReachedTy{Buffer.get(), Range, Variable});
  }

  /// Adds \p Size bytes at \p Address, or with no size all of \p Buffer. \p
  /// Item is the map clause that leads there, if one does. Returns false if it
  /// needs that clause's name and has none.
  bool add(const BufferRefTy &Buffer, DeviceAddressTy Address = {},
           uint64_t Size = 0, int Item = -1) FORCE_SYNC_REQUIRES(ModelLock) {
    if (!Buffer)
      return true;
    const DeviceRangeTy Range =
        Size ? DeviceRangeTy::at(Address, Size) & Buffer->Range : Buffer->Range;
    if (ReachedTy *Known = Launch.find(*Buffer)) {
      Known->Range = Known->Range | Range;
      return true;
    }
    // A mapping keeps the name that it was made with.
    const NameTy *Variable = Buffer->Variable;
    if (Item >= 0 && !(Buffer->Host && Variable) && Maps.Names) {
      const std::optional<const NameTy *> Own =
          HasFacts ? Facts[Item].Variable
                   : Tracker.Sites.recallVariable(Construct.Thread.Cache,
                                                  Maps.getName(Item));
      if (!Own || (!*Own && !Variable && !HasFacts))
        return false;
      Variable = *Own ? *Own : Variable;
    }
    if (!Buffer->Variable)
      Buffer->Variable = Variable;
    append(Buffer, Range, Variable).IsRoundTrip =
        Size && MapListTy::isBothWays(Maps.Types[Item]);
    return true;
  }

  LLVM_ATTRIBUTE_NOINLINE void addPrivateItem(int Item)
      FORCE_SYNC_REQUIRES(ModelLock) {
    SmallVector<HostItemTy> Words;
    addWordsOf(Facts[Item].Bytes, Facts[Item].Variable, Words);
    for (const HostItemTy &Word : Words)
      add(Tracker.Buffers.findWord(Word.Range.Begin));
    if (Tracker.IsUnified)
      append_range(Launch.HostItems, Words);
    Launch.PrivateItems.push_back(Item);
  }

  void addMappingAt(uintptr_t Host) FORCE_SYNC_REQUIRES(ModelLock) {
    const BufferTy *Found = nullptr;
    Tracker.Buffers.forEachMirrorOf(
        RangeTy::at(Host, 1), [&](BufferTy &Buffer) {
          Found = Buffer.Device == Device ? &Buffer : Found;
        });
    if (!Found)
      Found = Tracker.Buffers.findLaterSection(Host, nullptr, Device);
    if (Found)
      add(Tracker.Buffers.find(Found->Range.Begin));
  }

  LLVM_ATTRIBUTE_NOINLINE void addMappedItem(int Item)
      FORCE_SYNC_REQUIRES(ModelLock) {
    const RangeTy Host = getHost(Item);
    const ItemFactsTy &Own = Facts[Item];
    for (const auto &[Begin, Buffer] : Recalled)
      if (Begin == Host.Begin)
        return void(add(Buffer, Buffer->toDevice(Begin), Host.size(), Item));
    // In unified memory, the runtime maps an item to itself or not at all.
    bool IsOnHost =
        Own.Mapped == DeviceAddressTy(Host.Begin) ||
        (!Own.Mapped && Host && !Tracker.Buffers.findWord(Host.Begin));
    Tracker.Buffers.forEachMirrorOf(Host,
                                    [&](BufferTy &) { IsOnHost = false; });
    Launch.MayReachHost |= IsOnHost || Own.IsHostPointer;
    if (IsOnHost) {
      Launch.HostItems.push_back(
          {Host ? HostItemTy::Section : HostItemTy::Pointer, Host,
           Own.Variable});
    } else if (Own.Mapped) {
      Tracker.Buffers.rememberMirror(Host.Begin, Own.Mapped);
      add(Tracker.Buffers.find(Own.Mapped), Own.Mapped, Host.size(), Item);
    } else if (const BufferRefTy &Buffer =
                   Tracker.Buffers.findWord(Host.Begin)) {
      add(Buffer, {}, 0, Item);
    } else if (const BufferTy *Section =
                   Tracker.IsUnified ? nullptr
                                     : Tracker.Buffers.findLaterSection(
                                           Host.Begin, Own.Variable, Device)) {
      add(Tracker.Buffers.find(Section->Range.Begin), {}, 0, Item);
    } else if (Tracker.IsUnified || Own.IsKnownToDriver) {
      Launch.HostItems.push_back({HostItemTy::Pointer, Host, Own.Variable});
    } else if (Own.IsHostPointer) {
      Launch.UnmappedPointers.emplace_back(Host.Begin, Own.Variable);
    }
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE bool addItem(int Item)
      FORCE_SYNC_REQUIRES(ModelLock) {
    if (!isUsed(Item))
      return true;
    const RangeTy Host = getHost(Item);
    const bool IsPrivate = Maps.Types[Item] & MapListTy::Private;
    if (!IsPrivate &&
        (isLiteral(Item) || (MapListTy::isCapture(Maps.Types[Item]) &&
                             Tracker.Buffers.findWord(Host.Begin)))) {
      // Most are small numbers, such as a loop's bound.
      if (Host.Begin < PlausibleAddresses.Begin)
        return true;
      const BufferRefTy &Buffer = Tracker.Buffers.findWord(Host.Begin);
      const bool MayBeOfHost =
          !Buffer && PlausibleAddresses.contains(Host.Begin);
      Launch.MayReachHost |= MayBeOfHost;
      if (MayBeOfHost && Tracker.IsUnified) {
        if (!HasFacts)
          return false;
        Launch.HostItems.push_back({HostItemTy::Word,
                                    RangeTy::at(Host.Begin, 0),
                                    Facts[Item].Variable});
      }
      return add(Buffer, {}, 0, Item);
    }
    if (HasFacts) {
      IsPrivate ? addPrivateItem(Item) : addMappedItem(Item);
      return true;
    }
    const BufferRefTy &Known = Tracker.Buffers.recallMirror(Host.Begin, Device);
    if (IsPrivate || !Known)
      return false;
    // This is the way of a time loop's pointers.
    if (!Host && Known->Variable && !Launch.find(*Known)) {
      append(Known, Known->Range, Known->Variable);
      return true;
    }
    return add(Known, Known->toDevice(Host.Begin), Host.size(), Item);
  }

  bool hasRoom() FORCE_SYNC_REQUIRES(ModelLock) {
    Launch.IsReachCut |= Tracker.IsReachLimited &&
                         Launch.Reach.size() >= limits::BuffersOfAKernel;
    return !Launch.IsReachCut;
  }

  void addAllOfDevice() FORCE_SYNC_REQUIRES(ModelLock) {
    Tracker.Buffers.forEach(
        [&](const BufferRefTy &Buffer) FORCE_SYNC_REQUIRES(ModelLock) {
          if (Buffer->Device == Device && hasRoom())
            append(Buffer, Buffer->Range, Buffer->Variable).IsArgument = false;
        });
  }

  void addIndirect() FORCE_SYNC_REQUIRES(ModelLock) {
    followPointersFrom(0);
    if (!Tracker.Buffers.getGlobals().empty() || !Tracker.Buffers.Links.empty())
      addGlobals();
  }

  LLVM_ATTRIBUTE_NOINLINE void addGlobals() FORCE_SYNC_REQUIRES(ModelLock) {
    const size_t NumOfArguments = Launch.Reach.size();
    for (const GlobalTy &Global : Tracker.Buffers.getGlobals())
      if (const BufferRefTy Copy = Global.Copies.lookup(Device);
          Copy && !Launch.find(*Copy) && hasRoom())
        append(Copy, Copy->Range, Copy->Variable);
    for (const auto &[_, Host] : Tracker.Buffers.Links)
      if (hasRoom())
        addMappingAt(Host);
    followPointersFrom(NumOfArguments);
    for (ReachedTy &Reached : drop_begin(Launch.Reach, NumOfArguments))
      Reached.IsArgument = false;
  }

  void followPointersFrom(size_t First) FORCE_SYNC_REQUIRES(ModelLock) {
    for (size_t I = First; I < Launch.Reach.size(); ++I) {
      size_t NumSeen = 0;
      for (const auto &[_, Pointer] : Launch.Reach[I].Buffer->Pointers) {
        Launch.IsReachCut |=
            Tracker.IsReachLimited && ++NumSeen > limits::PointersInABuffer;
        if (!hasRoom())
          break;
        const BufferRefTy &Target = Tracker.Buffers.find(Pointer);
        // The data of a Fortran array may have no name but its descriptor's.
        if (Target && Target->Host && !Target->Variable)
          Target->Variable = Launch.Reach[I].Variable;
        add(Target);
      }
    }
  }

  TrackedConstructTy &Construct;
  TrackerTy &Tracker;
  const MapListTy &Maps;
  const int Device;
  LaunchTy &Launch;
  bool HasFacts = false;
  SmallVector<ItemFactsTy, 0> Facts;
  /// These mirrors were known, so that the runtime was not asked about them.
  SmallVector<std::pair<uintptr_t, BufferRefTy>, 0> Recalled;
};

void TrackedConstructTy::findReach(int Device, ArrayRef<uintptr_t> HostPointers,
                                   function_ref<void()> Then) {
  ReachFinderTy Finder(*this, Device);
  {
    const GuardTy Guard(ModelLock);
    if (Finder.find(HostPointers))
      return Then();
  }
  Finder.gatherFacts();
  const GuardTy Guard(ModelLock);
  [[maybe_unused]] const bool IsFound = Finder.find(HostPointers);
  FORCE_SYNC_ASSERT(IsFound, "the facts are enough to find a kernel's reach");
  Then();
}

} // namespace llvm::omp::target::force_sync
