//===- Occurrence.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A flag that a thread can wait for.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_OCCURRENCE_H
#define OMPSYNC_SUPPORT_OCCURRENCE_H

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace llvm::omp::target::force_sync {

/// Something that happens, on any thread.
class OccurrenceTy {
public:
  void announce() {
    std::lock_guard Lock(Mutex);
    HasOccurred = true;
    Changed.notify_all();
  }
  void reset() {
    std::lock_guard Lock(Mutex);
    HasOccurred = false;
  }
  bool occursWithin(std::chrono::microseconds Limit) {
    std::unique_lock Lock(Mutex);
    return Changed.wait_for(Lock, Limit, [&] { return HasOccurred; });
  }

private:
  std::mutex Mutex;
  std::condition_variable Changed;
  bool HasOccurred = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_OCCURRENCE_H
