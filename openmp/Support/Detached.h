//===- Detached.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Starting a helper program that the process never hears of.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_DETACHED_H
#define OMPSYNC_SUPPORT_DETACHED_H

namespace llvm::omp::target::force_sync {

/// Starts \p Arguments with \p Socket as its input and output, and no other
/// descriptor of ours. It is no child of this process, so it sends no SIGCHLD
/// and holds up no wait. Async-signal-safe.
bool startDetached(char *const *Arguments, char *const *Environment,
                   int Socket);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_DETACHED_H
