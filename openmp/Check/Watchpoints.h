//===- Watchpoints.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The processor's watchpoints, set in every thread that is known.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_WATCHPOINTS_H
#define OMPSYNC_CHECK_WATCHPOINTS_H

#include "Check/Hit.h"

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>

namespace llvm::omp::target::force_sync {

/// One byte, so that a hit proves an access of that very byte.
struct WatchTy {
  uintptr_t Address = 0;
  bool CatchesReads = false;

  bool operator==(const WatchTy &Other) const {
    return Address == Other.Address && CatchesReads == Other.CatchesReads;
  }
};

/// But for the last, these are called under one lock.
namespace watchpoints {

constexpr size_t Count = 4;

void initialize(HitHandlerTy OnHit);

/// Returns false if there are too many threads to watch this one.
bool addThisThread();
void removeThisThread();

/// Watches the first Count of \p Watches and nothing else. Returns false if the
/// system forbids that.
bool set(ArrayRef<WatchTy> Watches);

/// The program is about to set a signal's handler.
void standBack();

/// Moves the calling thread's last watchpoint. Async-signal-safe.
void borrowLast(WatchTy Watch);

} // namespace watchpoints

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_WATCHPOINTS_H
