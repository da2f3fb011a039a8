//===- DeviceRuntime.h ------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// OpenMP for the kernels of the CUDA driver double. The host's libomp would
// show them to a tool, which sees nothing of a GPU's threads.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CUDA_DOUBLE_DEVICERUNTIME_H
#define OMPSYNC_CUDA_DOUBLE_DEVICERUNTIME_H

#include <vector>

namespace cuda_double {

/// Returns the function that stands for \p Name, or null if that is none of
/// OpenMP's.
void *findInDeviceRuntime(const char *Name);

/// Calls a kernel or an outlined region, each of whose parameters is a word.
void callWithWords(void *Function, std::vector<void *> Words);

/// What kernels print is kept until this call. CUDA does the same until a
/// launch, a synchronize or the end of a module, and not just until a query.
void flushKernelOutput();

} // namespace cuda_double

#endif // OMPSYNC_CUDA_DOUBLE_DEVICERUNTIME_H
