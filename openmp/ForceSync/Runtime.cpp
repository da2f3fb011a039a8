//===- Runtime.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Starting the mode, and following the life of the process and its threads.
//
//===----------------------------------------------------------------------===//

#include "ForceSync/Runtime.h"
#include "ForceSync/Nowait.h"
#include "ForceSync/Signals.h"

#include <dlfcn.h>

namespace llvm::omp::target::force_sync {

RuntimeTy *ActiveRuntime = nullptr;

RuntimeTy::RuntimeTy() : Selection(Options, Registry, Census, SymbolizerPath) {
  Census.open(Process);
  if (!Options.LogPattern.empty())
    Log.open(Options.LogPattern, Process);
  pthread_key_create(&ThreadEnd, [](void *Data) {
    auto &Thread = *static_cast<ThreadTy *>(Data);
    OwnThread = nullptr;
    detachSignalStack(Thread);
    ActivityTy::releaseThread(Thread);
  });
}

ThreadTy &RuntimeTy::adoptThread() {
  // Not at start-up: handlers that main and MPI_Init install are then ours to
  // chain to, and a program that never offloads gets no thread.
  std::call_once(Armed, [&] {
    if (Options.Signals)
      installSignalHandlers(Reporter);
    if (Options.TimeoutSeconds > 0)
      Watchdog.start();
  });
  OwnThread = &Activity.claimThread(getThreadId());
  pthread_setspecific(ThreadEnd, OwnThread);
  if (Options.Signals)
    attachSignalStack(*OwnThread);
  return *OwnThread;
}

SiteTy &RuntimeTy::findSite(ThreadTy &Thread) {
  ContextTy *Context = Thread.Context;
  if (!Context)
    return Registry.getUnknownSite(Thread.Cache);
  Context->Site =
      Context->IsCall
          ? &Registry.getCall(Thread.Cache, Context->Origin)
          : &Registry.getConstruct(Thread.Cache, getSource(Context->Origin));
  return *Context->Site;
}

static void finishAtExit() {
  if (!ActiveRuntime)
    return;
  ActiveRuntime->Selection.warnOfUnmatched();
  // If another thread is reporting a crash, that decides the exit status.
  if (!ActiveRuntime->Reporter.isLockedByThisThread())
    std::lock_guard Lock(ActiveRuntime->Reporter);
}

/// The child has no watchdog, and its tables, locks and log are its parent's.
static void fallSilentAfterFork() {
  ActiveRuntime = nullptr;
  silenceSignalHandlers();
}

void initialize() {
  static RuntimeTy *Runtime = nullptr;
  // The device warns of a value that cannot be read.
  if (Runtime || !parseBool(getenv(ModeVariable)).value_or(false))
    return;
  ActiveRuntime = Runtime = new RuntimeTy;
  if (Dl_info Self; dladdr(static_cast<void *>(&ActiveRuntime), &Self))
    dlopen(Self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  atexit(finishAtExit);
  pthread_atfork(nullptr, nullptr, fallSilentAfterFork);

  const bool IsConnected = connectToLibomp();
  Runtime->Census.noteStart(IsConnected);
  if (!IsConnected &&
      ((Runtime->Options.Kinds & WaitNowait) || Runtime->Options.DelayMs))
    warn("the loaded libomp is not the patched one, so nowait stays deferred; "
         "kernels and copies are still waited for. `omp-sync run` loads both "
         "runtimes");
}

void noteLibraryLoaded(int NumDevices) {
  if (!ActiveRuntime)
    return;
  ActiveRuntime->Census.noteDevices(NumDevices);
  static std::atomic<bool> HasWarned{false};
  if (NumDevices == 0 && !HasWarned.exchange(true))
    warn("no device fits this program's images, so nothing is offloaded and "
         "there is nothing to wait for; `omp-sync doctor PROGRAM` says why");
}

void noteLibraryUnloaded() {
  if (ActiveRuntime)
    ActiveRuntime->Registry.forgetAddresses();
}

} // namespace llvm::omp::target::force_sync
