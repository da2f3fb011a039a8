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

#include "Check/Observe/Nowaits.h"
#include "Check/Observe/Probes.h"
#include "Report/ReportWriter.h"

namespace llvm::omp::target::force_sync {

class CheckerTy final : public InspectorTy, public HistoryTy {
public:
  CheckerTy(const ProcessTy &Process, SiteTableTy &Sites,
            CallStackTableTy &Stacks, LogWriterTy &Log, CensusWriterTy &Census,
            const DeviceAccessTy &Devices, const LibompTy &Libomp);

  void libraryLoaded(const void *Description) override;
  void libraryUnloaded(ThreadTy &Row, const void *Description) override;
  void *taskSubmitted(ThreadTy &Row, SiteTy &Site,
                      ArrayRef<DependenceTy> Dependences,
                      const void *Descriptor) override;
  void runTask(ThreadTy &Row, void *Task,
               function_ref<void()> Routine) override;
  void taskReturned() override;
  void taskMadeInChild(const LocationTy &Site) override;
  void constructBegan(ThreadTy &Row, ConstructEventTy &Construct) override;
  void constructEnded(ConstructEventTy &Construct) override;
  void stepBegan(const OperationEventTy &Step) override;
  void stepEnded(const OperationEventTy &Step, bool IsQueued) override;
  PaddingTy choosePadding(const PaddingRequestTy &Request) override;
  uint32_t getFrontPadding(const void *Buffer) override;

  void explain(const IncidentTy &Incident, ReportWriterTy &Writer,
               raw_ostream &OS) override;
  bool isInOwnCode() const override;

private:
  void addGlobals(const void *Description);
  void observe(ThreadTy &Row, ConstructEventTy &Construct,
               const EventScopeTy &Scope);
  void finish();

  SiteTableTy &Sites;
  CallStackTableTy &Stacks;
  CensusWriterTy &Census;
  const bool MayProtectPages;
  SnapshotBudgetTy Snapshots{limits::SnapshotBytes};
  LockedModelTy Model;
  ReporterTy Reporter;
  WatcherTy Watcher{Model, Reporter, Stacks, Snapshots, MayProtectPages};
  JudgeTy Judge{Model, Watcher, Reporter, Stacks};
  ThreadObserverTy Threads{Model, Watcher, Judge, Reporter};
  NowaitObserverTy Nowaits{Model, Watcher, Threads, Sites, Stacks, Census};
  ConstructServicesTy Services;
  ProbesTy Probes;
  bool SeesDependences = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_CHECKER_H
