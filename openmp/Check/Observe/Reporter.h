//===- Reporter.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Takes what the model has queued, and has it written down without the leaf
// lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_REPORTER_H
#define OMPSYNC_CHECK_OBSERVE_REPORTER_H

#include "Check/Findings/Coverage.h"
#include "Check/Findings/FindingTable.h"
#include "Check/Observe/LockedModel.h"

namespace llvm::omp::target::force_sync {

class ReporterTy {
public:
  ReporterTy(LockedModelTy &Model, const ProcessTy &Process, SiteTableTy &Sites,
             CallStackTableTy &Stacks, LogWriterTy &Log, CensusWriterTy &Census,
             const OptionsTy &Options)
      : Model(Model), Stacks(Stacks),
        Table(Process, Sites, Stacks, Log, Census, Options),
        Coverage(Sites, Census) {}

  void publish() FORCE_SYNC_REQUIRES(SystemLock) FORCE_SYNC_EXCLUDES(ModelLock);

  /// The calling thread has just waited. Shows the findings that were held back
  /// to name that wait.
  void noteWait() FORCE_SYNC_EXCLUDES(SystemLock, ModelLock);

  void noteOpenWatches(SiteTy &Site) FORCE_SYNC_REQUIRES(SystemLock) {
    Coverage.noteOpenWatches(Site);
  }

  void finish() FORCE_SYNC_EXCLUDES(SystemLock, ModelLock);

private:
  LockedModelTy &Model;
  CallStackTableTy &Stacks;
  FindingTableTy Table FORCE_SYNC_GUARDED_BY(SystemLock);
  CoverageWriterTy Coverage FORCE_SYNC_GUARDED_BY(SystemLock);
  std::atomic<bool> IsAnyHeldBack{false};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_REPORTER_H
