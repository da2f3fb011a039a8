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
#include "Host/BorrowedSignals.h"
#include "Host/OpenRanges.h"
#include "Host/Watchpoints.h"
#include "Host/Wrappers.h"

namespace llvm::omp::target::force_sync {

ThreadObserverTy *ActiveObserver = nullptr;

ThreadObserverTy::ThreadObserverTy(LockedModelTy &Model, WatcherTy &Watcher,
                                   JudgeTy &Judge, ReporterTy &Reporter)
    : Tracker(Model), Watcher(Watcher), Judge(Judge), Reporter(Reporter) {
  pthread_key_create(&ThreadEnd, [](void *) {
    if (ActiveObserver)
      ActiveObserver->endThread();
  });
  OnThreadStart = startThread;
}

void ThreadObserverTy::startThread(bool IsProgramsOwn) {
  if (!ActiveObserver)
    return;
  const EventScopeTy Scope(*ActiveObserver);
  ActiveObserver->adopt(Scope.getThread());
  if (IsProgramsOwn)
    ActiveObserver->claimForProgram(Scope.getThread());
  Scope.apply();
}

void ThreadObserverTy::adopt(ObservedThreadTy &Thread) {
  if (std::exchange(Thread.IsAdopted, true))
    return;
  pthread_setspecific(ThreadEnd, &Thread);
  signals::adoptThread();
}

/// Only the threads that run the program get them, since they are few.
LLVM_ATTRIBUTE_NOINLINE void
ThreadObserverTy::giveWatchpoints(ObservedThreadTy &Thread) {
  adopt(Thread);
  Thread.HasWatchpoints = true;
  const GuardTy Guard(SystemLock);
  watchpoints::addThisThread();
  Watcher.commit(/*IsForced=*/Watcher.hasWatches());
}

void ThreadObserverTy::endThread() {
  // The engine may have given the row to another thread by now.
  HostThreadTy::get().Row = nullptr;
  const EventScopeTy Scope(*this);
  const bool WasProgramsOwn = Scope.getThread().IsProgramsOwn;
  Scope.getThread().HasEnded = true;
  Scope.apply(Tracker.threadEnded(Scope.getThread()));
  if (Scope.getThread().HasWatchpoints) {
    const GuardTy Guard(SystemLock);
    watchpoints::removeThisThread();
  }
  open_ranges::endAllOfThisThread();
  signals::releaseThread();
  if (WasProgramsOwn && --NumProgramThreads == 0)
    Judge.stopThread();
}

LLVM_ATTRIBUTE_NOINLINE void
ThreadObserverTy::updateWatches(const TaskEffectTy &Effect,
                                const ObservedThreadTy &Thread) {
  const GuardTy Guard(SystemLock);
  if (Effect.Ended)
    Watcher.resume(Effect.Ended.get());
  if (Effect.HasWaited)
    Watcher.endWhatIsOver();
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
