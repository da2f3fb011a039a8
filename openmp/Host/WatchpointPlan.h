//===- WatchpointPlan.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Chooses the few bytes that get a watchpoint.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_WATCHPOINTPLAN_H
#define OMPSYNC_HOST_WATCHPOINTPLAN_H

#include "Host/Watch.h"
#include "Host/Watchpoints.h"

namespace llvm::omp::target::force_sync {

class WatchpointPlanTy {
public:
  /// The watches that come first are served first.
  explicit WatchpointPlanTy(ArrayRef<const WatchTy *> Candidates);

  ArrayRef<WatchpointTy> getWatchpoints() const { return Chosen; }

  /// Returns whether each read of the edges of \p Watch that matters is caught.
  bool coversReadsOf(const WatchTy &Watch) const;
  /// Returns whether \p Watch is on a single number that has a watchpoint. Then
  /// following the threads would show nothing more.
  bool coversScalar(const WatchTy &Watch) const;

private:
  void serve(ArrayRef<const WatchTy *> Candidates);
  bool has(const WatchpointTy &Watchpoint) const;
  void add(const WatchpointTy &Watchpoint);

  SmallVector<WatchpointTy, watchpoints::Count> Chosen;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_WATCHPOINTPLAN_H
