//===- WatchService.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Watches the host's memory for whoever asks: the check, a cure or replay. It
// shares out the pages and the watchpoints, and tells each owner what has
// touched its watch.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_SERVICE_WATCHSERVICE_H
#define OMPSYNC_HOST_SERVICE_WATCHSERVICE_H

#include "Core/Locks.h"
#include "Host/HitQueue.h"
#include "Host/Stepper.h"
#include "Host/Watch.h"

#include <functional>
#include <list>
#include <pthread.h>

namespace llvm::omp::target::force_sync {

struct WatchRequestTy {
  RangeTy Range;
  /// These two are as for WatchTy.
  bool DoReadsMatter = false;
  ChangesTy Changes;
  /// Its owner says what matters through WatchTy::Lasting.
  bool IsLasting = false;
  /// The range is on a stack that may shrink.
  bool MayClosePages = true;
  /// A GPU's driver has pinned the memory, or manages it.
  bool IsKnownToDriver = false;
  /// Threads are to be followed for so many instructions.
  unsigned NumSteps = 0;

  /// This is told of each access that matters, with SystemLock held.
  std::function<void(const HitTy &, const StackTy &)> OnAccess;
  /// This makes the watch a gate in place of that. It is called with no lock
  /// held, and has to open the range.
  std::function<void(RangeTy)> OnGate;
  /// This is told as the watch ends why an access may have gone unseen.
  std::function<void(GapTy)> OnLoss;
};

/// A watch ends in one of these ways and in no other, so that an owner who is
/// told of no access has either kept looking or knows that it has not.
enum class WatchEndingTy : uint8_t { ArmedAgain, Finding, WaitedFor, Lost };

class WatchServiceTy {
public:
  /// This puts our handlers and wrappers in charge, so a process has one.
  void takeCharge();
  bool MayProtectPages = true;
  SnapshotBudgetTy Snapshots{limits::SnapshotBytes};

  /// These are told of all hits with a stack and of all changed blocks, with
  /// SystemLock held, and of a breakpoint with no lock held.
  std::function<void(const HitTy &, const StackTy &)> OnHit;
  std::function<void(BlockChangeTy)> OnBlockChange;
  std::function<void(const ThreadTy *)> OnBreakpoint;
  /// This is told of each thread that the program starts.
  std::function<void(bool IsProgramsOwn)> OnThreadStart;
  /// Once HasNews is set, this is called with SystemLock held, before the
  /// program goes on.
  std::function<void()> WriteNews;
  std::atomic<bool> HasNews{false};

  /// Returns null if there is no room. \p BeforeArming may suspend the watch.
  WatchTy *start(WatchRequestTy Request,
                 function_ref<void(WatchTy &)> BeforeArming = nullptr)
      FORCE_SYNC_REQUIRES(SystemLock);
  void end(WatchTy &Watch, WatchEndingTy Ending)
      FORCE_SYNC_REQUIRES(SystemLock);
  /// A watch has been suspended or resumed, or a thread has come.
  void noteChange() FORCE_SYNC_REQUIRES(SystemLock) { HasChanged = true; }
  /// Shares out the watchpoints anew. It is to follow each batch of changes.
  void commit() FORCE_SYNC_REQUIRES(SystemLock);

  /// OnAccess may call this to have \p Work done with no lock held, while the
  /// thread that made the access still waits.
  void doUnlocked(std::function<void()> Work) FORCE_SYNC_REQUIRES(SystemLock) {
    Unlocked.push_back(std::move(Work));
  }

  /// Runs \p Use, which reads or writes \p Range for us, unseen by the watches.
  void useUnseen(RangeTy Range, function_ref<void()> Use)
      FORCE_SYNC_EXCLUDES(SystemLock, ModelLock);

  /// A signal handler cannot start the thread that serves the queue, so whoever
  /// is going to need it does. It ends with the program's last thread.
  void startServer() FORCE_SYNC_EXCLUDES(SystemLock) {
    if (!IsServerWanted.load(std::memory_order_relaxed))
      launchServer();
  }
  /// Takes over the calling thread's signals.
  void adoptThread();
  /// The calling thread is one of the program's own.
  void countThread();
  bool hasOneProgramThread() const { return NumProgramThreads == 1; }

  /// Each event runs within one of these. It first serves the queued hits,
  /// since they came before it, and at its end has the news written down.
  class EventScopeTy {
  public:
    explicit EventScopeTy(WatchServiceTy &Service, ThreadTy *Row = nullptr)
        : EventScopeTy(Service, HostThreadTy::get(), Row) {}
    /// This saves looking the calling thread up.
    EventScopeTy(WatchServiceTy &Service, HostThreadTy &Thread,
                 ThreadTy *Row = nullptr)
        : Service(Service), Own(Thread) {
      if (Row)
        Host.Row = Row;
      if (Host.Row)
        WasInspecting = std::exchange(Host.Row->IsInspecting, true);
      if (Host.OwnDepth == 1 && !hits::isEmpty())
        Service.serveQueue();
    }
    LLVM_ATTRIBUTE_ALWAYS_INLINE ~EventScopeTy() {
      if (Host.OwnDepth == 1 && Service.HasNews.load(std::memory_order_relaxed))
        Service.lockAndWriteNews();
      if (Host.Row)
        Host.Row->IsInspecting = WasInspecting;
    }

  private:
    WatchServiceTy &Service;
    const OwnCallTy Own;
    bool WasInspecting = false;

  public:
    HostThreadTy &Host = Own.Thread;
  };

private:
  struct EntryTy : WatchTy {
    explicit EntryTy(WatchRequestTy Given)
        : WatchTy(Given.Range, Given.DoReadsMatter, Given.Changes),
          Request(std::move(Given)) {}
    const WatchRequestTy Request;
    bool HasEnded = false;
  };

  void shareWatchpoints() FORCE_SYNC_REQUIRES(SystemLock);
  void lockAndWriteNews() FORCE_SYNC_EXCLUDES(SystemLock, ModelLock);
  void serveQueue() FORCE_SYNC_EXCLUDES(SystemLock, ModelLock);
  void serve(const HitTy &Hit, const StackTy &Stack)
      FORCE_SYNC_REQUIRES(SystemLock);
  void launchServer() FORCE_SYNC_EXCLUDES(SystemLock);
  void runServer();
  void endThread();

  /// The oldest comes first.
  std::list<EntryTy> Entries FORCE_SYNC_GUARDED_BY(SystemLock);
  /// A signal handler may still be reading these.
  std::list<EntryTy> Ended FORCE_SYNC_GUARDED_BY(SystemLock);
  std::vector<std::function<void()>> Unlocked FORCE_SYNC_GUARDED_BY(SystemLock);
  bool HasChanged FORCE_SYNC_GUARDED_BY(SystemLock) = false;

  std::atomic<bool> IsServerWanted{false};
  bool HasServer FORCE_SYNC_GUARDED_BY(SystemLock) = false;
  std::atomic<unsigned> NumProgramThreads{0};
  pthread_key_t ThreadEnd{};
};

/// Opens all watched pages for good, with no lock. This is for the child of a
/// fork, in which nobody serves the queue.
void abandonWatches();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_SERVICE_WATCHSERVICE_H
