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

/// A copy of some memory. All of them together stay under a cap.
class SnapshotTy {
public:
  static constexpr size_t MaxTotal = size_t{256} << 20;
  static constexpr char CapGap[] =
      "some buffers were too large to compare within the cap of 256 MiB";

  SnapshotTy() = default;
  SnapshotTy(SnapshotTy &&Other) noexcept { *this = std::move(Other); }
  SnapshotTy &operator=(SnapshotTy &&Other) noexcept {
    std::swap(Bytes, Other.Bytes);
    std::swap(Size, Other.Size);
    return *this;
  }
  ~SnapshotTy() { Total -= Size; }

  /// Returns room for \p NewSize bytes, or null if that would pass the cap.
  char *allocate(size_t NewSize);
  ArrayRef<char> getBytes() const { return {Bytes.get(), Size}; }
  explicit operator bool() const { return Size != 0; }

private:
  static inline std::atomic<size_t> Total{0};
  std::unique_ptr<char[]> Bytes;
  size_t Size = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_MEMORY_H
