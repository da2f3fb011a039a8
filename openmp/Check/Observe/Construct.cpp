//===- Construct.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the observers of one construct share.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Construct.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

/// flang makes a copy of a dummy array's descriptor to map it. That of a
/// pointer or an allocatable is the program's own.
static bool isDescriptorOfDummy(RangeTy Host) {
  // This is the start of a CFI_cdesc_t, whose version is a date.
  struct {
    uint64_t Address, ElementSize;
    int32_t Version;
    uint8_t Rank, Type, Attribute;
  } Start;
  constexpr size_t LargestSize = 512;
  return Host.size() >= sizeof(Start) && Host.size() <= LargestSize &&
         readSafely(Host.Begin, Start) &&
         (Start.Version == 20180515 || Start.Version == 20240719) &&
         Start.Attribute == 0;
}

bool ConstructTy::isUsersMemory(RangeTy Host, int Item) const {
  const MapListTy &Maps = Event.Maps;
  if (Event.Kind == ConstructKindTy::Call)
    return !Place.Site->HasOwnHostBuffer;
  if (Item < 0) {
    // A mapper's items are in no list.
    bool IsMirrored = false;
    const GuardTy Guard(ModelLock);
    Model.Buffers.forEachMirrorOf(Host, [&](const BufferTy &Buffer) {
      IsMirrored |= Buffer.Variable && Buffer.Host.contains(Host);
    });
    return IsMirrored;
  }
  // The task's own record holds copies of what is private.
  uint64_t RecordSize = 4096;
  for (size_t I = 0; I < Maps.Count; ++I)
    RecordSize += 64 + (Maps.Types[I] & MapListTy::Private ? Maps.Sizes[I] : 0);
  const bool IsPrivate = Maps.Types[Item] & MapListTy::Private;
  const bool IsUnnamed = Maps.isUnnamed(Item);
  const bool IsInRecord =
      Issuer.Descriptor &&
      RangeTy::of(Issuer.Descriptor, RecordSize).contains(Host.Begin);
  if ((IsPrivate || IsUnnamed) && IsInRecord)
    return false;
  // flang maps lengths, bounds and some descriptors from temporaries, which the
  // program knows nothing of.
  const auto [Low, High] = getStackBounds();
  if (!IsInRecord && !Issuer.Stack->contains(Host.Begin) &&
      !RangeTy{Low, High}.contains(Host.Begin))
    return true;
  return !(IsUnnamed && Host.size() <= 2 * sizeof(int64_t)) &&
         !isDescriptorOfDummy(Host);
}

} // namespace llvm::omp::target::force_sync
