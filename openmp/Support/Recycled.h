//===- Recycled.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps the memory of the last object of a class for the next one.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_RECYCLED_H
#define OMPSYNC_SUPPORT_RECYCLED_H

#include "llvm/Support/MemAlloc.h"

#include <atomic>

namespace llvm::omp::target::force_sync {

/// This is for a class of which a time loop makes and drops one object for each
/// kernel.
template <typename Ty> class RecycledTy {
public:
  static void *operator new(size_t Size) {
    void *Block = Spare.exchange(nullptr);
    return Block ? Block : safe_malloc(Size);
  }
  static void operator delete(void *Block) {
    if (void *Older = Spare.exchange(Block))
      std::free(Older);
  }

private:
  friend Ty;
  RecycledTy() = default;
  static inline std::atomic<void *> Spare{nullptr};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_RECYCLED_H
