//===- TargetTask.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A nowait construct or asynchronous call, from its creation to its completion.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_ENGINE_TARGETTASK_H
#define OMPSYNC_ENGINE_TARGETTASK_H

#include "Engine/Engine.h"
#include "Force/Predecessors.h"
#include "Support/OnMalloc.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace llvm::omp::target::force_sync {

class TargetTaskTy : public ThreadSafeRefCountedBase<TargetTaskTy>,
                     public OnMallocTy {
public:
  /// The program is about to allocate a task. The result lives until finish.
  /// With \p NeedsHelper, a kernel is not safe on the calling thread.
  static TargetTaskTy &create(EngineTy &Engine, SiteTy &Site, bool NeedsHelper);

  const SiteTy &getSite() const { return Site; }

  /// If so, libomp must not mean it for a hidden helper.
  bool runsOnItsCreator() const { return IsForced && !IsOnHelper; }

  /// Hands the task to libomp, or runs it. Returns whether it has run here.
  bool submit(SubmissionTy Task, function_ref<void()> Routine);

  /// For when libomp runs it.
  void run(function_ref<void()> Routine);

  /// Its work on the device is over too.
  void finish();

private:
  TargetTaskTy(EngineTy &Engine, SiteTy &Site, bool NeedsHelper);
  uint64_t defer();
  bool awaitDependences(const SubmissionTy &Task);

  EngineTy &Engine;
  SiteTy &Site;
  bool IsForced;
  /// It runs where it would have, and its creator waits for Finish.
  bool IsOnHelper = false;
  std::atomic<bool> HasStarted{false};
  OccurrenceTy Finish;
  uint64_t DelayMs = 0;
  void *Inspection = nullptr;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_ENGINE_TARGETTASK_H
