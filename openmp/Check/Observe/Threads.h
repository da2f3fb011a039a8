//===- Threads.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What each event of a real thread does before and after its own work, and the
// start and the end of that thread.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_THREADS_H
#define OMPSYNC_CHECK_OBSERVE_THREADS_H

#include "Check/Observe/Judge.h"
#include "Check/Observe/TaskTracker.h"
#include "Host/Stepper.h"

#include <pthread.h>

namespace llvm::omp::target::force_sync {

struct IssuingTaskTy;

/// This is plain data, since it is used until the very end of its thread.
struct ObservedThreadTy : ThreadTasksTy {
  /// The nowait whose routine the thread is in.
  IssuingTaskTy *Issuer;
  bool IsAdopted, HasWatchpoints, HasEnded;

  static ObservedThreadTy &get() {
    static thread_local ObservedThreadTy Own;
    return Own;
  }
};

class ThreadObserverTy;

/// This is null in the child of a fork. Callbacks have no other way to find it.
LLVM_LIBRARY_VISIBILITY extern ThreadObserverTy *ActiveObserver;

class ThreadObserverTy {
public:
  ThreadObserverTy(LockedModelTy &Model, WatcherTy &Watcher, JudgeTy &Judge,
                   ReporterTy &Reporter);

  TaskTrackerTy Tracker;

  /// Each event runs within one of these. It first has the queued hits judged,
  /// since they came before it, and at its end has the findings written down.
  class EventScopeTy {
  public:
    explicit EventScopeTy(ThreadObserverTy &Observer) : Observer(Observer) {
      if (Host.Row)
        Host.Row->IsInspecting = true;
      if (Host.OwnDepth == 1)
        Observer.Judge.judgeQueued();
    }
    LLVM_ATTRIBUTE_ALWAYS_INLINE ~EventScopeTy() {
      if (Host.OwnDepth != 1)
        return;
      Observer.Reporter.publishIfNeeded();
      if (Host.Row)
        Host.Row->IsInspecting = false;
    }

    /// Acts on what the tracker has done for this thread.
    void apply(const TaskEffectTy &Effect = {}) const {
      Observer.apply(Host, getThread(), Effect);
    }
    static ObservedThreadTy &getThread() { return ObservedThreadTy::get(); }

  private:
    ThreadObserverTy &Observer;
    const OwnCallTy Own;

  public:
    HostThreadTy &Host = Own.Thread;
  };

  /// The calling thread was started by the program, or has shown by a construct
  /// that it is the program's.
  void claimForProgram(ObservedThreadTy &Thread) {
    if (!Thread.Task && !Thread.IsProgramsOwn && !Thread.HasEnded) {
      Thread.IsProgramsOwn = true;
      ++NumProgramThreads;
    }
  }

private:
  void apply(HostThreadTy &Host, ObservedThreadTy &Thread,
             const TaskEffectTy &Effect);
  void updateWatches(const TaskEffectTy &Effect,
                     const ObservedThreadTy &Thread);
  void adopt(ObservedThreadTy &Thread);
  void giveWatchpoints(ObservedThreadTy &Thread);
  static void startThread(bool IsProgramsOwn);
  void endThread();

  WatcherTy &Watcher;
  JudgeTy &Judge;
  ReporterTy &Reporter;
  pthread_key_t ThreadEnd;
  std::atomic<unsigned> NumProgramThreads{0};
};
using EventScopeTy = ThreadObserverTy::EventScopeTy;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_THREADS_H
