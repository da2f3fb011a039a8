//===- TargetTask.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A nowait construct or asynchronous call, from its creation to its completion.
//
//===----------------------------------------------------------------------===//

#include "Engine/TargetTask.h"
#include "Force/Exit.h"

#include "llvm/Support/SaveAndRestore.h"

namespace llvm::omp::target::force_sync {

TargetTaskTy::TargetTaskTy(EngineTy &Engine, SiteTy &Site)
    : Engine(Engine), Site(Site),
      IsForced(Engine.Selection.isSelected(Site, WaitNowait)) {
  if (!IsForced)
    DelayMs = defer();
}

TargetTaskTy &TargetTaskTy::create(EngineTy &Engine, SiteTy &Site) {
  auto *Task = new TargetTaskTy(Engine, Site);
  Task->Retain();
  return *Task;
}

uint64_t TargetTaskTy::defer() {
  finishAtExit(Engine.Deferred, Engine.Sites);
  return Engine.Deferred.add(Site);
}

bool TargetTaskTy::awaitDependences(const SubmissionTy &Task) {
  if (Task.Dependences.empty())
    return true;
  ThreadTy &Thread = Engine.getThread();
  const SaveAndRestore Forced(Thread.IsInForcedNowait, true);
  // The tasks that the thread runs meanwhile are no part of an async call.
  const SaveAndRestore<ConstructEventTy *> Outside(Thread.Construct, nullptr);
  OperationEventTy Wait;
  Wait.Operation.Kind = OperationKindTy::Dependences;
  Wait.Operation.Site = &Site;
  Engine.begin(Thread, Wait);
  const bool IsReady = awaitPredecessors(Engine.Libomp, Task);
  Engine.end(Thread, Wait, /*IsQueued=*/false);
  return IsReady;
}

bool TargetTaskTy::submit(SubmissionTy Task,
                          TaskDescriptorTy::RoutineTy Routine) {
  const IntrusiveRefCntPtr<TargetTaskTy> KeepAlive(this);
  const LibompTy &Libomp = Engine.Libomp;
  if (IsForced && !awaitDependences(Task)) {
    IsForced = false;
    defer();
    if (!Site.HasStayedDeferred.exchange(true))
      warn("the nowait at " + describe(Engine.Sites.locate(Site)) +
           " stayed deferred: it may depend on a detached task, and waiting "
           "for that could hang");
  }
  if (!IsForced) {
    Libomp.SubmitTask(Task.Ident, Task.Gtid, Task.Descriptor,
                      static_cast<int32_t>(Task.Dependences.size()),
                      Task.Dependences.data(), 0, nullptr);
    return false;
  }
  Libomp.BeginUndeferred(Task.Ident, Task.Gtid, Task.Descriptor);
  run(Routine, Task.Gtid, Task.Descriptor);
  Libomp.EndUndeferred(Task.Ident, Task.Gtid, Task.Descriptor);
  return true;
}

void TargetTaskTy::run(TaskDescriptorTy::RoutineTy Routine, int32_t Gtid,
                       TaskDescriptorTy *Descriptor) {
  if (DelayMs) {
    Engine.Census.noteDelay(DelayMs);
    Engine.Deferred.delay(DelayMs);
  }
  ThreadTy &Thread = Engine.getThread();
  const SaveAndRestore Forced(Thread.IsInForcedNowait, IsForced);
  const SaveAndRestore Within(Thread.TaskSite, &Site);
  Routine(Gtid, Descriptor);
}

void TargetTaskTy::finish() {
  if (!IsForced)
    Engine.Deferred.remove(Site);
  Release();
}

} // namespace llvm::omp::target::force_sync
