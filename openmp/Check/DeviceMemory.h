//===- DeviceMemory.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The device's buffers: where each came from, and what is in it. Its caller
// holds the lock, but for the functions that say otherwise.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_DEVICEMEMORY_H
#define OMPSYNC_CHECK_DEVICEMEMORY_H

#include "Check/Access.h"
#include "Check/Memory.h"
#include "Core/DeviceAccess.h"

#include <deque>
#include <mutex>

namespace llvm::omp::target::force_sync {

/// A mapping, what omp_target_alloc has given, or a global variable's copy.
struct BufferTy {
  RangeTy Range;
  /// Empty if it mirrors nothing.
  RangeTy Host;
  int Device = 0;
  const NameTy *Variable = nullptr;
  PlaceTy Made;
  PaddingTy Padding;
  /// Whether the host can read it in place, as on the host device.
  bool IsInReach = false;
  bool IsGlobal = false, HasGuards = false;
  /// Its mapping has ended, though its release may be yet to come.
  bool IsUnmapped = false;
  /// Another thread may release what a kernel only seems to reach. So whoever
  /// looks at its bytes without the check's lock holds this one, and tests the
  /// flag.
  std::mutex Inspection;
  std::atomic<bool> IsReleased{false};
  /// Device addresses that were uploaded into it.
  SmallVector<uintptr_t, 2> Pointees;

  /// The kernels and copies that may be writing it now, and all that have.
  unsigned NumWriters = 0;
  uint64_t NumWrites = 0;
  /// The last kernel to begin, and whether one of another site ran meanwhile.
  const SiteTy *LastBegun = nullptr;
  bool HasRivalKernels = false;

  /// Whether a second data construct has taken a count of it.
  bool IsShared = false;
  /// The tasks that have given a count back, and all that they follow.
  ClockTy Leavers;

  /// The rest is its history, for leads and for the report of a fault.
  PlaceTy LastWrite, LastCopy, LastKernel;
  bool IsPoisoned = false, IsHostGone = false;
  /// A kernel has changed it, and nothing has looked at it since.
  bool HasUnreadResult = false;
  /// Whether a kernel has reached it since its guard zones were last checked in
  /// full, and whether more than one has.
  bool MayHaveUnseenOverrun = false, HasSeveralKernels = false;
  /// Of the host's bytes at the last copy; absent if that is not known.
  std::optional<uint64_t> HostHash;
  OwnerTy Owner;

  uint64_t beginWrite() { return ++NumWriters, ++NumWrites; }
  void endWrite() { --NumWriters; }
  uintptr_t toDevice(uintptr_t HostAddress) const {
    return Range.Begin + (HostAddress - Host.Begin);
  }
};
using BufferRefTy = std::shared_ptr<BufferTy>;

class DeviceMemoryTy {
public:
  explicit DeviceMemoryTy(const DeviceAccessTy &Devices) : Devices(Devices) {}

  void add(const BufferRefTy &Buffer);
  void release(const BufferRefTy &Buffer, const PlaceTy &Place);

  /// Null if no buffer has it. A copy is needed to let go of the lock.
  const BufferRefTy &find(uintptr_t Address) const;
  /// The first buffer past \p Address, and the last one before it.
  std::pair<BufferRefTy, BufferRefTy> findNeighbours(uintptr_t Address) const;
  void forEachMirrorOf(RangeTy Host,
                       function_ref<void(BufferTy &)> Visit) const;

  struct ReleasedTy {
    BufferRefTy Buffer;
    PlaceTy Place;
  };
  /// The latest last.
  const std::deque<ReleasedTy> &getReleased() const { return Released; }

  /// Appends each aligned word of \p Bytes that points into a buffer.
  void findPointers(ArrayRef<char> Bytes,
                    SmallVectorImpl<uintptr_t> &Pointers) const;

  /// The buffer that mirrors \p Host, if findMapped has led there lately.
  const BufferRefTy &recallMirror(uintptr_t Host, int Device) const {
    const BufferRefTy &Buffer = Mirrors[getSlot(Host)];
    return Buffer && !Buffer->IsUnmapped && Buffer->Device == Device &&
                   Buffer->Host.contains(Host)
               ? Buffer
               : None;
  }
  void rememberMirror(uintptr_t Host, uintptr_t Address);

  /// These three call the runtime, so the lock must not be held.
  uintptr_t findMapped(const void *Host, int Device) const;
  bool read(const BufferTy &Buffer, RangeTy Range, char *To) const;
  bool fill(const BufferTy &Buffer, RangeTy Range, uint32_t Pattern) const;

private:
  static uint8_t getSlot(uintptr_t Host) { return scramble(Host) >> 56; }

  const DeviceAccessTy Devices;
  const BufferRefTy None;
  std::map<uintptr_t, BufferRefTy> Buffers;
  std::multimap<uintptr_t, BufferTy *> ByHost;
  std::deque<ReleasedTy> Released;
  BufferRefTy Mirrors[256];
};

/// The byte that fill puts at \p Address.
constexpr char getPatternByte(uint32_t Pattern, uintptr_t Address) {
  return static_cast<char>(Pattern >> Address % sizeof(Pattern) * 8);
}

/// From the first to the last byte that is not as fill left it, given the bytes
/// of \p Range.
RangeTy findDamage(RangeTy Range, const char *Bytes, uint32_t Pattern);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_DEVICEMEMORY_H
