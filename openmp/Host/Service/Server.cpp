//===- Server.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Empties the queue of hits. Each event does that first, and a thread of our
// own does it between events.
//
//===----------------------------------------------------------------------===//

#include "Host/AccessFilter.h"
#include "Host/BorrowedSignals.h"
#include "Host/OpenRanges.h"
#include "Host/RawCalls.h"
#include "Host/Service/WatchService.h"
#include "Host/Wrappers.h"

namespace llvm::omp::target::force_sync {

void WatchServiceTy::takeCharge() {
  // This is null in the child of a fork, where a lock may be another thread's.
  static WatchServiceTy *Only;
  Only = this;
  hits::initialize();
  traps::initialize();
  signals::adoptHandlers();
  pthread_key_create(&ThreadEnd, [](void *) {
    if (Only)
      Only->endThread();
  });
  force_sync::OnThreadStart = [](bool IsProgramsOwn) {
    if (!Only)
      return;
    const EventScopeTy Scope(*Only);
    Only->adoptThread();
    if (IsProgramsOwn)
      Only->countThread();
    if (Only->OnThreadStart)
      Only->OnThreadStart(IsProgramsOwn);
  };
  pthread_atfork(nullptr, nullptr, [] {
    Only = nullptr;
    abandonWatches();
  });
}

void WatchServiceTy::adoptThread() {
  if (std::exchange(HostThreadTy::get().IsAdopted, true))
    return;
  pthread_setspecific(ThreadEnd, this);
  signals::adoptThread();
  raw_calls::adoptThread();
}

void WatchServiceTy::countThread() {
  adoptThread();
  if (!std::exchange(HostThreadTy::get().IsCounted, true))
    ++NumProgramThreads;
}

void WatchServiceTy::endThread() {
  const OwnCodeTy Own;
  // The engine may have given the row to another thread by now.
  Own.Thread.Row = nullptr;
  open_ranges::endAllOfThisThread();
  signals::releaseThread();
  // Our thread must not keep the process alive.
  if (Own.Thread.IsCounted && --NumProgramThreads == 0) {
    IsServerWanted = false;
    hits::wakeServer();
  }
}

void WatchServiceTy::serve(const HitTy &Hit, const StackTy &Stack) {
  if (Hit.Kind == HitTy::QueueFull)
    return;
  if (Hit.Kind == HitTy::Breakpoint) {
    doUnlocked([this, Row = Hit.Row] { OnBreakpoint(Row); });
    return;
  }
  SmallVector<EntryTy *> Touched;
  for (EntryTy &Entry : Entries)
    if (Entry.Range & Hit.Range && !Entry.Gate == (Hit.Kind != HitTy::Gate))
      Touched.push_back(&Entry);
  for (EntryTy *Entry : Touched)
    if (Entry->Gate)
      doUnlocked([Open = Entry->Request.OnGate,
                  Range = Hit.Range & Entry->Pages] { Open(Range); });
    else if (!Entry->HasEnded)
      Entry->Request.OnAccess(Hit, Stack);
  if (Hit.Kind != HitTy::Gate && OnHit)
    OnHit(Hit, Stack);
  if (Hit.Kind == HitTy::Free)
    OnBlockChange({Hit.Range, BlockChangeTy::Freed});
}

void WatchServiceTy::serveQueue() {
  std::vector<std::function<void()>> Later;
  hits::TakenTy Taken;
  {
    const GuardTy Guard(SystemLock);
    Taken =
        hits::take(OnBlockChange,
                   [&](const HitTy &Hit, const StackTy &Stack)
                       FORCE_SYNC_REQUIRES(SystemLock) { serve(Hit, Stack); });
    commit();
    if (HasNews)
      WriteNews();
    Later.swap(Unlocked);
    if (Later.empty())
      return hits::release(Taken);
  }
  for (const std::function<void()> &Work : Later)
    Work();
  const GuardTy Guard(SystemLock);
  if (HasNews)
    WriteNews();
  hits::release(Taken);
}

LLVM_ATTRIBUTE_NOINLINE void WatchServiceTy::lockAndWriteNews() {
  const GuardTy Guard(SystemLock);
  WriteNews();
}

void WatchServiceTy::runServer() {
  const OwnCodeTy Own;
  while (true) {
    hits::awaitWork();
    serveQueue();
    const GuardTy Guard(SystemLock);
    if (!IsServerWanted) {
      HasServer = false;
      return;
    }
  }
}

void WatchServiceTy::launchServer() {
  const GuardTy Guard(SystemLock);
  if (!NumProgramThreads)
    return;
  IsServerWanted = true;
  if (std::exchange(HasServer, true))
    return;
  // The program's signals are for its own threads.
  sigset_t Blocked, Mask;
  sigfillset(&Blocked);
  for (const int Fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE})
    sigdelset(&Blocked, Fault);
  pthread_sigmask(SIG_SETMASK, &Blocked, &Mask);
  pthread_t Thread;
  // Without the thread, the next event serves what has been queued.
  if (!pthread_create(
          &Thread, nullptr,
          [](void *Self) -> void * {
            static_cast<WatchServiceTy *>(Self)->runServer();
            return nullptr;
          },
          this))
    pthread_detach(Thread);
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
}

} // namespace llvm::omp::target::force_sync
