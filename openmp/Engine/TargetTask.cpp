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
#include "Check/Observe/Checker.h"
#include "Force/Exit.h"
#include "Support/ScopeExit.h"

#include "llvm/Support/SaveAndRestore.h"

namespace llvm::omp::target::force_sync {

/// A kernel on the host device gets the stack of the thread that runs it.
static bool hasStackForKernel(const LibompTy &Libomp) {
  const size_t Promised = Libomp.GetStackSize();
  return getStackLeft() >= Promised - Promised / 8;
}

TargetTaskTy::TargetTaskTy(EngineTy &Engine, SiteTy &Site, bool NeedsHelper)
    : Engine(Engine), Site(Site),
      IsForced(Engine.Selection.isSelected(Site, WaitNowait) ||
               Engine.Selection.isCallerSelected(Site, Engine.Stacks)) {
  if (!IsForced) {
    DelayMs = defer();
    IsForced = Engine.Census.wantsControl();
    if (IsForced)
      Engine.Deferred.remove(Site, /*HasStarted=*/false);
  }
  IsOnHelper = IsForced && !Site.IsCall &&
               (NeedsHelper || !hasStackForKernel(Engine.Libomp));
}

TargetTaskTy &TargetTaskTy::create(EngineTy &Engine, SiteTy &Site,
                                   bool NeedsHelper) {
  auto *Task = new TargetTaskTy(Engine, Site, NeedsHelper);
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
  // Within the timeout, so that giving up is not also reported as a hang.
  constexpr double MaxPatience = 3;
  const double Timeout = Engine.Options.TimeoutSeconds;
  const double Seconds =
      Timeout > 0 ? std::min(MaxPatience, Timeout / 3) : MaxPatience;
  const std::chrono::milliseconds Patience(
      Site.HasStayedDeferred ? 0 : static_cast<int>(Seconds * 1000));
  const bool IsReady = awaitPredecessors(Engine.Libomp, Task, Patience, [&] {
    return Engine.Deferred.isAnyRunning();
  });
  Engine.end(Thread, Wait, /*IsQueued=*/false);
  return IsReady;
}

bool TargetTaskTy::submit(SubmissionTy Task, function_ref<void()> Routine) {
  const IntrusiveRefCntPtr<TargetTaskTy> KeepAlive(this);
  const LibompTy &Libomp = Engine.Libomp;
  if (Engine.Checker)
    Inspection = Engine.Checker->taskSubmitted(
        Engine.getThread(), Site, Task.Dependences, Task.Descriptor);
  const auto Return = atScopeExit([&] {
    if (Inspection)
      Engine.Checker->taskReturned();
  });
  if (IsForced && !awaitDependences(Task)) {
    IsForced = false;
    defer();
    if (!Site.HasStayedDeferred.exchange(true))
      warn("the nowait at " + describe(Engine.Sites.locate(Site)) +
           " stayed deferred: " +
           (Task.MayFollowDetachedTask
                ? "it may depend on a detached task, and waiting for that "
                  "could hang"
                : "a host task that it depends on has not finished, and may "
                  "need "
                  "something that this thread does later"));
  }
  if (runsOnItsCreator()) {
    Libomp.BeginUndeferred(Task.Ident, Task.Gtid, Task.Descriptor);
    run(Routine);
    Libomp.EndUndeferred(Task.Ident, Task.Gtid, Task.Descriptor);
    return true;
  }
  const bool IsAwaited = IsForced;
  Libomp.SubmitTask(Task.Ident, Task.Gtid, Task.Descriptor,
                    IsAwaited ? 0
                              : static_cast<int32_t>(Task.Dependences.size()),
                    Task.Dependences.data(), 0, nullptr);
  // Without hidden helpers, it is in this thread's own queue.
  while (IsAwaited && !Finish.occursWithin(std::chrono::milliseconds(10)))
    if (!HasStarted)
      Libomp.Yield(Task.Ident, Task.Gtid, 0);
  return false;
}

void TargetTaskTy::run(function_ref<void()> Routine) {
  HasStarted = true;
  // A sign of life, so that a search does not take a slow run for a hang.
  constexpr uint64_t TasksForASign = 256;
  if (!IsForced && Engine.Deferred.start() % TasksForASign == 0)
    Engine.Census.noteDelay(0);
  // Time for which the symbolizer holds up the host is no delay.
  for (bool IsDue = DelayMs; IsDue;) {
    const unsigned NumPauses = Engine.Selection.countPauses();
    Engine.Census.noteDelay(DelayMs);
    Engine.Deferred.delay(DelayMs);
    IsDue = NumPauses % 2 || NumPauses != Engine.Selection.countPauses();
  }
  ThreadTy &Thread = Engine.getThread();
  const SaveAndRestore Forced(Thread.IsInForcedNowait, IsForced);
  const SaveAndRestore Within(Thread.TaskSite, &Site);
  if (Inspection)
    Engine.Checker->runTask(Thread, Inspection, Routine);
  else
    Routine();
}

void TargetTaskTy::finish() {
  if (!IsForced)
    Engine.Deferred.remove(Site, HasStarted);
  else if (IsOnHelper)
    Finish.announce();
  Release();
}

} // namespace llvm::omp::target::force_sync
