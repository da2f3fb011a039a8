//===- Signals.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reporting the operations in flight when the process dies by a signal.
// llvm::sys::AddSignalHandler would also take the signals of batch systems.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPORT_SIGNALS_H
#define OMPSYNC_REPORT_SIGNALS_H

#include "Report/Blame.h"

namespace llvm::omp::target::force_sync {

/// Handles SIGSEGV, SIGBUS, SIGILL, SIGFPE and SIGABRT, and then lets each take
/// the course that it would have taken.
void installSignalHandlers(BlameTy &Blame);

/// Makes the handlers report nothing, in the child of a fork.
void silenceSignalHandlers();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_REPORT_SIGNALS_H
