//===- Watchpoints.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The processor's watchpoints, which Linux lends through perf_event_open.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_WATCHPOINTS_H
#define OMPSYNC_HOST_WATCHPOINTS_H

#include "Support/Range.h"

#include "llvm/ADT/ArrayRef.h"

#include <csignal>

namespace llvm::omp::target::force_sync {

struct WatchpointTy {
  /// This is 1, 2, 4 or 8 bytes, and aligned to that. It is empty if unused.
  RangeTy Range;
  bool CatchesReads = false;

  bool operator==(const WatchpointTy &Other) const {
    return Range == Other.Range && CatchesReads == Other.CatchesReads;
  }
};

namespace watchpoints {

constexpr size_t Count = 4;

/// It is ignored by default and by debuggers, and works on kernels of any age.
constexpr int Signal = SIGURG;

/// Only one thread at a time may call the next four functions.
void addThisThread();
void removeThisThread();
/// Returns whether there were too many threads for all to have watchpoints.
bool isAnyThreadWithout();
/// Gives each thread these and no others. Returns false if that is forbidden.
bool set(ArrayRef<WatchpointTy> Wanted);

/// Returns the calling thread's watchpoint that has sent this signal, if one
/// has. This and the next functions are async-signal-safe.
std::optional<WatchpointTy> findSender(const siginfo_t &Info);
/// Turns that one off until the next call of set.
void silenceSender(const siginfo_t &Info);
/// Does the same, but the thread's next call of resumePaused also turns it on.
void pauseSender(const siginfo_t &Info);
/// Pauses all those of the calling thread.
void pauseAll();
void resumePaused();

} // namespace watchpoints

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_WATCHPOINTS_H
