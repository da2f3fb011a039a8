//===- Memory.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Looking at the program's memory without harm.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_MEMORY_H
#define OMPSYNC_CHECK_MEMORY_H

#include "Check/ChangeMap.h"

#include <atomic>
#include <vector>

namespace llvm::omp::target::force_sync {

/// Copies \p Range, or returns false if the host cannot read all of it.
bool readSafely(RangeTy Range, void *To);

bool isReadable(uintptr_t Address);
bool isWritable(uintptr_t Address);

/// Whether the function that owned a local has returned.
bool hasReturned(const uintptr_t *ReturnSlot, uintptr_t ReturnAddress);

/// A copy of some memory. All of them together stay under a cap, but for the
/// small ones, which take no allocation.
class SnapshotTy {
public:
  static constexpr size_t SmallSize = 64, MaxTotal = size_t{256} << 20;
  static constexpr char CapGap[] =
      "some buffers were too large to compare within the cap of 256 MiB";

  /// Returns room for \p NewSize bytes, or null if that would pass the cap.
  char *allocate(size_t NewSize);
  char *data() { return Large ? Large.get() : Small; }
  ArrayRef<char> getBytes() const {
    return {Large ? Large.get() : Small, Size};
  }
  explicit operator bool() const { return Size != 0; }

private:
  struct GiveBackTy {
    size_t Size;
    void operator()(const char *Bytes) const {
      Total -= Size;
      delete[] Bytes;
    }
  };

  static inline std::atomic<size_t> Total{0};
  std::unique_ptr<char[], GiveBackTy> Large;
  size_t Size = 0;
  char Small[SmallSize];
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_MEMORY_H
