//===- OneThread.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps the teams and parallel regions that a thread starts to that one thread.
// A kernel on the CPU asks libomp for its threads itself, whatever its launch
// says.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_ONETHREAD_H
#define OMPSYNC_CURE_ONETHREAD_H

#include <cstdint>

namespace llvm::omp::target::force_sync::one_thread {

enum class ScopeTy : uint8_t {
  Off,
  UntilTurnedOff,
  /// This ends with the next teams or parallel region.
  NextRegion
};

/// Unless it is null, \p OnEnd is called as that next region ends.
void setForThisThread(ScopeTy Scope, void (*OnEnd)() = nullptr);

/// Wraps the calls of libomp in each object that is new, such as the host
/// device's image. This takes the dynamic linker's lock, so no other may be
/// held.
void wrapForks();

} // namespace llvm::omp::target::force_sync::one_thread

#endif // OMPSYNC_CURE_ONETHREAD_H
