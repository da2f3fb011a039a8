//===- Watchdog.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reporting operations that take too long.
//
//===----------------------------------------------------------------------===//

#include "Report/Watchdog.h"

#include <cmath>
#include <csignal>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

static StackTy InterruptedStack;
static std::atomic<int> ThreadToInterrupt{0};

/// Has the thread \p Id record its own stack. SIGURG is ignored by default and
/// by debuggers, and is borrowed only if the program does not use it.
static StackTy captureStackOf(int Id) {
  struct sigaction Previous, Action = {};
  if (sigaction(SIGURG, nullptr, &Previous) || Previous.sa_handler != SIG_DFL)
    return {};
  Action.sa_flags = SA_RESTART;
  Action.sa_handler = [](int) {
    if (ThreadToInterrupt != getThreadId())
      return;
    InterruptedStack.capture(/*IsInSignalHandler=*/true);
    ThreadToInterrupt = 0;
  };
  ThreadToInterrupt = Id;
  sigaction(SIGURG, &Action, nullptr);
  syscall(SYS_tgkill, getpid(), Id, SIGURG);
  for (int WaitedMs = 0; ThreadToInterrupt && WaitedMs < 500; ++WaitedMs)
    sleepForMilliseconds(1);
  sigaction(SIGURG, &Previous, nullptr);
  return ThreadToInterrupt.exchange(0) ? StackTy() : InterruptedStack;
}

WatchdogTy::WatchdogTy(const ThreadTableTy &Threads, BlameTy &Blame,
                       double TimeoutSeconds, bool MayInterrupt)
    : Threads(Threads), Blame(Blame), TimeoutSeconds(TimeoutSeconds),
      MayInterrupt(MayInterrupt),
      PeriodMs(
          static_cast<int>(std::clamp(TimeoutSeconds * 100, 5.0, 1000.0))) {}

void WatchdogTy::scan() {
  const double ScansToTimeout = std::ceil(TimeoutSeconds * 1000 / PeriodMs);
  for (const ThreadTy *Thread = Threads.getFirstThread(); Thread;
       Thread = Thread->Next) {
    SightingTy &Sighting = Sightings[Thread];
    const uint64_t Version = Thread->Current.getVersion();
    if (Sighting.Version != Version) {
      Sighting = {Version, 0};
      continue;
    }
    const OperationTy Operation = Thread->Current.load();
    if (static_cast<double>(++Sighting.NumScans) != ScansToTimeout ||
        !Operation || Thread->Current.getVersion() != Version ||
        Thread->HasJustFailed)
      continue;
    Blame.reportTimeout(*Thread, Operation, TimeoutSeconds,
                        MayInterrupt ? captureStackOf(Thread->Id) : StackTy());
  }
}

void WatchdogTy::start() {
  auto Run = [](void *Data) -> void * {
    pthread_setname_np(pthread_self(), "force-sync");
    for (auto &Self = *static_cast<WatchdogTy *>(Data);; Self.scan())
      sleepForMilliseconds(Self.PeriodMs);
  };
  // The thread inherits this mask, and so takes none of the program's signals.
  sigset_t All, Mask;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Mask);
  pthread_t Thread;
  if (int Failure = pthread_create(&Thread, nullptr, Run, this))
    warn(Twine("timeouts will not be reported: cannot start a thread: ") +
         strerror(Failure));
  else
    pthread_detach(Thread);
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
}

} // namespace llvm::omp::target::force_sync
