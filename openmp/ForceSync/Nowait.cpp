//===- Nowait.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Our side of libomp's hooks on target tasks.
//
//===----------------------------------------------------------------------===//

#include "ForceSync/Nowait.h"
#include "ForceSync/Exit.h"
#include "ForceSync/Runtime.h"

extern "C" __attribute__((weak)) void
__kmpc_set_target_task_hooks(void *(*Create)(const void *Ident, int *Undefer),
                             void (*Notify)(void *Task, int Event));

namespace llvm::omp::target::force_sync {

namespace {
/// As kmp_target_task_event_t.
enum EventTy : uint8_t {
  WaitBegins,
  WaitEnds,
  Deferred,
  Undeferred,
  Starts,
  Finishes
};

/// Our record of a target task, from its creation to its completion.
class TaskTy {
public:
  TaskTy(RuntimeTy &Runtime, SiteTy &Site, bool IsCall)
      : Runtime(Runtime), Site(Site),
        IsForced(Runtime.Selection.isSelected(Site, WaitNowait)) {
    Context.Site = &Site;
    Context.IsCall = IsCall;
    if (!IsForced)
      DelayMs = defer();
  }

  bool isForced() const { return IsForced; }

  /// The thread runs other tasks while it waits, so the context is not a
  /// call's: their calls must get sites of their own.
  void beginWait() {
    WaitContext.Site = &Site;
    enter(WaitContext);
    Wait.emplace(OperationKindTy::Dependences, /*Device=*/-1);
  }

  void endWait() {
    Wait.reset();
    leave();
  }

  /// libomp learns whether the task is ready only by letting other threads have
  /// it, so the warning is left to its start.
  void keepDeferred() {
    IsForced = false;
    IsKeptDeferred = true;
    defer();
  }

  void undefer() {
    IsForced = true;
    IsKeptDeferred = false;
    Runtime.Deferred.remove(Site);
  }

  void start() {
    if (IsKeptDeferred && !Site.HasStayedDeferred.exchange(true))
      warn("the nowait at " + describe(Runtime.Selection.locate(Site)) +
           " stayed deferred: it may depend on a detached task, and waiting "
           "for that could hang");
    if (DelayMs) {
      Runtime.Census.noteDelay(DelayMs);
      Runtime.Deferred.delay(DelayMs);
    }
    // These two finish on this thread. A deferred construct may not, and it
    // brings its own location.
    if (IsForced || Context.IsCall)
      enter(Context);
  }

  void finish() {
    if (Thread)
      leave();
    if (!IsForced)
      Runtime.Deferred.remove(Site);
  }

private:
  uint64_t defer() {
    finishDeferredTasksAtExit();
    return Runtime.Deferred.add(Site);
  }

  void enter(ContextTy &Inner) {
    Thread = &Runtime.getThread();
    Outer = std::exchange(Thread->Context, &Inner);
    WasInForcedNowait = std::exchange(Thread->IsInForcedNowait, IsForced);
  }

  void leave() {
    Thread->Context = Outer;
    Thread->IsInForcedNowait = WasInForcedNowait;
    Thread = nullptr;
  }

  RuntimeTy &Runtime;
  SiteTy &Site;
  bool IsForced;
  bool IsKeptDeferred = false;
  bool WasInForcedNowait = false;
  uint64_t DelayMs = 0;
  ThreadTy *Thread = nullptr;
  ContextTy Context, WaitContext;
  ContextTy *Outer = nullptr;
  std::optional<OperationScope> Wait;
};
} // namespace

/// What a nowait does in the child of a fork, where nothing is recorded.
static bool ForcesEverySite = false;

static void *createTask(const void *Ident, int *Undefer) {
  RuntimeTy *Runtime = ActiveRuntime;
  if (!Runtime) {
    *Undefer = ForcesEverySite;
    return nullptr;
  }
  // The asynchronous API passes no location; its CallScope has the caller.
  ThreadTy &Thread = Runtime->getThread();
  SiteTy &Site =
      Ident ? Runtime->Registry.getConstruct(Thread.Cache, getSource(Ident))
            : Runtime->getSite(Thread);
  auto *Task = new TaskTy(*Runtime, Site, /*IsCall=*/!Ident);
  *Undefer = Task->isForced();
  return Task;
}

static void notifyTask(void *Data, int Event) {
  if (!ActiveRuntime)
    return;
  auto *Task = static_cast<TaskTy *>(Data);
  switch (static_cast<EventTy>(Event)) {
  case WaitBegins:
    return Task->beginWait();
  case WaitEnds:
    return Task->endWait();
  case Deferred:
    return Task->keepDeferred();
  case Undeferred:
    return Task->undefer();
  case Starts:
    return Task->start();
  case Finishes:
    Task->finish();
    delete Task;
  }
}

bool connectToLibomp() {
  if (!__kmpc_set_target_task_hooks)
    return false;
  const OptionsTy &Options = ActiveRuntime->Options;
  ForcesEverySite = (Options.Kinds & WaitNowait) && !Options.Sites;
  __kmpc_set_target_task_hooks(createTask, notifyTask);
  return true;
}

} // namespace llvm::omp::target::force_sync
