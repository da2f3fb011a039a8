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

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ompsync {

static std::string getDefaultRuntime() {
  const StringRef Setting = getenv(rt::RuntimeVariable);
  return Setting.empty() ? "auto" : Setting.str();
}

static cl::opt<std::string>
    Runtime("runtime", cl::sub(RunCommand), cl::sub(CheckCommand),
            cl::sub(BisectCommand), cl::sub(DoctorCommand),
            cl::value_desc("which"), cl::init(getDefaultRuntime()),
            cl::desc("patched for our LLVM 19 runtimes, own for the program's, "
                     "or auto (default)"));

static cl::opt<bool>
    HostQueues("host-queues", cl::sub(RunCommand), cl::sub(CheckCommand),
               cl::sub(BisectCommand),
               cl::desc("Make the host device queue its work as a GPU does"));

bool wantsHostQueues() { return HostQueues; }

rt::RuntimeChoiceTy getRuntimeChoice() {
  if (Runtime == "patched")
    return rt::RuntimeChoiceTy::Patched;
  return Runtime == "own" ? rt::RuntimeChoiceTy::Own
                          : rt::RuntimeChoiceTy::Auto;
}

WordsTy getRuntimeFlags() {
  WordsTy Flags;
  if (HostQueues)
    Flags.emplace_back("--host-queues");
  if (Runtime != "auto")
    Flags.push_back("--runtime=" + Runtime);
  return Flags;
}

bool hasPatchedRuntime(StringRef Folder) {
  return sys::fs::exists(joinPath(Folder, rt::PatchedLibomptargetName)) &&
         sys::fs::exists(joinPath(Folder, rt::PatchedLibompName));
}

static std::string getOwnPath() {
  return sys::fs::getMainExecutable("omp-sync", nullptr);
}

std::string getOwnName() {
  return sys::fs::equivalent(findProgram("omp-sync"), getOwnPath())
             ? "omp-sync"
             : getOwnPath();
}

Expected<std::string> findRuntimeFolder() {
  if (!is_contained({"auto", "patched", "own"}, Runtime.getValue()))
    return createStringError("--runtime=" + quote(Runtime) +
                             ": expected auto, patched or own");
  const std::string Self = getOwnPath();
  const StringRef Prefix = sys::path::parent_path(sys::path::parent_path(Self));
  // Once installed they have a folder of their own, so as to shadow nothing.
  for (const char *Below : {"lib/omp-sync", "lib"}) {
    std::string Folder = joinPath(Prefix, Below);
    if (!sys::fs::exists(joinPath(Folder, rt::AuditName)) ||
        !sys::fs::exists(joinPath(Folder, rt::InterposerName)))
      continue;
    if (Runtime == "patched" && !hasPatchedRuntime(Folder))
      return createStringError("this omp-sync was built without the patched "
                               "runtime; leave out --runtime");
    return Folder;
  }
  return createStringError("our libraries are missing from " +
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
                      {rt::RuntimeVariable, Runtime},
                      {rt::CensusVariable, Census.str()}};
  const std::string Audit = joinPath(*Folder, rt::AuditName);
  const std::string Others = StringRef(getenv("LD_AUDIT")).str();
  Settings["LD_AUDIT"] = is_contained(split(Others, ':'), Audit)
                             ? Others
                             : Audit + (Others.empty() ? "" : ":") + Others;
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
