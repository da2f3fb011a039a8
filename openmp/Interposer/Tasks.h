//===- Tasks.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns a program's calls of its own libomp into events.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_INTERPOSER_TASKS_H
#define OMPSYNC_INTERPOSER_TASKS_H

#include "Core/Libomp.h"
#include "Support/Redirect.h"

namespace llvm::omp::target::force_sync {

void wrapTasks(RuntimeLibraryTy &Libomp, const LibompTy &Bound);

/// Notes whether any code that is loaded has a teams construct.
void lookForTeams();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_INTERPOSER_TASKS_H
