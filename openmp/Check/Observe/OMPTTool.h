//===- OMPTTool.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Makes the check libomp's OMPT tool, and lets a tool of the program's own have
// the events that the check does not need.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_OMPTTOOL_H
#define OMPSYNC_CHECK_OBSERVE_OMPTTOOL_H

#include "llvm/ADT/StringRef.h"

namespace llvm::omp::target::force_sync {

/// This is to be called before the libomp that holds \p Function starts, if
/// that can be.
/// \p Libraries is OMP_TOOL_LIBRARIES, and must last.
void becomeTool(const void *Function, StringRef Libraries);

/// Returns whether that has worked. libomp must have started.
bool isTool();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_OMPTTOOL_H
