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

namespace llvm::omp::target::force_sync {

/// Counts the scans for which each thread's operation has stayed the same. So
/// an operation reads no clock, and time spent stopped in a debugger does not
/// count.
class WatchdogTy {
public:
  /// With \p MayInterrupt, a stuck thread is sent SIGURG to take its backtrace.
  WatchdogTy(const ThreadTableTy &Threads, BlameTy &Blame,
             double TimeoutSeconds, bool MayInterrupt);

  /// Scans on a thread of its own, for as long as the process lives.
  void start();

  /// Reports each operation once, at the scan that passes the timeout.
  void scan();

private:
  struct SightingTy {
    uint64_t Version = 0;
    uint64_t NumScans = 0;
  };

  const ThreadTableTy &Threads;
  BlameTy &Blame;
  const double TimeoutSeconds;
  const bool MayInterrupt;
  const int PeriodMs;
  DenseMap<const ThreadTy *, SightingTy> Sightings;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_REPORT_WATCHDOG_H
