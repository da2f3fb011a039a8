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

#include "Check/Observe/TaskTracker.h"
#include "Check/Observe/Watcher.h"

#include <pthread.h>

namespace llvm::omp::target::force_sync {

class ConstructObserverTy;
struct IssuingTaskTy;

/// This is plain data, since it is used until the very end of its thread.
struct ObservedThreadTy : ThreadTasksTy {
  /// The nowait whose routine the thread is in.
  IssuingTaskTy *Issuer;
  /// The innermost construct that it is in.
  ConstructObserverTy *Construct;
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
  ThreadObserverTy(WatchServiceTy &Service, LockedModelTy &Model,
                   WatcherTy &Watcher, ReporterTy &Reporter);

  TaskTrackerTy Tracker;

  /// Each event of a task runs within one of these.
  class EventScopeTy : public WatchServiceTy::EventScopeTy {
  public:
    explicit EventScopeTy(ThreadObserverTy &Observer, ThreadTy *Row = nullptr)
        : WatchServiceTy::EventScopeTy(Observer.Service, Row),
          Observer(Observer) {}

    /// Acts on what the tracker has done for this thread.
    void apply(const TaskEffectTy &Effect = {}) const {
      Observer.apply(Host, getThread(), Effect);
    }
    static ObservedThreadTy &getThread() { return ObservedThreadTy::get(); }

  private:
    ThreadObserverTy &Observer;
  };

  /// The calling thread was started by the program, or has shown by a construct
  /// that it is the program's.
  void claimForProgram(ObservedThreadTy &Thread) {
    if (!Thread.Task && !Thread.IsProgramsOwn && !Thread.HasEnded) {
      Thread.IsProgramsOwn = true;
      adopt(Thread);
      Service.countThread();
    }
  }

private:
  void apply(HostThreadTy &Host, ObservedThreadTy &Thread,
             const TaskEffectTy &Effect);
  void updateWatches(const TaskEffectTy &Effect,
                     const ObservedThreadTy &Thread);
  void adopt(ObservedThreadTy &Thread);
  void giveWatchpoints(ObservedThreadTy &Thread);
  void startThread(bool IsProgramsOwn);
  void endThread();

  WatchServiceTy &Service;
  WatcherTy &Watcher;
  ReporterTy &Reporter;
  pthread_key_t ThreadEnd;
};
using EventScopeTy = ThreadObserverTy::EventScopeTy;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_THREADS_H
