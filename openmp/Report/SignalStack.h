//===- SignalStack.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Stacks on which a thread can report the overflow of its own.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPORT_SIGNALSTACK_H
#define OMPSYNC_REPORT_SIGNALSTACK_H

namespace llvm::omp::target::force_sync {

/// Gives the calling thread one until it ends, unless it has one.
void attachSignalStack();

/// Has each thread that the library holding \p Function starts do that. A host
/// kernel's workers are libomp's, and raise no event.
void attachSignalStacksIn(const void *Function);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_REPORT_SIGNALSTACK_H
