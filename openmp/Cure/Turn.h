//===- Turn.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where data is carried, the constructs of several threads take turns.
// Otherwise one thread could carry old bytes over those that another's
// construct has just written.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_TURN_H
#define OMPSYNC_CURE_TURN_H

#include "Core/ThreadTable.h"
#include "Support/Lock.h"

#include <condition_variable>

namespace llvm::omp::target::force_sync {

class TurnTy {
public:
  static constexpr std::chrono::seconds MaxWait{5};

  /// The wait is limited, since a running kernel may be waiting for this one.
  /// Returns false if it was in vain. A thread may take the turn that it has.
  bool take(const ThreadTy &Thread) {
    LeafLockTy::assertNotHeld();
    std::unique_lock Lock(Mutex);
    // A wait by the steady clock would need glibc 2.30.
    if (Depth && Holder != &Thread &&
        !IsFree.wait_until(Lock, std::chrono::system_clock::now() + MaxWait,
                           [&] { return !Depth; }))
      return false;
    Holder = &Thread;
    ++Depth;
    return true;
  }

  /// Any thread may do this for the holder.
  void giveBack() {
    const std::lock_guard Lock(Mutex);
    if (--Depth == 0)
      IsFree.notify_one();
  }

private:
  std::mutex Mutex;
  std::condition_variable IsFree;
  const ThreadTy *Holder = nullptr;
  unsigned Depth = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_TURN_H
