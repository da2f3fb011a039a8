//===- Judge.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Empties the queue of hits, and has each one judged. Each event does that
// before it changes anything, and a thread of our own does it when a handler
// asks.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_JUDGE_H
#define OMPSYNC_CHECK_OBSERVE_JUDGE_H

#include "Check/Observe/Watcher.h"
#include "Host/HitQueue.h"

namespace llvm::omp::target::force_sync {

class JudgeTy {
public:
  JudgeTy(LockedModelTy &Model, WatcherTy &Watcher, ReporterTy &Reporter,
          CallStackTableTy &Stacks)
      : Model(Model), Watcher(Watcher), Reporter(Reporter), Stacks(Stacks) {}

  void judgeQueued() FORCE_SYNC_EXCLUDES(SystemLock, ModelLock) {
    if (!hits::isEmpty())
      drain();
  }

  /// A signal handler cannot start the thread, so the first nowait does.
  void startThread() FORCE_SYNC_EXCLUDES(SystemLock) {
    if (!IsWanted.load(std::memory_order_relaxed))
      launch();
  }
  /// The program's last thread ends, and ours must not keep the process alive.
  void stopThread();

private:
  void drain() FORCE_SYNC_EXCLUDES(SystemLock, ModelLock);
  void judge(const HitTy &Hit, const StackTy &Stack)
      FORCE_SYNC_REQUIRES(SystemLock);
  void launch() FORCE_SYNC_EXCLUDES(SystemLock);
  void serve();

  LockedModelTy &Model;
  WatcherTy &Watcher;
  ReporterTy &Reporter;
  CallStackTableTy &Stacks;
  std::atomic<bool> IsWanted{false};
  bool HasThread FORCE_SYNC_GUARDED_BY(SystemLock) = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_JUDGE_H
