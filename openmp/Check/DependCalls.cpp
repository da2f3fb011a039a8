//===- DependCalls.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The calls of libomp that carry a depend clause.
//
//===----------------------------------------------------------------------===//

#include "Check/DependCalls.h"
#include "Check/Checker.h"
#include "Support/Redirect.h"

namespace llvm::omp::target::force_sync {

static thread_local ArrayRef<DependenceTy> Announced;

ArrayRef<DependenceTy> takeDependences() {
  return std::exchange(Announced, {});
}

static decltype(LibompTy::SubmitTask) OriginalSubmitTask;
static decltype(LibompTy::WaitForDependences) OriginalWaits[2];

static int32_t submitHostTask(const void *Ident, int32_t Gtid,
                              TaskDescriptorTy *Task, int32_t Count,
                              DependenceTy *List, int32_t NoAliasCount,
                              DependenceTy *NoAliasList) {
  Announced = {List, static_cast<size_t>(Count)};
  const int32_t Result = OriginalSubmitTask(Ident, Gtid, Task, Count, List,
                                            NoAliasCount, NoAliasList);
  Announced = {};
  return Result;
}

/// The older form lacks the last argument.
template <int Form>
static void waitForDependences(const void *Ident, int32_t Gtid, int32_t Count,
                               DependenceTy *List, int32_t NoAliasCount,
                               DependenceTy *NoAliasList, int32_t IsNowait) {
  const SmallVector<DependenceTy, 16> Unchanged(List, List + Count);
  OriginalWaits[Form](Ident, Gtid, Count, List, NoAliasCount, NoAliasList,
                      IsNowait);
  if (isHeard())
    ActiveChecker->endWait([&](TaskTy &Task) {
      TaskGraphTy::waitForDependences(Task, Unchanged);
    });
}

bool wrapDependCalls(const void *Function) {
  RuntimeLibraryTy Libomp(Function);
  Libomp.wrap("__kmpc_omp_task_with_deps", submitHostTask, OriginalSubmitTask);
  Libomp.wrap("__kmpc_omp_taskwait_deps_51", waitForDependences<0>,
              OriginalWaits[0]);
  Libomp.wrap("__kmpc_omp_wait_deps", waitForDependences<1>, OriginalWaits[1]);
  return Libomp.rebindCallers();
}

} // namespace llvm::omp::target::force_sync
