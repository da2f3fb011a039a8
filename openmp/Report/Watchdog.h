//===- Watchdog.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reporting operations that take too long.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPORT_WATCHDOG_H
#define OMPSYNC_REPORT_WATCHDOG_H

#include "Report/Blame.h"
#include "Support/Occurrence.h"

#include <pthread.h>

namespace llvm::omp::target::force_sync {

/// Counts the scans for which each thread's operation has stayed the same. So
/// an operation reads no clock, and time spent stopped in a debugger does not
/// count.
class WatchdogTy {
public:
  /// With \p MayInterrupt, a stuck thread is sent SIGURG to take its backtrace.
  WatchdogTy(const ThreadTableTy &Threads, BlameTy &Blame,
             double TimeoutSeconds, bool MayInterrupt);

  /// It scans on a thread of its own while there is a thread to watch. One that
  /// stayed would keep the process alive after the program's last pthread_exit.
  void retain();
  void release();

  /// Reports the oldest operation that is past the timeout, once, and lists
  /// those that are stuck behind it.
  void scan();

private:
  struct SightingTy {
    uint64_t Version = 0;
    uint64_t NumScans = 0;
    OperationTy Operation;
    bool IsReported = false;
  };

  void start();

  const ThreadTableTy &Threads;
  BlameTy &Blame;
  const double TimeoutSeconds;
  const bool MayInterrupt;
  const int PeriodMs;
  DenseMap<const ThreadTy *, SightingTy> Sightings;

  /// Held to start or end the thread.
  std::mutex Mutex;
  unsigned NumWatched = 0;
  std::optional<pthread_t> Thread;
  OccurrenceTy Stop;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_REPORT_WATCHDOG_H
