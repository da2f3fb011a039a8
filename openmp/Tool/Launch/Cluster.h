//===- Cluster.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the tool must know of launchers and batch systems.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_LAUNCH_CLUSTER_H
#define OMPSYNC_TOOL_LAUNCH_CLUSTER_H

#include "Tool/Common/Command.h"

#include <optional>

namespace ompsync {

/// Whether \p Command may start processes on other nodes, which do not see this
/// one's temporary folder.
bool mayReachOtherNodes(const WordsTy &Command);

/// Whether this process was started as a rank that MPI can connect, which it
/// does once and no more.
bool isMPIRank();

/// The line of \p Errors in which Slurm says that it has ended the step for a
/// reason of its own, such as the time limit.
std::optional<StringRef> findCancellation(StringRef Errors);

} // namespace ompsync

#endif // OMPSYNC_TOOL_LAUNCH_CLUSTER_H
