//===- TaskCallbacks.h ------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The callbacks by which libomp tells of regions, tasks and waits.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_TASKCALLBACKS_H
#define OMPSYNC_CHECK_OBSERVE_TASKCALLBACKS_H

#include "Formats/OMPT.h"

namespace llvm::omp::target::force_sync {

/// Returns our callback for the OMPT event of this number, or null.
ompt::FunctionTy findTaskCallback(int Number);

/// Wraps the calls that carry depend clauses in the libomp that holds \p
/// Function. That holds for callers that are loaded later too, since a wait
/// that went unseen would be reported as missing. Returns whether it has
/// worked. OMPT would tell of dependences, but in libomp 19 that writes out of
/// bounds.
bool wrapDependCalls(const void *Function);

/// The dependences that were last announced are those of a target task.
void dropAnnouncedDependences();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_TASKCALLBACKS_H
