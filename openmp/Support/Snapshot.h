//===- Snapshot.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Copies of memory, which together stay within a budget.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_SNAPSHOT_H
#define OMPSYNC_SUPPORT_SNAPSHOT_H

#include "llvm/ADT/ArrayRef.h"

#include <atomic>
#include <memory>

namespace llvm::omp::target::force_sync {

/// How many bytes more the snapshots that draw on it may take.
using SnapshotBudgetTy = std::atomic<int64_t>;

class SnapshotTy {
public:
  /// A snapshot of up to this size takes no allocation, and is never refused.
  static constexpr size_t SmallSize = 64;

  /// Returns room for \p NewSize bytes, or null if \p Budget has too little.
  char *allocate(size_t NewSize, SnapshotBudgetTy &Budget) {
    Large.reset();
    Size = 0;
    if (NewSize > SmallSize) {
      const auto Cost = static_cast<int64_t>(NewSize);
      if (Budget.fetch_sub(Cost) < Cost) {
        Budget += Cost;
        return nullptr;
      }
      Large = {new char[NewSize], GiveBackTy{&Budget, Cost}};
    }
    Size = NewSize;
    return Large ? Large.get() : Small;
  }

  ArrayRef<char> getBytes() const {
    return {Large ? Large.get() : Small, Size};
  }
  explicit operator bool() const { return Size != 0; }

private:
  struct GiveBackTy {
    SnapshotBudgetTy *Budget;
    int64_t Cost;
    void operator()(const char *Bytes) const {
      *Budget += Cost;
      delete[] Bytes;
    }
  };

  std::unique_ptr<char[], GiveBackTy> Large;
  size_t Size = 0;
  char Small[SmallSize];
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_SNAPSHOT_H
