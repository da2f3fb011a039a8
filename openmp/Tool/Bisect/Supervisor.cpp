//===- Supervisor.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Running a command and leaving none of its processes behind.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Supervisor.h"
#include "Support/ScopeExit.h"
#include "Tool/Common/Files.h"

#include "llvm/Support/Path.h"

#include <chrono>
#include <fcntl.h>
#include <fstream>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ompsync {

using ClockTy = std::chrono::steady_clock;

static double getSecondsSince(ClockTy::time_point Start) {
  return std::chrono::duration<double>(ClockTy::now() - Start).count();
}

std::string EndingTy::describeFailure() const {
  if (HasTimedOut)
    return "timed out";
  if (WIFSIGNALED(Status))
    return "signal " + std::to_string(WTERMSIG(Status)) + ", " +
           strsignal(WTERMSIG(Status));
  return Status ? "exit status " + std::to_string(WEXITSTATUS(Status)) : "";
}

static std::vector<pid_t> listChildren() {
  std::vector<pid_t> Children;
  for (const std::string &Path : listFolder("/proc")) {
    pid_t Pid, Parent;
    std::string Line;
    if (sys::path::filename(Path).getAsInteger(10, Pid) ||
        !std::getline(std::ifstream(Path + "/stat"), Line))
      continue;
    // "pid (name) state parent ...", where the name may hold anything.
    StringRef Fields = StringRef(Line).rsplit(')').second.substr(3);
    if (!Fields.consumeInteger(10, Parent) && Parent == getpid())
      Children.push_back(Pid);
  }
  return Children;
}

/// Ends the group of \p Leader, which must not have been reaped, and then those
/// who left it, as the ranks of mpirun do. Orphans become our children, so no
/// other process is ever signalled.
static void endDescendants(pid_t Leader) {
  kill(-Leader, SIGTERM);
  std::vector<pid_t> Asked{Leader};
  for (const auto Start = ClockTy::now();;) {
    pid_t Reaped;
    while ((Reaped = waitpid(-1, nullptr, WNOHANG)) > 0)
      ;
    if (Reaped < 0)
      return;
    for (pid_t Child : listChildren()) {
      if (getSecondsSince(Start) > GraceSeconds) {
        kill(Child, SIGKILL);
      } else if (!is_contained(Asked, Child)) {
        kill(Child, SIGTERM);
        Asked.push_back(Child);
      }
    }
    poll(nullptr, 0, 10);
  }
}

SupervisorTy::SupervisorTy(const GuardianTy &Guardian) : Guardian(Guardian) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_DFL);
  sigset_t Taken;
  sigemptyset(&Taken);
  // Under nohup a hangup is ignored, and stays so.
  for (int Signal : {SIGCHLD, SIGPIPE, SIGINT, SIGTERM, SIGQUIT, SIGHUP})
    if (struct sigaction Action; Signal != SIGHUP ||
                                 sigaction(Signal, nullptr, &Action) ||
                                 Action.sa_handler != SIG_IGN)
      sigaddset(&Taken, Signal);
  sigprocmask(SIG_BLOCK, &Taken, &OriginalMask);
  Signals = signalfd(-1, &Taken, SFD_CLOEXEC | SFD_NONBLOCK);
}

SupervisorTy::~SupervisorTy() { close(Signals); }

void SupervisorTy::takeSignals() {
  for (signalfd_siginfo Info; read(Signals, &Info, sizeof(Info)) > 0;)
    if (Info.ssi_signo != SIGCHLD && Info.ssi_signo != SIGPIPE)
      Interrupt = static_cast<int>(Info.ssi_signo);
}

Expected<int> SupervisorTy::start(const JobTy &Job) {
  std::vector<int> Streams;
  auto Close = rt::atScopeExit([&] { for_each(Streams, close); });
  auto Open = [](const std::string &Path, int Flags) -> Expected<int> {
    const int File = open(Path.c_str(), Flags | O_CLOEXEC, 0666);
    if (File < 0)
      return fileError("open", Path, errnoAsErrorCode());
    return File;
  };
  Expected<int> Input =
      Job.Input ? Job.Input->beginRun() : Open(Job.InputPath, O_RDONLY);
  if (!Input)
    return Input.takeError();
  Streams.push_back(*Input);
  for (const std::string &Path : {Job.OutputPath, Job.ErrorPath}) {
    Expected<int> File = Open(Path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    if (!File)
      return File.takeError();
    Streams.push_back(*File);
  }
  return launch(Job.Command, Job.Settings, [&] {
    // Without a terminal, so that it cannot be stopped for touching ours.
    setsid();
    for (auto [Number, File] : enumerate(Streams))
      dup2(File, static_cast<int>(Number));
    // Dozens of crashes must not fill the disk.
    const rlimit NoCore{0, 0};
    setrlimit(RLIMIT_CORE, &NoCore);
    sigprocmask(SIG_SETMASK, &OriginalMask, nullptr);
  });
}

Expected<EndingTy> SupervisorTy::run(const JobTy &Job,
                                     function_ref<bool(double)> IsOverdue) {
  const auto Start = ClockTy::now();
  Expected<int> Child = start(Job);
  if (!Child)
    return Child.takeError();
  Guardian.setJob(*Child);
  auto CleanUp = rt::atScopeExit([&] {
    if (Job.Input)
      Job.Input->endRun();
    endDescendants(*Child);
    Guardian.setJob(0);
  });

  constexpr int PeriodMs = 100;
  for (double NextCheck = 0;;) {
    pollfd Waits[] = {{Signals, POLLIN, 0},
                      Job.Input ? Job.Input->getWait() : pollfd{-1, 0, 0}};
    poll(Waits, std::size(Waits), PeriodMs);
    // Before the status: a batch system signals us and the job at once, and
    // that is no failure of the job.
    siginfo_t Info = {};
    waitid(P_PID, *Child, &Info, WEXITED | WNOHANG | WNOWAIT);
    takeSignals();
    if (Interrupt)
      return make_error<InterruptTy>();
    const double Seconds = getSecondsSince(Start);
    if (Info.si_pid)
      return EndingTy{Info.si_code == CLD_EXITED ? W_EXITCODE(Info.si_status, 0)
                                                 : Info.si_status,
                      false, Seconds};
    if (Job.Input && Waits[1].revents)
      if (Error Err = Job.Input->feed())
        return std::move(Err);
    if (Seconds < NextCheck)
      continue;
    if (IsOverdue(Seconds))
      return EndingTy{0, /*HasTimedOut=*/true, Seconds};
    NextCheck = Seconds + PeriodMs / 1000.0;
  }
}

} // namespace ompsync
