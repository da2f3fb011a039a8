//===- Nowait.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Our side of libomp's hooks on target tasks.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCESYNC_NOWAIT_H
#define OMPSYNC_FORCESYNC_NOWAIT_H

namespace llvm::omp::target::force_sync {

/// Asks libomp to consult us about each nowait. Returns false if the libomp
/// that is loaded lacks the patch.
bool connectToLibomp();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCESYNC_NOWAIT_H
