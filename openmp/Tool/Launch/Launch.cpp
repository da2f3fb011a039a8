//===- Launch.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Starting a command on our runtimes.
//
//===----------------------------------------------------------------------===//

#include "Tool/Launch/Launch.h"
#include "Core/Options.h"
#include "Formats/CensusFolder.h"
#include "Tool/Common/Binary.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ompsync {

static constexpr char AuditName[] = "libomp-sync-audit.so";

static cl::opt<bool>
    HostQueues("host-queues", cl::sub(RunCommand), cl::sub(BisectCommand),
               cl::desc("Make the host device queue its work as a GPU does"));

bool wantsHostQueues() { return HostQueues; }

static std::string getOwnPath() {
  return sys::fs::getMainExecutable("omp-sync", nullptr);
}

std::string getOwnName() {
  return sys::fs::equivalent(findProgram("omp-sync"), getOwnPath())
             ? "omp-sync"
             : getOwnPath();
}

Expected<std::string> findRuntimeFolder() {
  const std::string Self = getOwnPath();
  const StringRef Prefix = sys::path::parent_path(sys::path::parent_path(Self));
  // Once installed they have a folder of their own, so as to shadow nothing.
  for (const char *Below : {"lib/omp-sync", "lib"}) {
    std::string Folder = joinPath(Prefix, Below);
    if (all_of(ArrayRef<const char *>{AuditName, LibomptargetName, LibompName},
               [&](const char *Name) {
                 return sys::fs::exists(joinPath(Folder, Name));
               }))
      return Folder;
  }
  return createStringError("the runtimes are missing from " +
                           quote(joinPath(Prefix, "lib")) +
                           "; keep bin and lib together, or install again");
}

Expected<SettingsTy> getModeSettings(StringRef Census) {
  Expected<std::string> Folder = findRuntimeFolder();
  if (!Folder)
    return Folder.takeError();
  if (Folder->find_first_of(":;") != std::string::npos)
    return createStringError(
        "a library path cannot hold " + quote(*Folder) +
        "; move it to a folder without : or ; in its name");
  SettingsTy Settings{{rt::ModeVariable, "1"},
                      {rt::CensusVariable, Census.str()}};
  auto Prepend = [&](const char *Variable, const std::string &Entry) {
    const std::string Rest = StringRef(getenv(Variable)).str();
    const bool IsFirst = StringRef(Rest).split(':').first == Entry;
    Settings[Variable] =
        IsFirst ? Rest : Entry + (Rest.empty() ? "" : ":") + Rest;
  };
  Prepend("LD_LIBRARY_PATH", *Folder);
  Prepend("LD_AUDIT", joinPath(*Folder, AuditName));
  if (HostQueues)
    Settings["LIBOMPTARGET_HOST_QUEUES"] = "1";
  return Settings;
}

std::vector<char *> makeArgv(const WordsTy &Words) {
  std::vector<char *> Argv;
  for (const std::string &Word : Words)
    Argv.push_back(const_cast<char *>(Word.c_str()));
  Argv.push_back(nullptr);
  return Argv;
}

Expected<int> launch(const WordsTy &Command, const SettingsTy &Settings,
                     function_ref<void()> Prepare) {
  const std::vector<char *> Arguments = makeArgv(Command);
  // A successful exec closes this pipe; a failed one sends its errno.
  int Pipe[2];
  if (pipe2(Pipe, O_CLOEXEC))
    return fileError("run", Command.front(), errnoAsErrorCode());
  const pid_t Child = fork();
  int Cause = errno;
  if (Child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const auto &[Name, Value] : Settings)
      setenv(Name.c_str(), Value.c_str(), 1);
    Prepare();
    execvp(Arguments.front(), Arguments.data());
    Cause = errno;
    _exit(write(Pipe[1], &Cause, sizeof(Cause)) > 0 ? 127 : 126);
  }
  close(Pipe[1]);
  const bool HasStarted =
      Child > 0 &&
      sys::RetryAfterSignal(-1, read, Pipe[0], &Cause, sizeof(Cause)) == 0;
  close(Pipe[0]);
  if (HasStarted)
    return Child;
  if (Child > 0)
    waitpid(Child, nullptr, 0);
  return fileError("run", Command.front(),
                   std::error_code(Cause, std::generic_category()));
}

void dieBy(int Signal) {
  outs().flush();
  prctl(PR_SET_DUMPABLE, 0);
  signal(Signal, SIG_DFL);
  sigset_t Set;
  sigemptyset(&Set);
  sigaddset(&Set, Signal);
  sigprocmask(SIG_UNBLOCK, &Set, nullptr);
  raise(Signal);
  _exit(128 + Signal);
}

} // namespace ompsync
