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
#include "llvm/Support/Endian.h"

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
    const uint32_t Pattern = getPattern(Buffer, IsBack);
    if (End.size() != NearSize)
      return !findDamage(End, End.getPointer(), Pattern);
    // Each launch does this, and the compiler makes vector code of it.
    const uint32_t Wanted =
        rotr(Pattern, static_cast<int>(End.Begin % sizeof(Pattern) * 8));
    uint32_t Differing = 0;
    for (size_t At = 0; At < NearSize; At += sizeof(Pattern))
      Differing |= support::endian::read32le(End.getPointer() + At) ^ Wanted;
    return !Differing;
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
