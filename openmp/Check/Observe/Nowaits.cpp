//===- Nowaits.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes target tasks, from their creation to the end of their routine.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Nowaits.h"
#include "Host/Wrappers.h"

#include "llvm/Support/SaveAndRestore.h"

namespace llvm::omp::target::force_sync {

/// A race mostly shows at a place's first task. A recursive program has a new
/// call stack for each task, so only a site's first few count as places.
static unsigned chooseNumSteps(uint64_t Occurrence, bool IsNewStack,
                               size_t NumStacks) {
  if (IsNewStack && NumStacks <= limits::FollowedStacks)
    return limits::StepsAfterANowait;
  return Occurrence <= limits::FollowedRepeats ? limits::StepsAfterARepeat : 0;
}

std::unique_ptr<IssuingTaskTy>
NowaitObserverTy::submit(const EventScopeTy &Scope, SiteTy &Site,
                         ArrayRef<DependenceTy> Dependences,
                         const void *Descriptor) {
  std::unique_ptr<IssuingTaskTy> Issuer(new IssuingTaskTy);
  Issuer->Site = &Site;
  Issuer->Stack = Stacks.capture(&Site);
  Issuer->Descriptor = Descriptor;
  CallStackTy &Stack = *Issuer->Stack->Stack;
  bool IsNewStack;
  {
    const GuardTy Guard(ModelLock);
    TaskTy &Parent = Threads.Tracker.getTask(Scope.getThread());
    Issuer->Task =
        Model.Graph.createTask(Parent, Dependences, /*IsTarget=*/true);
    Issuer->Task->IsOfProgram = Parent.IsSubmitting = true;
    Parent.IsWaiting = false;
    Model.HasSeenNowait = true;
    if (Model.Graph.takeHasForgotten())
      Model.Findings.noteGap(GapTy::TooManyTasks, &Site);
    SiteTasksTy &Tasks = BySite[&Site];
    IsNewStack = Tasks.Stacks.insert(&Stack).second;
    Issuer->Occurrence = ++Tasks.Count;
    Issuer->NumSteps =
        chooseNumSteps(Tasks.Count, IsNewStack, Tasks.Stacks.size());
    Issuer->IsExpectedOnDevice = Tasks.HasUsedDevice && !Tasks.HasRunOnHost;
    Model.Findings.noteTask();
    Model.tell(&DetectorTy::nowaitBegan, PlaceTy{&Site, &Stack}, Issuer->Task);
  }
  // Asking whether a library has been loaded takes a lock of the linker's. A
  // watch on the host's memory asks for itself.
  constexpr uint64_t TasksForAQuestion = 64;
  if (IsNewStack || Issuer->Occurrence < TasksForAQuestion ||
      Issuer->Occurrence % TasksForAQuestion == 0)
    wrapCalls();
  if (IsNewStack && Census.wantsLines())
    Census.noteCallers(Sites.locate(Site), Stacks.getCallers(Stack, Site));
  Scope.apply();
  return Issuer;
}

void NowaitObserverTy::noteWhereItRan(const IssuingTaskTy &Issuer) {
  if (Issuer.IsExpectedOnDevice && Issuer.HasUsedDevice)
    return;
  const GuardTy Guard(ModelLock);
  SiteTasksTy &Tasks = BySite[Issuer.Site];
  (Issuer.HasUsedDevice ? Tasks.HasUsedDevice : Tasks.HasRunOnHost) = true;
  if (Issuer.HasUsedDevice)
    return;
  Issuer.Task->After.noteKnownToHost();
  Model.Findings.noteGap(GapTy::RanOnHost, Issuer.Site);
}

void NowaitObserverTy::suspendWatches(const TaskTy &Task, bool IsLate) {
  if (!Watcher.hasWatches())
    return;
  const GuardTy Guard(SystemLock);
  Watcher.suspendForTask(Task, IsLate);
  Watcher.commit();
}

void NowaitObserverTy::run(std::unique_ptr<IssuingTaskTy> Issuer,
                           function_ref<void()> Routine) {
  ObservedThreadTy &Thread = ObservedThreadTy::get();
  TaskTy &Task = *Issuer->Task;
  const bool IsExpectedOnDevice = Issuer->IsExpectedOnDevice;
  // A step of a time loop changes nothing that the host's side could notice.
  const bool IsNoticed = !IsExpectedOnDevice || Watcher.hasWatches();
  {
    const SaveAndRestore SetIssuer(Thread.Issuer, Issuer.get());
    const SaveAndRestore SetTask(Thread.Task, &Task);
    const SaveAndRestore SetNowait(Thread.Nowait, &Task);
    // With if(false) or with no device, the routine is code of the program.
    const SaveAndRestore SetRuntime(Thread.IsInRuntimeTask, IsExpectedOnDevice);
    if (IsNoticed) {
      const EventScopeTy Scope(Threads);
      if (!IsExpectedOnDevice)
        suspendWatches(Task, /*IsLate=*/false);
      Scope.apply();
    }
    Routine();
  }
  if (!IsNoticed && Issuer->HasUsedDevice && !Watcher.hasWatches())
    return;
  const EventScopeTy Scope(Threads);
  noteWhereItRan(*Issuer);
  if (IsExpectedOnDevice && !Issuer->HasUsedDevice)
    suspendWatches(Task, /*IsLate=*/true);
  Scope.apply({false, nullptr, std::move(Issuer->Task)});
}

void NowaitObserverTy::returned() {
  const EventScopeTy Scope(Threads);
  Scope.getThread().getCurrent()->IsSubmitting = false;
  Scope.apply();
}

} // namespace llvm::omp::target::force_sync
