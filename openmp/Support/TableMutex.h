//===- TableMutex.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The lock of a table that a check consults while it holds its own lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_TABLEMUTEX_H
#define OMPSYNC_SUPPORT_TABLEMUTEX_H

#include <mutex>

namespace llvm::omp::target::force_sync {

/// A check takes its lock at each free that it hears of. It must not hear of
/// those of a thread that holds one of these, or the two locks would be taken
/// in both orders.
class TableMutexTy {
public:
  void lock() {
    Mutex.lock();
    ++NumHeld;
  }
  void unlock() {
    --NumHeld;
    Mutex.unlock();
  }
  static bool isAnyHeldByThisThread() { return NumHeld; }

private:
  static inline thread_local unsigned NumHeld = 0;
  std::mutex Mutex;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_TABLEMUTEX_H
