//===- Reporter.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Takes what the model has queued, and has it written down.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Reporter.h"

namespace llvm::omp::target::force_sync {

void ReporterTy::publish() {
  NewsTy News;
  {
    const GuardTy Guard(ModelLock);
    News = Model.Findings.take();
  }
  for (const NewsTy::FoundTy &Found : News.Findings)
    Table.add(Found);
  Coverage.update(News);
  IsAnyHeldBack = Table.isAnyHeldBack();
}

void ReporterTy::noteWait() {
  if (!IsAnyHeldBack && !Model.HasNews)
    return;
  const GuardTy Guard(SystemLock);
  publish();
  Table.showWaitedFor(
      [&]() -> CallStackTy & { return *Stacks.capture(this)->Stack; });
  IsAnyHeldBack = Table.isAnyHeldBack();
}

void ReporterTy::finish() {
  const GuardTy Guard(SystemLock);
  publish();
  Table.finish();
  Coverage.finish();
}

} // namespace llvm::omp::target::force_sync
