//===- Run.cpp ------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// omp-sync run: a command under the mode, otherwise untouched.
//
//===----------------------------------------------------------------------===//

#include "Core/Options.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Launch/InPlay.h"
#include "Tool/Launch/Launch.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

namespace ompsync {

#define OPTION(Id, Variable, Flag, Value, Accepted, Help)                      \
  static cl::opt<std::string> Id##Setting(                                     \
      Flag, cl::sub(RunCommand), cl::value_desc(Value), cl::desc(Help));
#include "Core/Options.def"

/// Checks each flag as the runtime would, but before anything is run.
static Error addFlags(SettingsTy &Settings) {
  for (const rt::OptionInfoTy &Option : rt::OptionTable) {
    const auto &Flag = *static_cast<cl::opt<std::string> *>(
        RunCommand.OptionsMap.lookup(Option.Flag));
    if (!Flag.getNumOccurrences())
      continue;
    std::string Value = Flag;
    if (Error Err = rt::OptionsTy().set(Option, Value))
      return createStringError(Twine("--") + Option.Flag + "=" +
                               toString(std::move(Err)));
    // A wrapper script may change the folder.
    if (Option.Id == rt::OptionIdTy::Sites && StringRef(Value).starts_with("@"))
      Value = "@" + makeAbsolute(Value.substr(1));
    Settings[Option.Variable] = Value;
  }
  return Error::success();
}

/// Runs the command, passes on each signal that a process sends us, and returns
/// the wait status. The terminal's signals reach the command by themselves.
static Expected<int> supervise(const WordsTy &Command,
                               const SettingsTy &Settings) {
  sigset_t Taken, Mask;
  sigfillset(&Taken);
  for (int Stopping : {SIGTSTP, SIGTTIN, SIGTTOU})
    sigdelset(&Taken, Stopping);
  sigprocmask(SIG_BLOCK, &Taken, &Mask);
  const sighandler_t OnChild = signal(SIGCHLD, SIG_DFL);
  Expected<int> Child = launch(Command, Settings, [&] {
    signal(SIGCHLD, OnChild);
    sigprocmask(SIG_SETMASK, &Mask, nullptr);
  });
  if (!Child)
    return Child.takeError();
  // So that a pipe's other end sees the command close it.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);

  int Status = 0;
  while (waitpid(*Child, &Status, WNOHANG) == 0)
    if (siginfo_t Info; sigwaitinfo(&Taken, &Info) > 0 && Info.si_code <= 0 &&
                        Info.si_pid != *Child)
      kill(*Child, Info.si_signo);
  return Status;
}

static Expected<int> runWithCensus(const WordsTy &Command, StringRef Folder) {
  Expected<SettingsTy> Settings = getModeSettings(Folder);
  if (!Settings)
    return Settings.takeError();
  if (Error Err = addFlags(*Settings))
    return std::move(Err);
  Expected<int> Status = supervise(Command, *Settings);
  if (Status)
    if (std::optional<std::string> Reason =
            whyNotInPlay(rt::CensusTy::read(Folder)))
      printWarning("nothing was synchronized, for " + *Reason);
  return Status;
}

Expected<int> runMain(const WordsTy &Command) {
  if (Command.empty())
    return createStringError("no command to run; try `omp-sync run -- ./app`");
  SmallString<128> Folder;
  if (std::error_code Failure =
          sys::fs::createUniqueDirectory("omp-sync", Folder))
    return createStringError(
        "cannot make a temporary folder: " + Failure.message() +
        "; set TMPDIR to one that can be written");
  Expected<int> Status = runWithCensus(Command, makeAbsolute(Folder));
  (void)sys::fs::remove_directories(Folder);
  if (!Status)
    return Status.takeError();
  if (WIFSIGNALED(*Status))
    dieBy(WTERMSIG(*Status));
  return WEXITSTATUS(*Status);
}

} // namespace ompsync
