//===- Mirror.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides what a mirror follows, and what it carries when.
//
//===----------------------------------------------------------------------===//

#include "Cure/Mirror.h"
#include "Buffers/Drivers.h"
#include "Buffers/Patterns.h"
#include "Cure/Addresses.h"
#include "Host/MemoryMap.h"
#include "Host/Wrappers.h"
#include "Support/Memory.h"
#include "Support/Text.h"

namespace llvm::omp::target::force_sync {

/// A kernel's first write to a new buffer must show, whatever its value. As a
/// float or a double this is next to zero, which fresh memory mostly holds.
static constexpr uint32_t MirrorFilling = 0x0B9DC7E3;

/// Each end's copy of a global has its own addresses from the start, as of a
/// table of virtual functions.
static void fixAddressesOfGlobal(MergeTy &Merge, RangeTy Host) {
  uintptr_t OfDevice, OfHost;
  for (size_t At = 0; At + sizeof(OfHost) <= Host.size();
       At += sizeof(OfHost)) {
    std::memcpy(&OfDevice, Merge.getBase() + At, sizeof(OfDevice));
    std::memcpy(&OfHost, Host.getPointer() + At, sizeof(OfHost));
    if (OfDevice != OfHost && PlausibleAddresses.contains(OfDevice) &&
        PlausibleAddresses.contains(OfHost) && isReadable(OfHost))
      Merge.FixedWords.insert(At);
  }
}

MirroredBufferTy *MirrorCureTy::start(const TrackedConstructTy &Construct,
                                      BufferTy &Buffer, RangeTy Host) {
  std::unique_ptr<MirroredBufferTy> &Mirror = Buffer.get<StateTy>().Mirror;
  Mirror.reset();
  // Another device's mirror may have closed these pages.
  supply(Host);
  bool IsReadable = false, IsWritable = false;
  Tracker.Host.useUnseen(Host, [&] {
    // A section can run past the memory that there is.
    IsReadable = isReadable(Host.Begin) && isReadable(Host.End - 1);
    IsWritable = isWritable(Host.Begin) && isWritable(Host.End - 1);
  });
  std::unique_ptr<MergeTy> Merge =
      IsReadable ? MergeTy::create(Host.size()) : nullptr;
  if (!Merge) {
    Notes.noteLeftOut(Notes.describe(Buffer) + " is not mirrored, as " +
                      (IsReadable ? "there is no memory for " +
                                        describeSize(Host.size()) + " more"
                                  : "the host cannot read all of it"));
    return nullptr;
  }
  Mirror = std::make_unique<MirroredBufferTy>(Tracker, Buffer, Host,
                                              std::move(Merge));
  Mirror->Owner = Construct.Stack->findOwner(Host.Begin);
  const memory_map::SharingTy Sharing = findSharing(Host);
  Mirror->IsShared = Sharing > memory_map::SharingTy::Stack;
  Mirror->IsWritable = IsWritable && !Mirror->IsShared;
  Mirror->Variable = CureNotesTy::getVariable(Buffer);
  Mirror->IsNamed = List.names(CureNotesTy::getName(Buffer));
  Mirror->LastLook = Construct.Number;
  // A signal's frame and the system's own calls use a stack unannounced.
  const auto [Low, High] = getStackBounds();
  Mirror->MayClosePages = OnNeed && Mirror->IsWritable && !Tracker.IsUnified &&
                          Sharing == memory_map::SharingTy::Private &&
                          !(Host & RangeTy{Low, High});
  Buffer.IsCarried = true;
  // Without a selector that names it, such a write loses nothing.
  if (Mirror->IsNamed)
    wantWritesTo(Host);
  return Mirror.get();
}

void MirrorCureTy::adopt(const TrackedConstructTy &Construct, BufferTy &Buffer,
                         bool IsZeroed) {
  if (!Buffer.Host || !(FollowsAll || List.hasSites() ||
                        List.names(CureNotesTy::getName(Buffer))))
    return;
  MirroredBufferTy *Mirror = start(Construct, Buffer, Buffer.Host);
  if (!Mirror)
    return;
  const DeviceRangeTy OnDevice = Buffer.toDevice(Buffer.Host);
  SmallVector<RangeTy, 1> Unfilled;
  {
    const GuardTy Guard(ModelLock);
    Unfilled =
        Buffer.LastWriters.find(Buffer.toOffsets(OnDevice), WriterTy::Nobody);
    Buffer.IsMarked = false;
  }
  MergeTy &Merge = *Mirror->Merge;
  bool HasFailed = Buffer.IsGlobal &&
                   !Tracker.Devices.read(Buffer, OnDevice, Merge.getBase());
  // The copies give the base its other bytes, once they are taken account of.
  for (const RangeTy Offsets : Unfilled) {
    const DeviceRangeTy Part = Buffer.atOffsets(Offsets);
    Merge.Filling = IsZeroed ? 0 : MirrorFilling;
    writePattern(Mirror->getBaseOf(Buffer.toHost(Part)),
                 RangeTy::at(Offsets.Begin - Buffer.Lead, Offsets.size()),
                 *Merge.Filling);
    HasFailed |= !IsZeroed &&
                 !Tracker.Devices.write(Buffer, Part,
                                        Mirror->getBaseOf(Buffer.toHost(Part)));
  }
  if (HasFailed) {
    Notes.noteLeftOut(Notes.describe(Buffer) +
                      " is not mirrored, as a copy failed");
    return forget(Buffer);
  }
  if (Buffer.IsGlobal)
    Tracker.Host.useUnseen(Buffer.Host,
                           [&] { fixAddressesOfGlobal(Merge, Buffer.Host); });
}

void MirrorCureTy::adoptLeftOvers(const TrackedConstructTy &Construct) {
  const MapListTy &Maps = Construct.Event.Maps;
  for (size_t I = 0; I < Maps.Count; ++I) {
    const int64_t Type = Maps.Types[I];
    if (!(Type & (MapListTy::To | MapListTy::From)) ||
        (Type & (MapListTy::Literal | MapListTy::Private)))
      continue;
    const RangeTy Named = RangeTy::of(Maps.Pointers[I], Maps.Sizes[I]);
    const bool IsLocal = Construct.Stack->contains(Named.Begin);
    SmallVector<std::pair<BufferTy *, RangeTy>, 1> Reused;
    {
      const GuardTy Guard(ModelLock);
      Tracker.Buffers.forEachMirrorOf(Named, [&](BufferTy &Buffer) {
        if (const RangeTy Part =
                Named & Buffer.Host & (IsLocal ? Named : Buffer.ReusedBlock))
          Reused.emplace_back(&Buffer, Part);
      });
    }
    for (const auto &[Buffer, Part] : Reused) {
      const MirroredBufferTy *Old = Buffer->get<StateTy>().Mirror.get();
      MirroredBufferTy *New =
          Old && Old->isHostGone() ? start(Construct, *Buffer, Part) : nullptr;
      if (!New)
        continue;
      New->IsLeftOver = true;
      if (!Tracker.Devices.read(*Buffer, Buffer->toDevice(Part),
                                New->Merge->getBase()))
        forget(*Buffer);
    }
  }
}

void MirrorCureTy::forget(BufferTy &Buffer) {
  std::unique_ptr<MirroredBufferTy> &Mirror = Buffer.get<StateTy>().Mirror;
  if (Mirror && !Mirror->isHostGone())
    catchUp(*Mirror, Mirror->Host);
  Mirror.reset();
}

MirroredBufferTy *MirrorCureTy::findUsable(const BufferTy &Buffer) {
  MirroredBufferTy *Mirror = Buffer.get<StateTy>().Mirror.get();
  if (!Mirror)
    return nullptr;
  if (hits::hasLostFree()) {
    Notes.noteLeftOut("nothing is mirrored any longer, as the program has "
                      "freed memory faster than that could be followed");
    return nullptr;
  }
  if (Mirror->isHostGone()) {
    // A descriptor's temporary often ends before its mapping does.
    if (!CureNotesTy::getName(Buffer).Text.empty() &&
        Mirror->Merge->FixedWords.empty())
      Notes.noteLeftOut(Notes.describe(Buffer) +
                        " is no longer mirrored, as its host memory is gone");
    return nullptr;
  }
  if (Mirror->Pages.isLost()) {
    Mirror->Pages.giveUp();
    if (!std::exchange(Mirror->PutOff, {}).empty())
      carry(nullptr, *Mirror, CureKindTy::Download, Mirror->Host,
            /*AreClosed=*/false);
  }
  return Mirror->HasFailed ? nullptr : Mirror;
}

void MirrorCureTy::catchUp(MirroredBufferTy &Mirror, RangeTy Within) {
  if (Mirror.PutOff.empty() || Mirror.Pages.isLost())
    return;
  const RangeTy Carried =
      carry(nullptr, Mirror, CureKindTy::Download,
            Mirror.Pages.findClosed(Within), /*AreClosed=*/true)
          .Carried;
  // Which of them has written these bytes is for a search to find out.
  for (SiteTy *Site : Mirror.PutOff)
    noteCarried(CureKindTy::Download, *Site, nullptr, Mirror, Carried,
                Mirror.LastLook);
  if (Within.contains(Mirror.Host))
    Mirror.PutOff.clear();
}

void MirrorCureTy::supply(RangeTy Host) {
  if (!Watches.overlaps(Host))
    return;
  SmallVector<MirroredBufferTy *, 1> Closers;
  {
    const GuardTy Guard(ModelLock);
    Tracker.Buffers.forEachMirrorOf(Host, [&](BufferTy &Buffer) {
      if (MirroredBufferTy *Mirror = Buffer.get<StateTy>().Mirror.get())
        Closers.push_back(Mirror);
    });
  }
  for (MirroredBufferTy *Mirror : Closers) {
    if (Mirror->Pages.isLost() || Mirror->Pages.findClosed(Host).empty())
      continue;
    const RangeTy Pages = Mirror->Pages.chooseToOpen(Host & Mirror->Host);
    catchUp(*Mirror, Pages);
    Mirror->Pages.open(Pages);
  }
}

bool MirrorCureTy::noteCopy(const CopyTy &Copy) {
  bool IsNews = false;
  if (MirroredBufferTy *Mirror =
          Copy.Target ? findUsable(*Copy.Target) : nullptr)
    if (const RangeTy Part = Copy.Target->toHost(Copy.To) & Mirror->Host) {
      // Whatever the host had there is now out of date.
      supply(Part);
      Mirror->takeHostAsBase(Part);
      if (Part == Mirror->Host)
        Mirror->Merge->Filling.reset();
      if (Copy.IsAttachment)
        Mirror->Merge->FixedWords.insert(Part.Begin - Mirror->Host.Begin);
      IsNews = !Copy.IsAttachment && !Copy.isWithinMapping();
    }
  if (!Copy.isDownload())
    return IsNews;

  SmallVector<BufferRefTy, 1> Written;
  {
    const GuardTy Guard(ModelLock);
    Tracker.Buffers.forEachMirrorOf(
        Copy.Host, [&](BufferTy &Buffer) FORCE_SYNC_REQUIRES(ModelLock) {
          Written.push_back(Tracker.Buffers.find(Buffer.Range.Begin));
        });
  }
  for (const BufferRefTy &Buffer : Written) {
    MirroredBufferTy *Mirror = findUsable(*Buffer);
    const RangeTy Part = Mirror ? Copy.Host & Mirror->Host : RangeTy();
    if (Part && Buffer == Copy.Source && Copy.isWithinMapping())
      Mirror->takeHostAsBase(Part);
    else if (Part)
      Mirror->HasFailed |= !Tracker.Devices.read(
          *Buffer, Buffer->toDevice(Part), Mirror->getBaseOf(Part));
  }
  return false;
}

/// A call may have written the bytes that the host had. They count as changed
/// once the base has the device's.
void MirrorCureTy::noteHostWrites(const TrackedConstructTy &Construct,
                                  MirroredBufferTy &Mirror) {
  BufferTy &Buffer = Mirror.Buffer;
  SmallVector<RangeTy, 1> Written;
  {
    const GuardTy Guard(ModelLock);
    Written = Buffer.LastWriters.find(
        Buffer.toOffsets(Buffer.toDevice(Mirror.Host)), WriterTy::Host);
    for (const RangeTy Offsets : Written)
      Buffer.LastWriters.set(Offsets, WriterTy::Both);
  }
  AddressFinderTy Addresses(Tracker);
  for (const RangeTy Offsets : Written) {
    const DeviceRangeTy Part = Buffer.atOffsets(Offsets);
    char *Base = Mirror.getBaseOf(Buffer.toHost(Part));
    std::vector<char> OfDevice(Part.size());
    Mirror.HasFailed |=
        !Construct.readAsUploaded(Buffer, Part, OfDevice.data());
    // The device's own pointers must go on looking changed, or they would be
    // overwritten.
    SmallVector<size_t> Pointers;
    forEachAddress(OfDevice, Addresses,
                   [&](size_t At, uintptr_t) { Pointers.push_back(At); });
    for (const size_t At : Pointers)
      std::memcpy(&OfDevice[At], Base + At, sizeof(void *));
    copy(OfDevice, Base);
  }
}

bool MirrorCureTy::isSelected(CureKindTy Kind, SiteTy &Site,
                              const BufferTy &Buffer) {
  const auto [Known, IsNew] = Selected.try_emplace(
      {static_cast<unsigned>(Kind), &Site, Buffer.Made.Site,
       Buffer.get<StateTy>().Mirror->Variable});
  if (IsNew) {
    const LocationTy &Location = Notes.locate(Site);
    Known->second = List.matchSite(Location);
    Known->second |=
        Buffer.Made.Site && List.matchSite(Notes.locate(*Buffer.Made.Site));
    Known->second |=
        List.matchVariable(CureNotesTy::getName(Buffer), Kind, Location);
  }
  return Known->second;
}

void MirrorCureTy::noteCarried(CureKindTy Kind, SiteTy &Site,
                               const NameTy *Name,
                               const MirroredBufferTy &Mirror, RangeTy Offsets,
                               uint64_t Number) {
  if (!Offsets)
    return;
  Notes.noteApplied(Kind, Site, &Mirror.Buffer, [&](CureRecordTy &Cure) {
    Cure.NameAtSite = Name ? getBaseName(Name->Text) : "";
    Cure.IsLeftOver = Mirror.IsLeftOver;
    Cure.Offset = Mirror.Host.Begin - Mirror.Buffer.Host.Begin + Offsets.Begin;
    Cure.NumBytes = Offsets.size();
    Cure.AfterConstruct = Mirror.LastLook;
    Cure.BeforeConstruct = Number;
  });
}

MergeTy::ResultTy MirrorCureTy::carry(const TrackedConstructTy *Construct,
                                      MirroredBufferTy &Mirror, CureKindTy Kind,
                                      ArrayRef<RangeTy> Parts, bool AreClosed,
                                      MergeTy::ResultTy Result) {
  const bool IsUpload = Kind == CureKindTy::Upload;
  const bool IsSourceLater =
      !(IsUpload ? Mirror.HasSkippedUpload : Mirror.HasSkippedDownload);
  AddressFinderTy Addresses(Tracker);
  const MergeTy::RequestTy Request{
      IsUpload, Mirror.IsNamed && (IsUpload || IsSourceLater), IsSourceLater,
      IsAlone, Addresses};
  for (const RangeTy Part : Parts)
    if (!Mirror.HasFailed &&
        !Mirror.carry(Construct, Request, Part, AreClosed, Result)) {
      Mirror.HasFailed = true;
      Notes.noteLeftOut(Notes.describe(Mirror.Buffer) +
                        " is no longer mirrored, as a copy failed");
    }
  if (Result.HasConflict && !List.isEmpty())
    Notes.noteLeftOut(
        "the host and the device have both changed an element of " +
        Notes.describe(Mirror.Buffer) + ", so each keeps its own value");
  if (Result.HasKeptPointer && !List.isEmpty() &&
      std::exchange(Mirror.MayHaveNoPointers, false))
    Notes.noteLeftOut(Notes.describe(Mirror.Buffer) +
                      " holds pointers, of which the host and the device each "
                      "keep their own");
  return Result;
}

MergeTy::ResultTy MirrorCureTy::upload(const TrackedConstructTy &Construct,
                                       BufferTy &Buffer, const NameTy *Name,
                                       bool IsForced) {
  MirroredBufferTy *Mirror = findUsable(Buffer);
  if (!Mirror)
    return {};
  SiteTy &Site = *Construct.Place.Site;
  if (Buffer.HasHostWrites.load(std::memory_order_relaxed) &&
      Buffer.HasHostWrites.exchange(false))
    noteHostWrites(Construct, *Mirror);
  // What this kernel writes is not to be carried with what earlier ones have.
  if (Construct.isKernel() && !Mirror->PutOff.empty() &&
      !isSelected(CureKindTy::Download, Site, Buffer))
    catchUp(*Mirror, Mirror->Host);

  const bool IsChosen = isSelected(CureKindTy::Upload, Site, Buffer);
  MergeTy::ResultTy Result;
  if (IsChosen || IsForced) {
    Result = carry(&Construct, *Mirror, CureKindTy::Upload,
                   Mirror->Pages.getOpen(), /*AreClosed=*/false);
    if (std::exchange(Mirror->HasUnseenPages, false))
      Result = carry(&Construct, *Mirror, CureKindTy::Upload,
                     Mirror->Pages.findClosed(Mirror->Host), /*AreClosed=*/true,
                     Result);
  }
  if (IsChosen)
    noteCarried(CureKindTy::Upload, Site, Name, *Mirror, Result.Carried,
                Construct.Number);
  Mirror->HasSkippedUpload = !IsChosen && !IsForced;
  // A pointer may lie across the end of a page. A copy for the host's sake must
  // not wait for the lock of the mappings.
  if (Construct.isKernel() && Mirror->MayClosePages &&
      Mirror->Pages.countPass() && Mirror->MayHaveNoPointers &&
      Tracker.Devices.mayCopyWhileMapping() && Mirror->Pages.close(OnNeed))
    Mirror->HasUnseenPages |= Mirror->HasSkippedUpload || !IsAlone;
  Mirror->LastLook = Construct.Number;
  return Result;
}

MergeTy::ResultTy MirrorCureTy::download(const TrackedConstructTy &Construct,
                                         BufferTy &Buffer, const NameTy *Name,
                                         bool IsForced) {
  MirroredBufferTy *Mirror = findUsable(Buffer);
  if (!Mirror)
    return {};
  SiteTy &Site = *Construct.Place.Site;
  const bool IsChosen = isSelected(CureKindTy::Download, Site, Buffer);
  if (IsChosen && Mirror->IsShared &&
      std::exchange(Mirror->IsSharingUnsaid, false))
    Notes.noteLeftOut(Notes.describe(Buffer) +
                      " is mirrored only to the device, as a file or another "
                      "process shares its host memory");
  MergeTy::ResultTy Result;
  if ((IsChosen || IsForced) && Mirror->IsWritable) {
    Result = carry(nullptr, *Mirror, CureKindTy::Download,
                   Mirror->Pages.getOpen(), /*AreClosed=*/false);
    if (Mirror->Pages.isInUse() && !is_contained(Mirror->PutOff, &Site))
      Mirror->PutOff.push_back(&Site);
  }
  if (IsChosen)
    noteCarried(CureKindTy::Download, Site, Name, *Mirror, Result.Carried,
                Construct.Number);
  Mirror->HasSkippedDownload = !IsChosen && !IsForced;
  return Result;
}

} // namespace llvm::omp::target::force_sync
