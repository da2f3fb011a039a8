//===- GuardZones.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The bytes before and after a buffer, which show a write that has strayed.
//
//===----------------------------------------------------------------------===//

#include "Buffers/GuardZones.h"
#include "Buffers/Patterns.h"

#include "llvm/ADT/bit.h"

namespace llvm::omp::target::force_sync {

namespace guards {

static uint32_t getPattern(const BufferTy &Buffer, bool IsBack) {
  return makePattern(IsBack ? MarkKindTy::PastTheEnd
                            : MarkKindTy::BeforeTheStart,
                     Buffer.Mark);
}

bool fill(const DeviceMemoryTy &Memory, const BufferTy &Buffer) {
  return Memory.fill(Buffer, getZone(Buffer, false),
                     getPattern(Buffer, false)) &&
         Memory.fill(Buffer, getZone(Buffer, true), getPattern(Buffer, true));
}

static DeviceRangeTy inspectZone(const DeviceMemoryTy &Memory,
                                 const BufferTy &Buffer, bool IsBack) {
  const DeviceRangeTy Zone = getZone(Buffer, IsBack);
  const uint32_t Pattern = getPattern(Buffer, IsBack);
  const char *InPlace = DeviceMemoryTy::findInPlace(Buffer, Zone);
  const std::unique_ptr<char[]> Copy(InPlace || !Zone ? nullptr
                                                      : new char[Zone.size()]);
  if (!Zone || (Copy && !Memory.read(Buffer, Zone, Copy.get())))
    return {};
  return onDevice(
      findDamage(Zone.flatten(), InPlace ? InPlace : Copy.get(), Pattern));
}

static bool areNearEndsWhole(const BufferTy &Buffer) {
  auto IsWhole = [&](bool IsBack) {
    const RangeTy End = getZone(Buffer, IsBack, NearSize).flatten();
    constexpr size_t Period = sizeof(uint32_t);
    const uint32_t First = rotr(getPattern(Buffer, IsBack),
                                static_cast<int>(End.Begin % Period * 8));
    return !End || (!std::memcmp(End.getPointer(), &First, Period) &&
                    !std::memcmp(End.getPointer(), End.getPointer() + Period,
                                 End.size() - Period));
  };
  return IsWhole(/*IsBack=*/true) && IsWhole(/*IsBack=*/false);
}

DeviceRangeTy inspect(const DeviceMemoryTy &Memory, const BufferTy &Buffer,
                      LookTy Look) {
  FORCE_SYNC_ASSERT(Look != LookTy::NearEnds || Buffer.IsOnHostDevice,
                    "near ends are looked at only in place");
  if (Look == LookTy::None ||
      (Look == LookTy::NearEnds && areNearEndsWhole(Buffer)))
    return {};
  for (const bool IsBack : {true, false}) {
    const DeviceRangeTy Damage = inspectZone(Memory, Buffer, IsBack);
    if (Damage && (Look == LookTy::Whole || isNear(Buffer, Damage))) {
      fill(Memory, Buffer);
      return Damage;
    }
  }
  return {};
}

} // namespace guards

} // namespace llvm::omp::target::force_sync
