//===- KernelThreads.h ------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Threads that run the host device's kernels in a hidden helper's stead.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_INTERPOSER_KERNELTHREADS_H
#define OMPSYNC_INTERPOSER_KERNELTHREADS_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstddef>

namespace llvm::omp::target::force_sync {

/// Runs \p Work on a thread that belongs to no team, and waits for it.
///
/// A stock libomp gives a new target task the team that some helper is in. If a
/// kernel has forked that team, it ends under the task and the process crashes.
/// Our delays make that overlap common.
void runOnKernelThread(size_t StackSize, function_ref<void()> Work);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_INTERPOSER_KERNELTHREADS_H
