//===- Cluster.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the tool must know of launchers and batch systems.
//
//===----------------------------------------------------------------------===//

#include "Tool/Launch/Cluster.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace ompsync {

bool mayReachOtherNodes(const WordsTy &Command) {
  // In a job's script, the launcher may be hidden in another script.
  if (unsigned NumNodes; !getenv("SLURM_STEP_ID") &&
                         to_integer(getenv("SLURM_JOB_NUM_NODES"), NumNodes) &&
                         NumNodes > 1)
    return true;
  return any_of(Command, [](StringRef Word) {
    // Debian has such names as mpirun.mpich.
    return is_contained({"mpirun", "mpiexec"}, sys::path::stem(Word)) ||
           is_contained({"srun", "aprun", "jsrun", "flux"},
                        sys::path::filename(Word));
  });
}

bool isMPIRank() { return getenv("PMIX_RANK") || getenv("PMI_RANK"); }

std::optional<StringRef> findCancellation(StringRef Errors) {
  for (StringRef Line : split(Errors, '\n'))
    for (const char *Reason :
         {"TIME LIMIT", "PREEMPTION", "NODE FAILURE", "JOB REQUEUE"})
      if (Line.contains(" CANCELLED AT ") && Line.contains(Reason))
        return Line;
  return std::nullopt;
}

} // namespace ompsync
