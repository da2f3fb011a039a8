//===- TaskEvents.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Follows the host's tasks and waits, as the process's OMPT tool.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_TASKEVENTS_H
#define OMPSYNC_CHECK_TASKEVENTS_H

namespace llvm::omp::target::force_sync {

/// To be called before the libomp that holds \p Function starts, if that can
/// be. A tool of the program's own keeps all events but the six that we need.
void becomeTool(const void *Function);

/// Whether that has worked. libomp must have started.
bool isTool();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_TASKEVENTS_H
