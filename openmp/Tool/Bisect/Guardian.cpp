//===- Guardian.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A process that cleans up after a search which is killed outright.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Guardian.h"
#include "Formats/CensusFolder.h"
#include "Tool/Common/Files.h"

#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ompsync {

/// This stands for a job's leader once the search has ended in order.
static constexpr pid_t Dismissed = -1;

/// The ranks of a launcher leave its group, and some leave its session.
static std::vector<pid_t> listProcessesWith(const std::string &Setting) {
  std::vector<pid_t> Pids;
  for (const std::string &Path : listFolder("/proc"))
    if (pid_t Pid; !sys::path::filename(Path).getAsInteger(10, Pid))
      if (const auto Text = MemoryBuffer::getFileAsStream(Path + "/environ");
          Text && (*Text)->getBuffer().contains(Setting))
        Pids.push_back(Pid);
  return Pids;
}

static void endJob(pid_t Leader, const std::string &Setting) {
  // srun leaves a child that cancels its ranks, given a moment.
  constexpr int PeriodMs = 50, NumPatient = GraceSeconds * 1000 / PeriodMs;
  for (int Round = 0; Round < 2 * NumPatient; ++Round) {
    const int Signal = Round == 0 ? SIGTERM : Round < NumPatient ? 0 : SIGKILL;
    const std::vector<pid_t> Pids = listProcessesWith(Setting);
    for (const pid_t Pid : Pids)
      kill(Pid, Signal);
    const bool HasGroup = Leader && !kill(-Leader, Signal);
    if (Pids.empty() && (!HasGroup || Signal == SIGKILL))
      return;
    poll(nullptr, 0, PeriodMs);
  }
}

GuardianTy::GuardianTy(const std::string &CensusPrefix, int KeptFile,
                       function_ref<void()> CleanUp) {
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends))
    return;
  // It is no child of ours, since those are all ended after each run.
  if (const pid_t Child = fork()) {
    if (Child > 0)
      waitpid(Child, nullptr, 0);
    close(Ends[1]);
    Socket = Ends[0];
    return;
  }
  setsid();
  sigset_t All;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, nullptr);
  // So that `pkill -9 omp-sync` leaves it.
  prctl(PR_SET_NAME, "search-guardian");
  if (fork())
    _exit(0);
  for (const std::string &Path : listFolder("/proc/self/fd"))
    if (int File; !sys::path::filename(Path).getAsInteger(10, File) &&
                  File != KeptFile && File != Ends[1])
      close(File);
  // Or its messages would go to the next file that it opens.
  while (static_cast<unsigned>(open("/dev/null", O_RDWR)) < STDERR_FILENO)
    ;
  pid_t Leader = 0;
  while (read(Ends[1], &Leader, sizeof(Leader)) > 0)
    if (Leader == Dismissed)
      _exit(0);
  endJob(Leader, rt::CensusVariable + ("=" + CensusPrefix));
  CleanUp();
  _exit(0);
}

GuardianTy::~GuardianTy() {
  setJob(Dismissed);
  close(Socket);
}

void GuardianTy::setJob(pid_t Leader) const {
  send(Socket, &Leader, sizeof(Leader), MSG_NOSIGNAL);
}

} // namespace ompsync
