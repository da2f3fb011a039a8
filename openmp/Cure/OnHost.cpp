//===- OnHost.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides whether a kernel can run on the CPU, and carries its data there and
// back.
//
//===----------------------------------------------------------------------===//

#include "Cure/OnHost.h"
#include "Cure/Addresses.h"
#include "Cure/OneThread.h"
#include "Host/Breakpoints.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

MovedKernelTy::MovedKernelTy(TrackerTy &Tracker, ThreadTy &Thread,
                             const LaunchRequestTy &Request)
    : Construct(Tracker, Thread, Event) {
  Event.Kind = ConstructKindTy::Kernel;
  Event.Maps = Request.Arguments.getMaps();
  Construct.Place.Site = Request.Site;
  Construct.Number = Tracker.NumConstructs + 1;
}

void MovedKernelTy::findReach(int Device) {
  TrackerTy &Tracker = Construct.Tracker;
  const MapListTy &Maps = Event.Maps;
  if (Maps.IsUnknown)
    Obstacle = "its arguments cannot be read";
  // The launch would have done this, and the program may ask for their places.
  Tracker.Devices.loadGlobals(Device);
  Construct.findGlobalCopies(Device);
  AddressFinderTy Addresses(Tracker);
  SmallVector<uintptr_t> HostPointers;
  auto NotePointer = [&](size_t, uintptr_t Word) {
    if (Addresses.isOfDevice(Word))
      Obstacle = "it is given a device pointer";
    else if (HostPointers.empty() || HostPointers.back() != Word)
      HostPointers.push_back(Word);
  };
  for (size_t I = 0; I < Maps.Count; ++I) {
    const RangeTy Item = RangeTy::of(Maps.Pointers[I], Maps.Sizes[I]);
    if (PlausibleAddresses.contains(Item.Begin))
      NotePointer(0, Item.Begin);
    if (!Item.Begin || Maps.Types[I] & MapListTy::Literal)
      continue;
    // The fallback gets the host's bytes of a struct, with whatever is in them.
    if (Item && isReadable(Item.Begin) && isReadable(Item.End - 1))
      Tracker.Host.useUnseen(Item, [&] {
        forEachAddress({Item.getPointer(), Item.size()}, Addresses,
                       NotePointer);
      });
    if (Maps.Types[I] & MapListTy::Private)
      continue;
    const DeviceAddressTy Mapped =
        Tracker.Devices.findMapped(Item.Begin, Device);
    if (Item && !Tracker.IsUnified &&
        findSharing(Item) > memory_map::SharingTy::Stack)
      Obstacle = "a file or another process shares the host memory of its data";
    const GuardTy Guard(ModelLock);
    if (const BufferRefTy &Buffer = Tracker.Buffers.find(Mapped);
        Mapped && !(Mapped == DeviceAddressTy(Item.Begin)) &&
        !(Buffer && Buffer->Host))
      Obstacle = "its data is associated with memory that the program manages";
  }
  Construct.findReach(Device, HostPointers, [] {});
}

bool OnHostCureTy::isSelected(SiteTy &Site) {
  if (List.isEmpty())
    return false;
  const auto [Known, IsNew] = Selected.try_emplace(&Site);
  if (IsNew)
    Known->second = List.matchSite(Notes.locate(Site));
  return Known->second;
}

/// Returns why the host cannot be given the kernel's data, if it cannot.
std::string OnHostCureTy::fetchData(MovedKernelTy &Kernel) {
  const TrackedConstructTy &Construct = Kernel.Construct;
  for (const ReachedTy &Reached : Construct.Launch.Reach) {
    const MirroredBufferTy *Found = Mirror.findUsable(*Reached.Buffer);
    if (!Found)
      return "the host has no copy of " + Notes.describe(*Reached.Buffer);
    if (Found->IsShared)
      return "a file or another process shares the host memory of " +
             Notes.describe(*Reached.Buffer);
  }
  for (const ReachedTy &Reached : Construct.Launch.Reach) {
    Mirror.upload(Construct, *Reached.Buffer, Reached.Variable,
                  /*IsForced=*/true);
    const MergeTy::ResultTy Result = Mirror.download(
        Construct, *Reached.Buffer, Reached.Variable, /*IsForced=*/true);
    if (Result.HasKeptPointer)
      return Notes.describe(*Reached.Buffer) +
             " holds pointers of the device's own";
    if (Result.HasConflict)
      return "the host and the device have both changed an element of " +
             Notes.describe(*Reached.Buffer);
  }
  return "";
}

bool OnHostCureTy::begin(MovedKernelTy &Kernel, const LaunchRequestTy &Request,
                         void (*OnEnd)()) {
  const auto [Known, IsNew] = Fallbacks.try_emplace(Request.ReturnAddress);
  if (IsNew)
    Known->second = findFallback(Request.ReturnAddress);
  const FallbackTy &Fallback = Known->second;
  // Any other kernel may start no region, and the next would be the host's.
  const bool IsOneRegion = Request.NumTeams != -1 &&
                           !(Request.NumTeams == 1 && Request.NumThreads == 1);
  constexpr char NoEnd[] = "the end of its fallback cannot be found";

  std::string Obstacle = Kernel.Obstacle;
  if (!Fallback)
    Obstacle =
        "it was compiled with no fallback, as by -fopenmp-offload-mandatory";
  else if (Obstacle.empty() && !IsOneRegion &&
           Fallback.LaterCode == EffectTy::Any)
    Obstacle = NoEnd;
  else if (Obstacle.empty())
    Obstacle = fetchData(Kernel);
  // With no data on the device, nothing has to go back.
  const bool IsEndSeen =
      Obstacle.empty() && (Kernel.Construct.Launch.Reach.empty() ||
                           (Fallback.LaterCode != EffectTy::Any &&
                            breakpoints::set(Fallback.Ends)));
  if (Obstacle.empty() && !IsEndSeen && !IsOneRegion)
    Obstacle = NoEnd;
  if (!Obstacle.empty()) {
    Notes.noteLeftOut("the kernel at " + Notes.describe(*Request.Site) +
                      " stays on the device, as " + Obstacle);
    return false;
  }
  if (IsOneRegion)
    one_thread::setForThisThread(one_thread::ScopeTy::NextRegion,
                                 IsEndSeen ? nullptr : OnEnd);
  Notes.noteApplied(CureKindTy::Host, *Request.Site, nullptr);
  return true;
}

/// Where the fallback has stored an address of the host's end of a mapping, the
/// kernel would have stored that of the device's, and only on the device.
void OnHostCureTy::carryPointers(const MovedKernelTy &Kernel,
                                 MirroredBufferTy &Table) {
  const ArrayRef Reach = Kernel.Construct.Launch.Reach;
  AddressFinderTy Addresses(Tracker);
  char *Host = Table.Host.getPointer(), *Base = Table.Merge->getBase();

  forEachAddress(
      {Host, Table.Host.size()}, Addresses, [&](size_t At, uintptr_t Word) {
        if (At % sizeof(Word) || !std::memcmp(Base + At, &Word, sizeof(Word)) ||
            Table.Merge->FixedWords.count(At))
          return;
        const auto *Target = find_if(Reach, [&](const ReachedTy &Reached) {
          return Reached.Buffer->Host.contains(Word);
        });
        if (Target == Reach.end())
          Target = find_if(Reach, [&](const ReachedTy &Reached) {
            return Reached.Buffer->Host.End == Word;
          });
        if (Target == Reach.end())
          return;
        const auto Pointer =
            static_cast<uintptr_t>(Target->Buffer->toDevice(Word));
        Table.HasFailed |= !Tracker.Devices.write(
            Table.Buffer,
            Table.Buffer.toDevice(RangeTy::of(Host + At, sizeof(Word))),
            reinterpret_cast<const char *>(&Pointer));
        std::memcpy(Host + At, Base + At, sizeof(Word));
      });
}

void OnHostCureTy::end(MovedKernelTy &Kernel) {
  for (const ReachedTy &Reached : Kernel.Construct.Launch.Reach)
    if (MirroredBufferTy *Found = Mirror.findUsable(*Reached.Buffer)) {
      if (Found->IsWritable)
        Tracker.Host.useUnseen(Found->Host,
                               [&]() FORCE_SYNC_REQUIRES(CarryLock) {
                                 carryPointers(Kernel, *Found);
                               });
      Mirror.upload(Kernel.Construct, *Reached.Buffer, Reached.Variable,
                    /*IsForced=*/true);
    }
}

} // namespace llvm::omp::target::force_sync
