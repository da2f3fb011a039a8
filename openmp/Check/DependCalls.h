//===- DependCalls.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The calls of libomp that carry a depend clause, which a check must hear of.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_DEPENDCALLS_H
#define OMPSYNC_CHECK_DEPENDCALLS_H

#include "Core/Libomp.h"

#include "llvm/ADT/ArrayRef.h"

namespace llvm::omp::target::force_sync {

/// Wraps them in the libomp that holds \p Function, also for the callers that
/// are loaded later: a wait that went unheard would be reported as missing.
/// Returns whether that has worked. OMPT would tell of dependences, but its
/// callback writes out of bounds in libomp 19.
bool wrapDependCalls(const void *Function);

/// Those of the task that this thread is about to create, once.
ArrayRef<DependenceTy> takeDependences();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_DEPENDCALLS_H
