//===- WatchpointTrap.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The handler for a watchpoint's signal.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_WATCHPOINTTRAP_H
#define OMPSYNC_HOST_WATCHPOINTTRAP_H

#include "Host/Watchpoints.h"

namespace llvm::omp::target::force_sync::traps {

void handleWatchpoint(int Number, siginfo_t *Info, void *Data);

} // namespace llvm::omp::target::force_sync::traps

#endif // OMPSYNC_HOST_WATCHPOINTTRAP_H
