//===- Breakpoints.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Stops one thread where it reaches one of some places in the program's code.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_BREAKPOINTS_H
#define OMPSYNC_HOST_BREAKPOINTS_H

#include "llvm/ADT/ArrayRef.h"

#include <csignal>
#include <ucontext.h>

namespace llvm::omp::target::force_sync::breakpoints {

/// Sets breakpoints for the calling thread, unless some are set already or the
/// code cannot be changed. At the first that it meets, the thread queues a hit.
bool set(ArrayRef<uintptr_t> Addresses);
/// Takes them out, if they are still there. This is async-signal-safe.
void clear();

/// Handles a SIGTRAP, and returns false if it is not of a breakpoint.
bool take(const siginfo_t &Info, ucontext_t &Context);

} // namespace llvm::omp::target::force_sync::breakpoints

#endif // OMPSYNC_HOST_BREAKPOINTS_H
