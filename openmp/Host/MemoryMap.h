//===- MemoryMap.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The protection that the program's own pages have, so that they can get it
// back.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_MEMORYMAP_H
#define OMPSYNC_HOST_MEMORYMAP_H

#include "Support/Range.h"

#include <optional>

namespace llvm::omp::target::force_sync {

namespace memory_map {

/// Returns the protection of \p Pages, if they all have the same. Only one
/// thread at a time may call this.
std::optional<int> findProtection(RangeTy Pages);

/// The later of these count for more.
enum class SharingTy : uint8_t {
  Private,
  /// It is the stack of the first thread.
  Stack,
  /// It has no name. A child may share it, or a driver may have made it.
  Anonymous,
  /// A file or another process has the same bytes.
  Named,
};
/// The same rule holds for calling this.
SharingTy findSharing(RangeTy Range);

/// The program may have made pages that are not plainly readable, writable and
/// its own.
/// This is async-signal-safe.
void noteChange();

} // namespace memory_map

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_MEMORYMAP_H
