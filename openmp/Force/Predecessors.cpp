//===- Predecessors.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Waiting for the tasks that a forced nowait depends on.
//
//===----------------------------------------------------------------------===//

#include "Force/Predecessors.h"

#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <memory>

namespace llvm::omp::target::force_sync {

using ReadinessTy = std::shared_ptr<OccurrenceTy>;

/// libomp cannot be asked whether a task is ready. So submit one with the same
/// dependences that says when it is.
static ReadinessTy submitProbe(const LibompTy &Libomp, const SubmissionTy &Task,
                               int32_t Flags) {
  TaskDescriptorTy *Probe = Libomp.AllocateTask(
      Task.Ident, Task.Gtid, Flags, sizeof(TaskDescriptorTy),
      sizeof(ReadinessTy), [](int32_t, TaskDescriptorTy *Self) {
        auto *IsReady = static_cast<ReadinessTy *>(Self->Shareds);
        (*IsReady)->announce();
        IsReady->~ReadinessTy();
        return 0;
      });
  auto IsReady = std::make_shared<OccurrenceTy>();
  new (Probe->Shareds) ReadinessTy(IsReady);
  // A task that runs when it is ready takes no lock, so it follows the others.
  SmallVector<DependenceTy, 8> List = Task.Dependences;
  for (DependenceTy &Dependence : List)
    if (Dependence.Flags & DependenceTy::MutexInOutSet)
      Dependence.Flags = DependenceTy::In | DependenceTy::Out;
  Libomp.SubmitTask(Task.Ident, Task.Gtid, Probe,
                    static_cast<int32_t>(List.size()), List.data(), 0, nullptr);
  return IsReady;
}

bool awaitPredecessors(const LibompTy &Libomp, const SubmissionTy &Task,
                       std::chrono::milliseconds Patience,
                       function_ref<bool()> IsDelayOurs) {
  // A team of one has run each host task that it could, and only it can run
  // those that a hidden helper sets free.
  const int TeamSize = Libomp.GetNumThreads();
  if (TeamSize == 1 && !Task.MayFollowDetachedTask) {
    SmallVector<DependenceTy, 8> List = Task.Dependences;
    Libomp.WaitForDependences(Task.Ident, Task.Gtid,
                              static_cast<int32_t>(List.size()), List.data(), 0,
                              nullptr, /*IsNowait=*/false);
    return true;
  }
  const ReadinessTy Readiness = submitProbe(
      Libomp, Task, TaskDescriptorTy::Tied | TaskDescriptorTy::RunsWhenReady);
  if (Readiness->occursWithin({}))
    return true;
  // This thread may be the one to fulfil the detached task.
  if (Task.MayFollowDetachedTask)
    return false;

  // A task that this thread ran could need a lock that it holds. So it runs one
  // only if all its team waits here, and nobody else can.
  static std::atomic<int> NumWaiting{0};
  constexpr std::chrono::milliseconds Step(1);
  bool IsReady = false;
  for (uint64_t Round = 1; !IsReady && Patience.count() > 0; ++Round) {
    const bool IsLeftToUs = ++NumWaiting >= TeamSize;
    if (IsLeftToUs) {
      --NumWaiting;
      Libomp.Yield(Task.Ident, Task.Gtid, 0);
      ++NumWaiting;
    }
    IsReady = Readiness->occursWithin(Step);
    --NumWaiting;
    // Threads that sleep at a barrier look for work when a task is queued.
    if (!IsReady && !IsLeftToUs && (isPowerOf2_64(Round) || Round % 100 == 0))
      submitProbe(Libomp, {Task.Ident, Task.Gtid, nullptr, {}, false},
                  TaskDescriptorTy::Tied);
    if (!IsDelayOurs())
      Patience -= Step;
  }
  return IsReady;
}

} // namespace llvm::omp::target::force_sync
