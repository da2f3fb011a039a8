//===- Leads.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What may be why a synchronized run goes wrong. A kernel's reads are not seen,
// so correct programs have each of these too.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_LEADS_H
#define OMPSYNC_CHECK_LEADS_H

#include "Check/DeviceMemory.h"
#include "Check/FindingTable.h"

namespace llvm::omp::target::force_sync {

/// Fills fresh memory. As a float or a double it is a NaN.
constexpr uint32_t PoisonPattern = 0xFFF7A5C9;

/// Larger buffers are neither poisoned nor hashed.
constexpr size_t MaxLeadSize = size_t{16} << 20;

enum class LeadTy : uint8_t {
  /// The host has changed it since the last copy.
  Stale,
  /// A kernel's result is released, and nothing has read it.
  Dropped,
  Uninitialized,
  UninitializedDownload,
  /// Its host memory was freed, or its function has returned.
  Dangling,
  /// It holds an address of the host.
  HostPointerInside,
  /// It is a pointer to what is not mapped, so the kernel gets the host's.
  HostPointer,
};

void reportLead(FindingTableTy &Findings, LeadTy Lead, const BufferTy &Buffer,
                const PlaceTy &User);

/// Nothing if the host cannot read the range, or if it is too large.
std::optional<uint64_t> hashHost(RangeTy Range, bool IsSurelyThere = false);

/// A thing so small that only the host writes is a setting, and is meant to be
/// read.
constexpr size_t SettingSize = 256;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_LEADS_H
