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
#include "Support/Occurrence.h"

#include "llvm/ADT/SmallVector.h"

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

/// Returns whether the predecessors have finished. One of them may need
/// something that this thread does later, so it gives up once they have taken
/// \p Patience. Time in which \p IsDelayOurs does not count.
bool awaitPredecessors(const LibompTy &Libomp, const SubmissionTy &Task,
                       std::chrono::milliseconds Patience,
                       function_ref<bool()> IsDelayOurs);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCE_PREDECESSORS_H
