//===- Checker.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Builds the parts of a check, and hands them the engine's events. Under a
// check each nowait runs at once, but counts as outstanding until the program
// waits for it, and what touches its data meanwhile is reported.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_CHECKER_H
#define OMPSYNC_CHECK_OBSERVE_CHECKER_H

#include "Check/Observe/HostEnds.h"
#include "Check/Observe/Nowaits.h"

#include "Report/ReportWriter.h"

namespace llvm::omp::target::force_sync {

class CheckerTy final : public SubscriberTy, public HistoryTy {
public:
  CheckerTy(TrackerTy &Tracker, const OptionsTy &Options,
            const ProcessTy &Process, LogWriterTy &Log, CensusWriterTy &Census,
            const LibompTy &Libomp, std::function<ThreadTy &()> GetThread);

  void libraryLoaded(const void *Description) override;
  void libraryUnloading(const void *Description) override;
  void globalLoaded(const GlobalTy &Global, bool IsFollowed) override;
  void globalFound(const TrackedConstructTy &Construct,
                   BufferTy &Copy) override;
  void hostFreed(RangeTy Range) override FORCE_SYNC_REQUIRES(ModelLock) {
    Model.Outstanding.forget(Range);
  }
  std::unique_ptr<ConstructListenerTy>
  follow(TrackedConstructTy &Construct) override;

  /// ModelLock guards this.
  FindingQueueTy &getFindings() FORCE_SYNC_LOCKING(no_thread_safety_analysis) {
    return Model.Findings;
  }

  /// What this returns, unless null, is for runTask.
  void *taskSubmitted(ThreadTy &Row, SiteTy &Site,
                      ArrayRef<DependenceTy> Dependences,
                      const void *Descriptor);
  void runTask(ThreadTy &Row, void *Task, function_ref<void()> Routine);
  /// The program goes on past a nowait for which that was not null.
  void taskReturned() { Nowaits.returned(); }
  /// The child of a fork, which is not checked, has made a target task.
  void taskMadeInChild(const LocationTy &Site);

  void explain(const IncidentTy &Incident, ReportWriterTy &Writer,
               raw_ostream &OS) override;
  bool isInOwnCode() const override;

private:
  void finish();

  TrackerTy &Tracker;
  CensusWriterTy &Census;
  LockedModelTy Model;
  ReporterTy Reporter;
  HostEndsTy HostEnds;
  WatcherTy Watcher{Tracker.Host, Model, Reporter, Tracker.Stacks};
  ThreadObserverTy Threads{Tracker.Host, Model, Watcher, Reporter};
  NowaitObserverTy Nowaits{Model,         Watcher,        Threads,
                           Tracker.Sites, Tracker.Stacks, Census};

  bool SeesDependences = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_CHECKER_H
