//===- DeviceMemory.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The device's buffers.
//
//===----------------------------------------------------------------------===//

#include "Check/DeviceMemory.h"

namespace llvm::omp::target::force_sync {

void DeviceMemoryTy::add(const BufferRefTy &Buffer) {
  if (const auto Old = Buffers.find(Buffer->Range.Begin); Old != Buffers.end())
    release(BufferRefTy(Old->second), {});
  Buffers[Buffer->Range.Begin] = Buffer;
  if (!Buffer->Host)
    return;
  forEachMirrorOf(Buffer->Host, [&](BufferTy &Older) {
    Older.IsUnmapped |= Older.Device == Buffer->Device;
  });
  ByHost.emplace(Buffer->Host.Begin, Buffer.get());
}

void DeviceMemoryTy::release(const BufferRefTy &Buffer, const PlaceTy &Place) {
  constexpr size_t MaxReleased = 256;
  Buffers.erase(Buffer->Range.Begin);
  Buffer->IsReleased = Buffer->IsUnmapped = true;
  for (auto Mirror = ByHost.lower_bound(Buffer->Host.Begin);
       Mirror != ByHost.end() && Mirror->first == Buffer->Host.Begin;)
    Mirror = Mirror->second == Buffer.get() ? ByHost.erase(Mirror)
                                            : std::next(Mirror);
  Released.push_back({Buffer, Place});
  if (Released.size() > MaxReleased)
    Released.pop_front();
}

std::pair<BufferRefTy, BufferRefTy>
DeviceMemoryTy::findNeighbours(uintptr_t Address) const {
  const auto Next = Buffers.upper_bound(Address);
  return {Next == Buffers.end() ? nullptr : Next->second,
          Next == Buffers.begin() ? nullptr : std::prev(Next)->second};
}

const BufferRefTy &DeviceMemoryTy::find(uintptr_t Address) const {
  // Most of what is asked about is a small number, such as a loop's bound.
  if (Buffers.empty() || Address < Buffers.begin()->first)
    return None;
  const auto Place = std::prev(Buffers.upper_bound(Address));
  return Place->second->Range.contains(Address) ? Place->second : None;
}

void DeviceMemoryTy::forEachMirrorOf(
    RangeTy Host, function_ref<void(BufferTy &)> Visit) const {
  // Mappings overlap only across devices, so few start before one that does.
  constexpr int MaxDevices = 16;
  auto Place = ByHost.lower_bound(Host.Begin);
  for (int Count = 0; Count < MaxDevices && Place != ByHost.begin(); ++Count)
    --Place;
  for (; Place != ByHost.end() && Place->first < Host.End; ++Place)
    if (Place->second->Host & Host)
      Visit(*Place->second);
}

void DeviceMemoryTy::findPointers(ArrayRef<char> Bytes,
                                  SmallVectorImpl<uintptr_t> &Pointers) const {
  for (uintptr_t Word; Bytes.size() >= sizeof(Word);
       Bytes = Bytes.drop_front(sizeof(Word))) {
    std::memcpy(&Word, Bytes.data(), sizeof(Word));
    if (find(Word) && !is_contained(Pointers, Word))
      Pointers.push_back(Word);
  }
}

void DeviceMemoryTy::rememberMirror(uintptr_t Host, uintptr_t Address) {
  // Nothing tells us when a pointer that the program has associated is let go.
  if (const BufferRefTy &Buffer = find(Address);
      Buffer && Buffer->Host.contains(Host) &&
      Buffer->toDevice(Host) == Address)
    Mirrors[getSlot(Host)] = Buffer;
}

uintptr_t DeviceMemoryTy::findMapped(const void *Host, int Device) const {
  return reinterpret_cast<uintptr_t>(Devices.GetMappedPointer(Host, Device));
}

bool DeviceMemoryTy::read(const BufferTy &Buffer, RangeTy Range,
                          char *To) const {
  if (!Buffer.IsInReach)
    return !Devices.Copy(To, Range.getPointer(), Range.size(), 0, 0,
                         Devices.GetHostNumber(), Buffer.Device);
  std::memcpy(To, Range.getPointer(), Range.size());
  return true;
}

static void writePattern(char *To, RangeTy Range, uint32_t Pattern) {
  const size_t Seed = std::min(Range.size(), sizeof(Pattern));
  for (size_t I = 0; I < Seed; ++I)
    To[I] = getPatternByte(Pattern, Range.Begin + I);
  for (size_t Done = Seed; Done < Range.size(); Done *= 2)
    std::memcpy(To + Done, To, std::min(Done, Range.size() - Done));
}

bool DeviceMemoryTy::fill(const BufferTy &Buffer, RangeTy Range,
                          uint32_t Pattern) const {
  if (Buffer.IsInReach || !Range) {
    writePattern(Range.getPointer(), Range, Pattern);
    return true;
  }
  const std::unique_ptr<char[]> Bytes(new char[Range.size()]);
  writePattern(Bytes.get(), Range, Pattern);
  return !Devices.Copy(Range.getPointer(), Bytes.get(), Range.size(), 0, 0,
                       Buffer.Device, Devices.GetHostNumber());
}

RangeTy findDamage(RangeTy Range, const char *Bytes, uint32_t Pattern) {
  auto IsWhole = [&](size_t I) {
    return Bytes[I] == getPatternByte(Pattern, Range.Begin + I);
  };
  constexpr size_t Period = sizeof(Pattern);
  size_t First = 0, End = Range.size();
  while (First < std::min(End, Period) && IsWhole(First))
    ++First;
  if (First == End ||
      (First == Period && !std::memcmp(Bytes, Bytes + Period, End - Period)))
    return {};
  // Another thread may have mended it since.
  while (First < End && IsWhole(First))
    ++First;
  while (First < End && IsWhole(End - 1))
    --End;
  return {Range.Begin + First, Range.Begin + End};
}

} // namespace llvm::omp::target::force_sync
