//===- BufferTable.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which device buffer mirrors which memory of the host.
//
//===----------------------------------------------------------------------===//

#include "Buffers/BufferTable.h"
#include "Formats/Cures.h"

namespace llvm::omp::target::force_sync {

void BufferTableTy::add(const BufferRefTy &Buffer) {
  if (const auto Old = Buffers.find(Buffer->Range.Begin); Old != Buffers.end())
    release(BufferRefTy(Old->second), {});
  Buffer->Number = ++LastNumber;
  Buffers[Buffer->Range.Begin] = Buffer;
  if (!Buffer->Host)
    return;
  forEachMirrorOf(Buffer->Host, [&](BufferTy &Older) {
    Older.IsUnmapped |= Older.Device == Buffer->Device;
  });
  ByHost.emplace(Buffer->Host.Begin, Buffer.get());
  HostStarts.add(Buffer->Host.Begin);
}

void BufferTableTy::forgetHost(const BufferTy &Buffer) {
  const auto Mirrored = make_range(ByHost.equal_range(Buffer.Host.Begin));
  const auto Entry = find_if(
      Mirrored, [&](const auto &Mirror) { return Mirror.second == &Buffer; });
  FORCE_SYNC_ASSERT(Entry != Mirrored.end(), "each mirror is in the index");
  ByHost.erase(Entry);
  HostStarts.remove(Buffer.Host.Begin);
}

void BufferTableTy::correctHost(BufferTy &Buffer, DeviceAddressTy Start) {
  if (Buffer.Range.contains(Start)) {
    Buffer.Lead = Start - Buffer.Range.Begin;
    Buffer.Host.End -= Buffer.Lead;
  } else {
    forgetHost(Buffer);
    Buffer.Host = {};
  }
}

void BufferTableTy::release(const BufferRefTy &Buffer, const PlaceTy &Place) {
  constexpr size_t NumRemembered = 256;
  if (Buffer->IsReleased.exchange(true))
    return;
  Buffer->IsUnmapped = true;
  Buffers.erase(Buffer->Range.Begin);
  if (Buffer->Host)
    forgetHost(*Buffer);
  Released.push_back({Buffer, Place});
  if (Released.size() > NumRemembered)
    Released.pop_front();
}

std::pair<BufferRefTy, BufferRefTy>
BufferTableTy::findNeighbours(DeviceAddressTy Address) const {
  const auto Next = Buffers.upper_bound(Address);
  return {Next == Buffers.end() ? nullptr : Next->second,
          Next == Buffers.begin() ? nullptr : std::prev(Next)->second};
}

const BufferRefTy &BufferTableTy::find(DeviceAddressTy Address) const {
  // Most of what is asked about is a small number, such as a loop's bound.
  if (Buffers.empty() || Address < Buffers.begin()->first)
    return None;
  const auto Place = std::prev(Buffers.upper_bound(Address));
  return Place->second->Range.contains(Address) ? Place->second : None;
}

void BufferTableTy::forEachMirrorOf(
    RangeTy Host, function_ref<void(BufferTy &)> Visit) const {
  // Mappings overlap only across devices, so few start before one that does.
  constexpr int MostDevices = 16;
  auto Place = ByHost.lower_bound(Host.Begin);
  for (int Count = 0; Count < MostDevices && Place != ByHost.begin(); ++Count)
    --Place;
  for (; Place != ByHost.end() && Place->first < Host.End; ++Place)
    if (Place->second->Host & Host)
      Visit(*Place->second);
}

const BufferTy *BufferTableTy::findLaterSection(uintptr_t Pointer,
                                                const NameTy *Name,
                                                int Device) const {
  auto Place = ByHost.upper_bound(Pointer);
  while (Place != ByHost.end() && Place->second->Device != Device)
    ++Place;
  if (!Pointer || Place == ByHost.end())
    return nullptr;
  const BufferTy &Next = *Place->second;
  const bool HasItsName =
      Name && Next.Variable &&
      getBaseName(Name->Text) == getBaseName(Next.Variable->Text);
  // A halo or an offset is small beside its section.
  return HasItsName || Next.Host.Begin - Pointer <= Next.Host.size() / 2
             ? &Next
             : nullptr;
}

const BufferTy *BufferTableTy::findAttached(uintptr_t Pointer,
                                            DeviceAddressTy OnDevice) const {
  // Other sections of the array, or other devices' copies, may come between.
  constexpr int MostTried = 64;
  auto Place = ByHost.lower_bound(Pointer);
  for (int Count = 0; Count < MostTried && Place != ByHost.end();
       ++Count, ++Place)
    if (Place->second->toDevice(Pointer) == OnDevice)
      return Place->second;
  return nullptr;
}

void BufferTableTy::rememberMirror(uintptr_t Host, DeviceAddressTy Address) {
  // Nothing tells us when a pointer that the program has associated is let go.
  if (const BufferRefTy &Buffer = find(Address);
      Buffer && Buffer->Host.contains(Host) &&
      Buffer->toDevice(Host) == Address)
    Mirrors[getSlot(Host)] = Buffer;
}

void BufferTableTy::notePointers(BufferTy &Buffer, size_t Offset,
                                 ArrayRef<char> Bytes) {
  for (uintptr_t At = 0, Word; At + sizeof(Word) <= Bytes.size();
       At += sizeof(Word)) {
    std::memcpy(&Word, &Bytes[At], sizeof(Word));
    if (find(DeviceAddressTy(Word)))
      Buffer.Pointers[Offset + At] = DeviceAddressTy(Word);
  }
}

void BufferTableTy::removeGlobalsOf(const void *Module) {
  erase_if(Links, [&](const auto &Link) { return Link.first == Module; });
  erase_if(Globals, [&](const GlobalTy &Global) {
    for (const auto &[Device, Copy] : Global.Copies)
      if (Copy && Global.Module == Module)
        release(Copy, {});
    return Global.Module == Module;
  });
}

SmallVector<BufferRefTy, 0> BufferTableTy::draftGlobalCopies(int Device) {
  SmallVector<BufferRefTy, 0> Drafts;
  for (GlobalTy &Global : Globals) {
    if (!Global.Copies.try_emplace(Device).second)
      continue;
    BufferTy &Draft = *Drafts.emplace_back(std::make_shared<BufferTy>());
    Draft.Host = Global.Host;
    Draft.Variable = Global.Variable;

    Draft.Device = Device;
    Draft.IsGlobal = true;
  }
  return Drafts;
}

void BufferTableTy::addGlobalCopy(const BufferRefTy &Copy) {
  const auto Global = find_if(
      Globals, [&](const GlobalTy &Known) { return Known.Host == Copy->Host; });
  if (Copy->Range && Global != Globals.end())
    add(Global->Copies[Copy->Device] = Copy);
}

} // namespace llvm::omp::target::force_sync
