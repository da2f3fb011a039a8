//===- Process.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Who this process is, as a report and a log name it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_PROCESS_H
#define OMPSYNC_SUPPORT_PROCESS_H

#include "Support/Environment.h"

#include <optional>
#include <string>

namespace llvm::omp::target::force_sync {

struct ProcessTy {
  /// Reads the host name, the program's path and the launcher's variables.
  explicit ProcessTy(EnvironmentTy Environment);

  int Pid;
  std::string Host;
  std::string Executable;
  /// Absent unless an MPI launcher or Slurm started the process.
  std::optional<int> Rank;
};

/// The kernel's id of the calling thread. Async-signal-safe.
int getThreadId();

/// Async-signal-safe.
void sleepForMilliseconds(int Milliseconds);

/// Whether a debugger was attached when this was first asked.
bool isBeingDebugged();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_PROCESS_H
