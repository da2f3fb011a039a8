//===- Predecessors.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Waiting for the tasks that a forced nowait depends on, and for the task
// itself.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCE_PREDECESSORS_H
#define OMPSYNC_FORCE_PREDECESSORS_H

#include "Core/Libomp.h"

#include "llvm/ADT/SmallVector.h"

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace llvm::omp::target::force_sync {

/// A target task as the program hands it to libomp.
struct SubmissionTy {
  const void *Ident;
  int32_t Gtid;
  TaskDescriptorTy *Descriptor;
  SmallVector<DependenceTy, 8> Dependences;
  /// Whether a predecessor may be a detached task.
  bool MayFollowDetachedTask;
};

/// Something that happens once, on any thread.
class OccurrenceTy {
public:
  void announce() {
    std::lock_guard Lock(Mutex);
    HasOccurred = true;
    Changed.notify_all();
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

/// Returns whether the predecessors have finished. One of them may need
/// something that this thread does later, so it gives up once they have taken
/// \p Patience. Time in which \p IsDelayOurs does not count.
bool awaitPredecessors(const LibompTy &Libomp, const SubmissionTy &Task,
                       std::chrono::milliseconds Patience,
                       function_ref<bool()> IsDelayOurs);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCE_PREDECESSORS_H
