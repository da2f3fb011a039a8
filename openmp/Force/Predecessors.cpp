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

#include <atomic>
#include <memory>

namespace llvm::omp::target::force_sync {

using ReadinessTy = std::shared_ptr<std::atomic<bool>>;

/// libomp cannot be asked whether a task is ready. So submit one with the same
/// dependences that says when it is; if it is ready now, it runs now.
static ReadinessTy submitProbe(const LibompTy &Libomp,
                               const SubmissionTy &Task) {
  TaskDescriptorTy *Probe = Libomp.AllocateTask(
      Task.Ident, Task.Gtid,
      TaskDescriptorTy::Tied | TaskDescriptorTy::RunsWhenReady,
      sizeof(TaskDescriptorTy), sizeof(ReadinessTy),
      [](int32_t, TaskDescriptorTy *Self) {
        auto *IsReady = static_cast<ReadinessTy *>(Self->Shareds);
        **IsReady = true;
        IsReady->~ReadinessTy();
        return 0;
      });
  auto IsReady = std::make_shared<std::atomic<bool>>(false);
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

bool awaitPredecessors(const LibompTy &Libomp, const SubmissionTy &Task) {
  // This thread may be the one to fulfil the detached task.
  if (Task.MayFollowDetachedTask)
    return *submitProbe(Libomp, Task);
  SmallVector<DependenceTy, 8> List = Task.Dependences;
  Libomp.WaitForDependences(Task.Ident, Task.Gtid,
                            static_cast<int32_t>(List.size()), List.data(), 0,
                            nullptr, /*IsNowait=*/false);
  return true;
}

} // namespace llvm::omp::target::force_sync
