//===- Traps.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The handlers for protected pages, watchpoints and steps. They decide with no
// lock and no allocation whether an access could matter, queue it if so, and
// let the program go on.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_TRAPS_H
#define OMPSYNC_HOST_TRAPS_H

#include "Host/HostThread.h"

namespace llvm::omp::target::force_sync {

namespace traps {

/// Each of these puts the handlers that it needs before the program's.
void prepareForPages();
void prepareForEdges();
void prepareForSteps();

/// Puts back the pages and the watchpoint that were out of the way for one
/// instruction. Returns what that instruction was going to write.
RangeTy endStep(HostThreadTy &Thread);

} // namespace traps

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_TRAPS_H
