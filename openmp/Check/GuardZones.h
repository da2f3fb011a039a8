//===- GuardZones.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Bytes of a known pattern round each buffer, which show a write outside it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_GUARDZONES_H
#define OMPSYNC_CHECK_GUARDZONES_H

#include "Check/DeviceMemory.h"
#include "Check/FindingTable.h"

namespace llvm::omp::target::force_sync {

namespace guards {

/// As large as the buffer, within bounds for one and for all. Each zone keeps
/// the buffer's alignment.
PaddingTy reserve(uint64_t Size);
void giveBack(PaddingTy Padding);

/// These two call the runtime.
bool fill(const DeviceMemoryTy &Memory, const BufferTy &Buffer);
/// Returns the damaged bytes, and mends them. Unless \p IsThorough, a zone
/// whose near end is whole is taken to be whole.
RangeTy inspect(const DeviceMemoryTy &Memory, const BufferTy &Buffer,
                bool IsThorough);

/// Whether an inspection that is not thorough finds \p Damage.
bool isNear(const BufferTy &Buffer, RangeTy Damage);

/// The buffer that a write of \p Range starts in or near, but goes outside of.
BufferRefTy findOverrun(const DeviceMemoryTy &Memory, RangeTy Range);

/// With \p IsInDoubt, the kernel is one of several that may have done it.
void report(FindingTableTy &Findings, const BufferTy &Buffer, RangeTy Damage,
            const PlaceTy &Writer, StringRef What, bool IsInDoubt = false);

} // namespace guards

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_GUARDZONES_H
