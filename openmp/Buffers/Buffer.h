//===- Buffer.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What is known of one buffer on a device.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_BUFFER_H
#define OMPSYNC_BUFFERS_BUFFER_H

#include "Buffers/Fingerprint.h"
#include "Core/CallStacks.h"
#include "Core/Events.h"
#include "Support/Assert.h"
#include "Support/Range.h"

namespace llvm::omp::target::force_sync {

/// A buffer is a mapping, what omp_target_alloc has given, or a global
/// variable's copy.
struct BufferTy {
  /// These fields are set before the buffer joins a table, and then stay.
  RangeTy Range;
  /// This is empty if the buffer mirrors nothing.
  RangeTy Host;
  int Device = 0;
  /// Unlike its address, a buffer's number is never used again.
  uint64_t Number = 0;
  PlaceTy Made;
  PaddingTy Padding;
  /// This is in the patterns of its guard zones and its unwritten bytes.
  uint16_t Mark = 0;
  /// The section is longer than the object that it is of.
  bool IsPastHostObject = false;
  /// The frame that the host's variable is in, if it is a local.
  OwnerTy Owner;
  /// Such a buffer is read and filled in place.
  bool IsOnHostDevice = false;
  bool IsGlobal = false;

  /// These are for BufferPinTy, and need no lock.
  std::atomic<unsigned> NumPins{0};
  std::atomic<bool> IsReleased{false};

  /// The lock that guards the table guards all the fields from here on.
  const NameTy *Variable = nullptr;
  bool HasGuards = false;
  /// The mapping has ended, though its release may be yet to come.
  bool IsUnmapped = false;
  /// A second data construct has taken a count of the mapping.
  bool IsShared = false;
  /// These device addresses were uploaded into the buffer.
  SmallVector<uintptr_t, 2> Pointees;

  /// The kernels and copies that may be writing it now, and all that have.
  unsigned NumWriters = 0;
  uint64_t NumWrites = 0;
  /// The site of the last kernel to begin, and whether a kernel of another site
  /// was running then.
  const SiteTy *LastBegun = nullptr;
  bool HasConcurrentKernels = false;

  PlaceTy LastWrite, LastCopy, LastKernel;
  /// The buffer was marked as unwritten, and no upload has covered it.
  bool IsPoisoned = false;
  /// The host's memory was freed, or its function has returned.
  bool IsHostGone = false;
  /// A kernel has changed the buffer, and nothing has looked at it since.
  bool HasUnreadResult = false;
  /// Whether a kernel has reached it since its guard zones were last checked in
  /// full, and whether more than one has.
  bool MayHaveUnseenOverrun = false, HasSeveralKernels = false;
  /// A kernel has been named for reading a guard zone, or its unwritten bytes.
  bool WasOverread = false, WasReadUnwritten = false;
  /// This is of the host's bytes, each at its last copy.
  FingerprintTy HostHash;
  /// These are the offsets at which a small buffer holds device pointers, and
  /// the update that has put a host pointer over one.
  SmallVector<uint16_t, 2> PointerOffsets;
  PlaceTy ClobberingUpdate;
  /// This kernel was given the buffer unwritten, and changed nothing at all.
  PlaceTy FirstIdleKernel;

  /// Returns the number of this write.
  uint64_t beginWrite() { return ++NumWriters, ++NumWrites; }
  void endWrite() {
    FORCE_SYNC_ASSERT(NumWriters > 0, "a write that ends has begun");
    --NumWriters;
  }

  uintptr_t toDevice(uintptr_t HostAddress) const {
    return Range.Begin + (HostAddress - Host.Begin);
  }
  uintptr_t toHost(uintptr_t DeviceAddress) const {
    return Host.Begin + (DeviceAddress - Range.Begin);
  }
};
using BufferRefTy = std::shared_ptr<BufferTy>;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_BUFFER_H
