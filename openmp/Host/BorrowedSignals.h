//===- BorrowedSignals.h ----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Shares SIGSEGV, SIGTRAP and SIGURG with the program. It keeps seeing the
// handlers, masks and stacks that it has set, while ours stay in place. All of
// this is async-signal-safe.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_BORROWEDSIGNALS_H
#define OMPSYNC_HOST_BORROWEDSIGNALS_H

#include "Host/HostThread.h"

namespace llvm::omp::target::force_sync {

namespace signals {

using HandlerTy = void (*)(int, siginfo_t *, void *);

/// Puts \p Handler before whichever handler \p Number has now.
void borrow(int Number, HandlerTy Handler);

/// Returns whether that handler is still in place.
bool isBorrowed(int Number);

/// Lets a signal that is not ours take the course that it would have.
void passOn(int Number, siginfo_t *Info, void *Context);

using SetActionTy = int (*)(int, const struct sigaction *, struct sigaction *);
using SetMaskTy = int (*)(int, const sigset_t *, sigset_t *);
using SetStackTy = int (*)(const stack_t *, stack_t *);

/// These three do the work of the libc function that they are handed.
int setAction(SetActionTy Set, int Number, const struct sigaction *New,
              struct sigaction *Old);
int setMask(SetMaskTy Set, int How, const sigset_t *New, sigset_t *Old);
int setStack(SetStackTy Set, const stack_t *New, stack_t *Old);

/// Takes over the masks of the handlers that were set without our knowledge.
void adoptHandlers();
/// Does the same for the calling thread's mask and stack.
void adoptThread();
void releaseThread();

/// Returns whether the program has blocked the signal of watchpoints on
/// purpose. One that arrives late would blame the wrong line, so then none is
/// used.
bool isWatchpointSignalInUse();

} // namespace signals

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_BORROWEDSIGNALS_H
