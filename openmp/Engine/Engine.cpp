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
#include "Cure/Probes.h"
#include "Force/Exit.h"
#include "Host/Stepper.h"
#include "Replay/Subscriber/Replayer.h"
#include "Report/SignalStack.h"
#include "Report/Signals.h"
#include "Support/Boolean.h"
#include "Support/LoaderLock.h"

#include <dlfcn.h>

namespace llvm::omp::target::force_sync {

EngineTy *ActiveEngine = nullptr;

/// As ActiveEngine, but it stays in the child of a fork.
static EngineTy *StartedEngine = nullptr;

void EngineTy::startSubscribers(const FrontEndTy &FrontEnd) {
  const bool IsCheck = !Options.Check.empty();
  if (!FrontEnd.CanForceNowait) {
    if (IsCheck)
      Census.noteUnchecked(
          "the loaded libomp is not the patched one; try --runtime own");
    if (Options.hasCures())
      warn("no cure is applied, since no nowait can be waited for");
    return;
  }
  if (!IsCheck && !Options.hasCures())
    return;
  Tracker = new TrackerTy(Sites, Stacks, FrontEnd.Devices);
  Tracker->Host.MayProtectPages = Options.MayProtectPages;
  if (IsCheck) {
    Checker = new CheckerTy(*Tracker, Options, Process, Log, Census, Libomp,
                            [this]() -> ThreadTy & { return getThread(); });
    subscribeReplayer(*Tracker, Options.Replay, Checker->getFindings(), Census);
    Tracker->subscribe(*Checker);
    Blame.setHistory(*Checker);
    if (!Options.CensusFolder.empty() && !Census.isOpen())
      warn("this process cannot write in " + printable(Options.CensusFolder) +
           ", so omp-sync will not count its findings; put `omp-sync check` "
           "inside the launcher");
  }
  if (IsCheck && !Options.Probes.empty())
    Tracker->subscribe(
        *new ProbesTy(*Tracker, Options.Probes, Process, Census));
  if (Options.hasCures()) {
    Curer = new CurerTy(*Tracker, Options, Process, Census, Libomp,
                        [this]() -> ThreadTy & { return getThread(); });
    Tracker->subscribe(*Curer);
  }
}

EngineTy::EngineTy(const FrontEndTy &FrontEnd)
    : Libomp(FrontEnd.Libomp), IsOwnRuntime(FrontEnd.IsOwnRuntime) {
  AreAssertionsOn |= Options.AreAssertionsOn;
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
  startSubscribers(FrontEnd);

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
    StartedEngine->Checker->taskMadeInChild(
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
  const UnfollowedCallTy Unfollowed;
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

bool EngineTy::trackLaunch(LaunchRequestTy &Request, const void *Ident) {
  if (Curer) {
    ThreadTy &Thread = getThread();
    Request.Site =
        &getSite(Thread, Ident, IsOwnRuntime ? Request.ReturnAddress : nullptr);
    if (Curer->prepareLaunch(Thread, Request)) {
      // The run has met this kernel, though no device is going to.
      Selection.isSelected(*Request.Site, WaitKernel);
      return true;
    }
  }
  Tracker->launchRequested(Request);
  return false;
}

PaddingTy EngineTy::choosePadding(const ThreadTy &Thread,
                                  const PaddingRequestTy &Request) {
  return isTracked(Thread.Construct) ? Tracker->Guards.reserve(Request)
                                     : PaddingTy();
}

void EngineTy::giveBackPadding(PaddingTy Padding) {
  if (Tracker)
    Tracker->Guards.giveBack(Padding);
}

uint32_t EngineTy::getFrontPadding(const void *Buffer) {
  return Checker ? Tracker->getFrontPadding(Buffer) : 0;
}

void EngineTy::standAside(const Twine &Reason) {
  static std::atomic<bool> HasSaidSo{false};
  if (HasSaidSo.exchange(true))
    return;
  warn("the mode is not fully in force: " + Reason);
  Census.noteObstacle(Reason.str());
}

void EngineTy::libraryUnloaded(const void *Description) {
  if (Tracker)
    Tracker->libraryUnloaded(getThread(), Description);
  Sites.forgetAddresses();
}

void EngineTy::libraryLoaded(const void *Description, int NumDevices) {
  if (Tracker)
    Tracker->libraryLoaded(Description);
  Census.noteDevices(NumDevices);
  static std::atomic<bool> HasWarned{false};
  if (NumDevices == 0 && !HasWarned.exchange(true))
    warn("no device fits this program's images, so nothing is offloaded and "
         "there is nothing to wait for; `omp-sync doctor PROGRAM` says why");
}

} // namespace llvm::omp::target::force_sync
