//===- Runtime.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The state of the mode.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCESYNC_RUNTIME_H
#define OMPSYNC_FORCESYNC_RUNTIME_H

#include "ForceSync/Deferred.h"
#include "ForceSync/Hooks.h"
#include "ForceSync/Selection.h"
#include "ForceSync/Watchdog.h"

#include <pthread.h>

namespace llvm::omp::target::force_sync {

/// Made once and never destroyed: libomptarget is torn down after statics are,
/// and may start again, while handlers and threads of ours remain.
class RuntimeTy {
public:
  RuntimeTy();

  /// The calling thread's row.
  ThreadTy &getThread() { return OwnThread ? *OwnThread : adoptThread(); }

  /// The site of the construct or call that \p Thread is in.
  SiteTy &getSite(ThreadTy &Thread) {
    if (Thread.Context && Thread.Context->Site)
      return *Thread.Context->Site;
    return findSite(Thread);
  }

  OptionsTy Options = OptionsTy::fromEnvironment();
  const ProcessTy Process;
  const std::string SymbolizerPath = findSymbolizer();
  RegistryTy Registry{Process.Executable};
  ActivityTy Activity;
  LogTy Log;
  CensusTy Census;
  SelectionTy Selection;
  ReporterTy Reporter{Process, Activity, Log, SymbolizerPath};
  DeferredTasksTy Deferred{Options.DelayMs, Options.Seed};

private:
  ThreadTy &adoptThread();
  SiteTy &findSite(ThreadTy &Thread);

  static inline thread_local ThreadTy *OwnThread = nullptr;
  pthread_key_t ThreadEnd;
  std::once_flag Armed;
  WatchdogTy Watchdog{Activity, Reporter, Options.TimeoutSeconds,
                      Options.Signals};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCESYNC_RUNTIME_H
