//===- TaskHooks.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns the patched libomp's hooks into events.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_PATCHED_TASKHOOKS_H
#define OMPSYNC_PATCHED_TASKHOOKS_H

#include "Core/Libomp.h"

namespace llvm::omp::target::force_sync {

/// Binds \p Libomp, and asks it to tell us of each target task. Returns false
/// if the libomp that is loaded lacks the patch.
bool connectToLibomp(LibompTy &Libomp);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_PATCHED_TASKHOOKS_H
