//===- GuardZones.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The bytes before and after a buffer, which show a write that has strayed.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_GUARDZONES_H
#define OMPSYNC_BUFFERS_GUARDZONES_H

#include "Buffers/DeviceMemory.h"

namespace llvm::omp::target::force_sync {

namespace guards {

/// The near end of a zone is this many bytes next to the buffer.
constexpr uint64_t NearSize = 256;

/// Returns the zone after or before \p Buffer, or the nearest \p Limit bytes.
inline DeviceRangeTy getZone(const BufferTy &Buffer, bool IsBack,
                             uint64_t Limit = UINT64_MAX) {
  const uint64_t Size = std::min<uint64_t>(
      IsBack ? Buffer.Padding.Back : Buffer.Padding.Front, Limit);
  return IsBack ? DeviceRangeTy{Buffer.Range.End, Buffer.Range.End + Size}
                : DeviceRangeTy{Buffer.Range.Begin - Size, Buffer.Range.Begin};
}

inline bool isNear(const BufferTy &Buffer, DeviceRangeTy Damage) {
  return Damage & getZone(Buffer, true, NearSize) ||
         Damage & getZone(Buffer, false, NearSize);
}

enum class LookTy : uint8_t {
  None,
  /// This takes a zone to be whole if its near end is. It is only for a buffer
  /// that the host can read in place.
  NearEnds,
  Whole,
};

bool fill(const DeviceMemoryTy &Memory, const BufferTy &Buffer);

/// Returns the damaged bytes, and mends them.
DeviceRangeTy inspect(const DeviceMemoryTy &Memory, const BufferTy &Buffer,
                      LookTy Look);

} // namespace guards

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_GUARDZONES_H
