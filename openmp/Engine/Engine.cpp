//===- Engine.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Starting the engine, and following its threads.
//
//===----------------------------------------------------------------------===//

#include "Engine/Engine.h"
#include "Check/Observe/Checker.h"
#include "Core/CompilerNames.h"
#include "Cure/Curer.h"
#include "Force/Exit.h"
#include "Report/SignalStack.h"
#include "Report/Signals.h"
#include "Support/Boolean.h"
#include "Support/LoaderLock.h"

#include <dlfcn.h>

namespace llvm::omp::target::force_sync {

EngineTy *ActiveEngine = nullptr;

/// As ActiveEngine, but it stays in the child of a fork.
static EngineTy *StartedEngine = nullptr;

EngineTy::EngineTy(const FrontEndTy &FrontEnd)
    : Libomp(FrontEnd.Libomp), IsOwnRuntime(FrontEnd.IsOwnRuntime) {
  AreAssertionsOn |= parseBool(getenv(AssertionsVariable)).value_or(false);
  if (!Options.LogPattern.empty())
    Log.open(Options.LogPattern, Process);
  if (Log.isOpen())
    Listeners.push_back(&OperationLog);
  pthread_key_create(&ThreadEnd, [](void *Data) {
    auto &Thread = *static_cast<ThreadTy *>(Data);
    OwnThread = nullptr;
    ThreadTableTy::releaseThread(Thread);
    if (ActiveEngine)
      ActiveEngine->Watchdog.release();
  });
  if (Options.Signals && Libomp.AllocateTask)
    attachSignalStacksIn(reinterpret_cast<void *>(Libomp.AllocateTask));
  const bool IsCheck = !StringRef(getenv(CheckVariable)).empty();
  if (IsCheck && !FrontEnd.CanForceNowait) {
    Census.noteUnchecked(
        "the loaded libomp is not the patched one; try --runtime own");
  } else if (IsCheck) {
    auto *Checker = new CheckerTy(Process, Sites, Stacks, Log, Census,
                                  FrontEnd.Devices, Libomp);
    Blame.setHistory(*Checker);
    Inspector = Checker;
    if (const char *Folder = getenv(CensusVariable); Folder && !Census.isOpen())
      warn("this process cannot write in " + printable(Folder) +
           ", so omp-sync will not count its findings; put `omp-sync check` "
           "inside the launcher");
  }
  if (Options.hasCures() && (IsCheck || !FrontEnd.CanForceNowait))
    warn(IsCheck ? "no cure is applied under a check"
                 : "no cure is applied, since no nowait can be waited for");
  else if (Options.hasCures())
    Inspector = Curer = new CurerTy(Options, Process, Sites, Stacks, Census,
                                    FrontEnd.Devices, Libomp);
  Census.noteStart(FrontEnd.CanForceNowait, FrontEnd.IsOwnRuntime);
  if (!FrontEnd.CanForceNowait &&
      ((Options.Kinds & WaitNowait) || Options.DelayMs))
    warn("the loaded libomp is not the patched one, so nowait stays deferred; "
         "kernels and copies are still waited for. `omp-sync run` needs no "
         "patched one");
}

bool EngineTy::isWanted() {
  // The device warns of a value that cannot be read.
  return !StartedEngine && parseBool(getenv(ModeVariable)).value_or(false);
}

EngineTy &EngineTy::start(const FrontEndTy &FrontEnd) {
  ActiveEngine = StartedEngine = new EngineTy(FrontEnd);
  if (Dl_info Self; dladdr(static_cast<void *>(&ActiveEngine), &Self))
    dlopen(Self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  redirectUnwinder();
  atexit(handleExit);
  // The child has no watchdog, and its tables, locks and log are its parent's.
  pthread_atfork(nullptr, nullptr, [] {
    ActiveEngine = nullptr;
    silenceSignalHandlers();
    abandonTasksAtExit();
  });
  return *StartedEngine;
}

bool EngineTy::forcesEverySite() {
  return StartedEngine && (StartedEngine->Options.Kinds & WaitNowait) &&
         !StartedEngine->Options.Sites;
}

void EngineTy::noteTaskInChild(const void *Ident) {
  if (StartedEngine && StartedEngine->isChecking())
    StartedEngine->Inspector->taskMadeInChild(
        parseSourceLocation(Ident ? getSource(Ident) : ""));
}

void EngineTy::handleExit() {
  if (!ActiveEngine)
    return;
  ActiveEngine->Selection.warnOfUnmatched();
  if (ActiveEngine->Curer)
    ActiveEngine->Curer->finish();
  // If another thread is reporting a crash, that decides the exit status.
  if (!ActiveEngine->Blame.isLockedByThisThread())
    std::lock_guard Lock(ActiveEngine->Blame);
}

ThreadTy &EngineTy::adoptThread() {
  // Not at start-up: handlers that main and MPI_Init install are then ours to
  // chain to, and a program that never offloads gets no thread.
  std::call_once(Armed, [&] {
    if (Options.Signals)
      installSignalHandlers(Blame);
  });
  Watchdog.retain();
  OwnThread = &Threads.claimThread(getThreadId());
  pthread_setspecific(ThreadEnd, OwnThread);
  if (Options.Signals)
    attachSignalStack();
  return *OwnThread;
}

bool EngineTy::cureLaunch(LaunchRequestTy &Request, const void *Ident) {
  ThreadTy &Thread = getThread();
  Request.Site =
      &getSite(Thread, Ident, IsOwnRuntime ? Request.ReturnAddress : nullptr);
  if (!Curer->prepareLaunch(Thread, Request))
    return false;
  // The run has met this kernel, though no device is going to.
  Selection.isSelected(*Request.Site, WaitKernel);
  return true;
}

void EngineTy::standAside(const Twine &Reason) {
  static std::atomic<bool> HasSaidSo{false};
  if (HasSaidSo.exchange(true))
    return;
  warn("the mode is not fully in force: " + Reason);
  Census.noteObstacle(Reason.str());
}

void EngineTy::libraryUnloaded(const void *Description) {
  if (Inspector)
    Inspector->libraryUnloaded(getThread(), Description);
  Sites.forgetAddresses();
}

void EngineTy::libraryLoaded(const void *Description, int NumDevices) {
  if (Inspector)
    Inspector->libraryLoaded(Description);
  Census.noteDevices(NumDevices);
  static std::atomic<bool> HasWarned{false};
  if (NumDevices == 0 && !HasWarned.exchange(true))
    warn("no device fits this program's images, so nothing is offloaded and "
         "there is nothing to wait for; `omp-sync doctor PROGRAM` says why");
}

} // namespace llvm::omp::target::force_sync
