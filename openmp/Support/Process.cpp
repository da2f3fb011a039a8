//===- Process.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Who this process is.
//
//===----------------------------------------------------------------------===//

#include "Support/Process.h"

#include "llvm/ADT/StringRef.h"

#include <climits>
#include <fstream>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

static std::optional<int> findRank(EnvironmentTy Environment) {
  // An MPI's own launcher comes before a batch system's, whose variables then
  // number the node's daemon. It sets PMIX_RANK too.
  for (const char *Name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                           "PALS_RANKID", "FLUX_TASK_RANK", "SLURM_PROCID"}) {
    int Rank;
    if (!StringRef(Environment(Name)).getAsInteger(10, Rank) && Rank >= 0)
      return Rank;
  }
  return std::nullopt;
}

ProcessTy::ProcessTy(EnvironmentTy Environment)
    : Pid(getpid()), Rank(findRank(Environment)) {
  char Buffer[PATH_MAX] = "";
  gethostname(Buffer, sizeof(Buffer) - 1);
  Host = Buffer;
  if (ssize_t Size = readlink("/proc/self/exe", Buffer, sizeof(Buffer));
      Size > 0)
    Executable.assign(Buffer, Size);
}

int getThreadId() { return static_cast<int>(syscall(SYS_gettid)); }

void sleepForMilliseconds(int Milliseconds) { poll(nullptr, 0, Milliseconds); }

bool isBeingDebugged() {
  static const bool IsTraced = [] {
    std::ifstream Status("/proc/self/status");
    for (std::string Line, Name; std::getline(Status, Line);)
      if (StringRef Tracer = Line; Tracer.consume_front("TracerPid:"))
        return std::getline(
                   std::ifstream("/proc/" + Tracer.trim().str() + "/comm"),
                   Name) &&
               (StringRef(Name).contains("gdb") ||
                StringRef(Name).contains("lldb"));
    return false;
  }();
  return IsTraced;
}

} // namespace llvm::omp::target::force_sync
