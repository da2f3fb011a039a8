//===- Foreground.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Running a command once, as if the user had started it.
//
//===----------------------------------------------------------------------===//

#include "Tool/Launch/Foreground.h"
#include "Support/ScopeExit.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Launch/Cluster.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ompsync {

namespace {
/// A process in our group that takes no signal. A signal does not say whether
/// it was sent to a whole group, as by a terminal, `timeout` or a batch system.
/// If this one has it too, so has the command.
class GroupMemberTy {
public:
  GroupMemberTy() {
    int Ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends))
      return;
    Pid = fork();
    if (Pid == 0) {
      close(Ends[0]);
      answerQuestions(Ends[1]);
    }
    close(Ends[1]);
    Socket = Ends[0];
  }
  GroupMemberTy(const GroupMemberTy &) = delete;
  ~GroupMemberTy() {
    close(Socket);
    if (Pid > 0)
      waitpid(Pid, nullptr, 0);
  }

  bool hasReceived(int Signal) const {
    bool Answer = false;
    return send(Socket, &Signal, sizeof(Signal), MSG_NOSIGNAL) > 0 &&
           read(Socket, &Answer, sizeof(Answer)) > 0 && Answer;
  }

private:
  [[noreturn]] static void answerQuestions(int Socket) {
    // So that `pkill omp-sync` does not look like a signal to the group.
    prctl(PR_SET_NAME, "group-member");
    for (int Stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      if (Stream != Socket)
        close(Stream);
    for (int Signal; read(Socket, &Signal, sizeof(Signal)) > 0;) {
      sigset_t Asked;
      sigemptyset(&Asked);
      sigaddset(&Asked, Signal);
      const timespec Moment{0, 50000000};
      const bool Answer = sigtimedwait(&Asked, nullptr, &Moment) > 0;
      send(Socket, &Answer, sizeof(Answer), MSG_NOSIGNAL);
    }
    _exit(0);
  }

  int Socket = -1;
  pid_t Pid = -1;
};
} // namespace

/// A debugger follows an exec, and not a child.
static Error becomeCommand(const WordsTy &Command, const SettingsTy &Settings) {
  for (const auto &[Name, Value] : Settings)
    if (Name != rt::CensusVariable)
      setenv(Name.c_str(), Value.c_str(), 1);
  execvp(Command.front().c_str(), makeArgv(Command).data());
  return fileError("run", Command.front(), errnoAsErrorCode());
}

/// Passes on each signal that is sent to us alone, and returns the wait status.
static Expected<int> supervise(const WordsTy &Command,
                               const SettingsTy &Settings, bool NeedsStdout) {
  sigset_t Taken, Mask;
  sigfillset(&Taken);
  for (int Stopping : {SIGTSTP, SIGTTIN, SIGTTOU})
    sigdelset(&Taken, Stopping);
  sigprocmask(SIG_BLOCK, &Taken, &Mask);
  const sighandler_t OnChild = signal(SIGCHLD, SIG_DFL);
  const GroupMemberTy Member;
  Expected<int> Child = launch(Command, Settings, [&] {
    signal(SIGCHLD, OnChild);
    sigprocmask(SIG_SETMASK, &Mask, nullptr);
  });
  if (!Child)
    return Child.takeError();

  // So that a pipe's other end sees the command close it.
  close(STDIN_FILENO);
  if (!NeedsStdout)
    close(STDOUT_FILENO);
  int Status = 0;
  while (waitpid(*Child, &Status, WNOHANG) == 0) {
    siginfo_t Info;
    if (sigwaitinfo(&Taken, &Info) < 0 || Info.si_signo == SIGCHLD)
      continue;
    const bool HasIt =
        Member.hasReceived(Info.si_signo) && getpgid(*Child) == getpgrp();
    if (!HasIt && Info.si_code <= 0 && Info.si_pid != *Child)
      kill(*Child, Info.si_signo);
  }
  return Status;
}

static Expected<std::string> makeCensusFolder(const WordsTy &Command) {
  // The current folder is the one that all nodes are likely to share.
  if (mayReachOtherNodes(Command))
    if (const auto Shared = rt::makeUniqueFolder(makeAbsolute(".omp-sync-")))
      return *Shared;
  const std::string Parent = rt::getTemporaryFolder();
  const ErrorOr<std::string> Folder =
      rt::makeUniqueFolder(Parent + "/omp-sync-");
  if (!Folder)
    return createStringError("cannot make a temporary folder in " +
                             quote(Parent) + ": " +
                             Folder.getError().message() +
                             "; set TMPDIR to one that can be written");
  return *Folder;
}

/// A process that has no room for its census cannot say so, so we try it too.
static std::error_code tryWriting(const std::string &Folder) {
  std::error_code Failure;
  const std::string Path = joinPath(Folder, "room");
  raw_fd_ostream OS(Path, Failure);
  if (!Failure) {
    OS << "\n";
    OS.close();
    Failure = OS.error();
    OS.clear_error();
  }
  (void)sys::fs::remove(Path);
  return Failure;
}

static std::string describeFullFolder(StringRef Folder, std::error_code Cause) {
  return "cannot write in the temporary folder " +
         quote(sys::path::parent_path(Folder)) + ": " + Cause.message() +
         "; set TMPDIR to one that has room";
}

Expected<ForegroundRunTy> runInForeground(const WordsTy &Command,
                                          const SettingsTy &Settings,
                                          const ForegroundNeedsTy &Needs) {
  std::string Folder;
  if (Error Err = makeCensusFolder(Command).moveInto(Folder))
    return std::move(Err);
  auto Remove = [&] { (void)sys::fs::remove_directories(Folder); };
  const auto RemoveAtEnd = rt::atScopeExit(Remove);
  if (const std::error_code Failure =
          Needs.Census ? tryWriting(Folder) : std::error_code())
    return createStringError(describeFullFolder(Folder, Failure));
  Expected<SettingsTy> All = getModeSettings(Folder);
  if (!All)
    return All.takeError();
  for (const auto &[Name, Value] : Settings)
    (*All)[Name] = Value;
  for (const auto &[Name, Text] : Needs.Files)
    if (Error Err = writeFile((*All)[Name] = joinPath(Folder, Name), Text))
      return std::move(Err);
  if (rt::isBeingDebugged()) {
    if (Needs.Files.empty())
      Remove();
    return becomeCommand(Command, *All);
  }
  Expected<int> Status = supervise(Command, *All, Needs.Stdout);
  if (!Status)
    return Status.takeError();
  ForegroundRunTy Run{*Status, rt::CensusTy::read(Folder), ""};
  if (const std::error_code Failure = Run.Census.WriteFailure
                                          ? Run.Census.WriteFailure
                                          : tryWriting(Folder))
    Run.WhyCensusIsPartial = describeFullFolder(Folder, Failure);
  return Run;
}

int ForegroundRunTy::passOn() const {
  if (WIFSIGNALED(Status))
    dieBy(WTERMSIG(Status));
  return WEXITSTATUS(Status);
}

} // namespace ompsync
