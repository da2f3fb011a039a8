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
#include "Support/LoaderLock.h"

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
  auto GetModule = [](auto *Function) {
    return findModule(reinterpret_cast<void *>(Function), "").Module;
  };
  if (sigaction(SIGURG, nullptr, &Previous) ||
      (Previous.sa_handler != SIG_DFL &&
       GetModule(Previous.sa_handler) != GetModule(captureStackOf)))
    return {};
  Action.sa_flags = SA_RESTART;
  Action.sa_handler = [](int) {
    if (ThreadToInterrupt != getThreadId())
      return;
    const WithoutLoaderLockTy Unlocked;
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
  SmallVector<std::pair<const ThreadTy *, SightingTy *>> Stuck;
  for (const ThreadTy *Row = Threads.getFirstThread(); Row; Row = Row->Next) {
    SightingTy &Sighting = Sightings[Row];
    const uint64_t Version = Row->Current.getVersion();
    if (Sighting.Version != Version)
      Sighting = {Version, 0, Row->Current.load()};
    else if (Sighting.Operation && !Row->HasJustFailed)
      ++Sighting.NumScans;
  }
  for (auto &[Row, Sighting] : Sightings)
    if (static_cast<double>(Sighting.NumScans) * 2 >= ScansToTimeout)
      Stuck.emplace_back(Row, &Sighting);
  // Work comes before the waits for it, even those that began earlier.
  sort(Stuck, [](const auto &A, const auto &B) {
    auto GetRank = [](const SightingTy &Sighting) {
      return std::tuple(!Sighting.IsReported, !Sighting.Operation.isWork(),
                        ~Sighting.NumScans, Sighting.Operation.Id);
    };
    return GetRank(*A.second) < GetRank(*B.second);
  });
  for (auto [Row, Sighting] : Stuck) {
    if (Sighting->IsReported)
      continue;
    // A kernel on another device waits for nothing that we know of.
    const OperationTy &Oldest = Stuck.front().second->Operation;
    const bool IsBehind =
        Sighting != Stuck.front().second &&
        (Sighting->Operation.Kind != OperationKindTy::Kernel ||
         Oldest.usesDevice(Sighting->Operation.Device));
    if (static_cast<double>(Sighting->NumScans) < ScansToTimeout ||
        (IsBehind && !Stuck.front().second->IsReported))
      continue;
    Sighting->IsReported = true;
    const WithoutLoaderLockTy Unlocked;
    if (IsBehind)
      Blame.reportStuckBehind(Sighting->Operation, Oldest);
    else
      Blame.reportTimeout(*Row, Sighting->Operation, TimeoutSeconds,
                          MayInterrupt ? captureStackOf(Row->Id) : StackTy());
  }
}

void WatchdogTy::retain() {
  std::lock_guard Lock(Mutex);
  if (NumWatched++ == 0 && TimeoutSeconds > 0)
    start();
}

void WatchdogTy::release() {
  std::lock_guard Lock(Mutex);
  if (--NumWatched || !Thread)
    return;
  Stop.announce();
  pthread_join(*std::exchange(Thread, std::nullopt), nullptr);
}

void WatchdogTy::start() {
  Stop.reset();
  auto Run = [](void *Data) -> void * {
    pthread_setname_np(pthread_self(), "force-sync");
    for (auto &Self = *static_cast<WatchdogTy *>(Data);
         !Self.Stop.occursWithin(std::chrono::milliseconds(Self.PeriodMs));)
      Self.scan();
    return nullptr;
  };
  // The thread inherits this mask, and so takes none of the program's signals.
  sigset_t All, Mask;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Mask);
  pthread_t New;
  if (int Failure = pthread_create(&New, nullptr, Run, this))
    warn(Twine("timeouts will not be reported: cannot start a thread: ") +
         strerror(Failure));
  else
    Thread = New;
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
}

} // namespace llvm::omp::target::force_sync
