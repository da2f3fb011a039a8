//===- Threads.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What each event of a real thread does, and the start and the end of that
// thread.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Threads.h"

#include "Host/WatchTable.h"
#include "Host/Watchpoints.h"

namespace llvm::omp::target::force_sync {

ThreadObserverTy *ActiveObserver = nullptr;

ThreadObserverTy::ThreadObserverTy(WatchServiceTy &Service,
                                   LockedModelTy &Model, WatcherTy &Watcher,
                                   ReporterTy &Reporter)
    : Tracker(Model), Service(Service), Watcher(Watcher), Reporter(Reporter) {
  pthread_key_create(&ThreadEnd, [](void *) {
    if (ActiveObserver)
      ActiveObserver->endThread();
  });
  Service.OnThreadStart = [this](bool IsProgramsOwn) {
    startThread(IsProgramsOwn);
  };
}

void ThreadObserverTy::startThread(bool IsProgramsOwn) {
  const EventScopeTy Scope(*this);
  adopt(Scope.getThread());
  if (IsProgramsOwn)
    claimForProgram(Scope.getThread());
  Scope.apply();
}

void ThreadObserverTy::adopt(ObservedThreadTy &Thread) {
  if (std::exchange(Thread.IsAdopted, true))
    return;
  pthread_setspecific(ThreadEnd, &Thread);
  Service.adoptThread();
}

/// Only the threads that run the program get them, since they are few.
LLVM_ATTRIBUTE_NOINLINE void
ThreadObserverTy::giveWatchpoints(ObservedThreadTy &Thread) {
  adopt(Thread);
  Thread.HasWatchpoints = true;
  const GuardTy Guard(SystemLock);
  watchpoints::addThisThread();
  if (!Watches.isEmpty())
    Service.noteChange();
  Watcher.commit();
}

void ThreadObserverTy::endThread() {
  // The engine may have given the row to another thread by now.
  HostThreadTy::get().Row = nullptr;
  const EventScopeTy Scope(*this);

  Scope.getThread().HasEnded = true;
  Scope.apply(Tracker.threadEnded(Scope.getThread()));
  if (Scope.getThread().HasWatchpoints) {
    const GuardTy Guard(SystemLock);
    watchpoints::removeThisThread();
  }
}

LLVM_ATTRIBUTE_NOINLINE void
ThreadObserverTy::updateWatches(const TaskEffectTy &Effect,
                                const ObservedThreadTy &Thread) {
  std::optional<StackTy> Stack;
  if (Effect.HasWaited && Watcher.hasNewLocals())
    Stack.emplace().capture(/*IsInSignalHandler=*/false);
  const GuardTy Guard(SystemLock);
  if (Effect.Ended)
    Watcher.resume(Effect.Ended.get());
  if (Effect.HasWaited)
    Watcher.endWhatIsOver(Stack ? &*Stack : nullptr);
  if (Effect.Begun)
    Watcher.suspendForTask(*Effect.Begun);
  if (Thread.isRunning())
    Watcher.noteRunning(Thread.getCurrent());
  Watcher.commit();
}

void ThreadObserverTy::apply(HostThreadTy &Host, ObservedThreadTy &Thread,
                             const TaskEffectTy &Effect) {
  const bool IsRunning = Thread.isRunning() && !Thread.HasEnded;
  Host.Actor = Thread.getCurrent();
  Host.IsInKernel = Thread.KernelDepth != 0;
  Host.setRunning(IsRunning);
  if (IsRunning && !Thread.HasWatchpoints)
    giveWatchpoints(Thread);
  if (Watcher.hasWatches() &&
      (Effect.HasWaited || Effect.Begun || Watcher.hasSuspended()))
    updateWatches(Effect, Thread);
  if (Effect.HasWaited)
    Reporter.noteWait();
}

} // namespace llvm::omp::target::force_sync
