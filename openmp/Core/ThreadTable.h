//===- ThreadTable.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the threads are doing and have done, in bounded memory that a report can
// read without a lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_THREADTABLE_H
#define OMPSYNC_CORE_THREADTABLE_H

#include "Core/Events.h"
#include "Core/SiteTable.h"
#include "Support/SeqLock.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <array>

namespace llvm::omp::target::force_sync {

constexpr size_t HistoryLength = 16;

struct ArgumentTy {
  const NameTy *Name = nullptr;
  /// Zero for a value that is passed and not mapped.
  int64_t Size = 0;
};

/// One thread's row of the table. When the thread ends, the next new one takes
/// the row over; it is never freed.
struct alignas(64) ThreadTy {
  static constexpr size_t MaxArguments = 24;

  std::atomic<int> Id{0};
  ThreadTy *Next = nullptr;

  /// The innermost operation in flight, and if that is a kernel, its arguments.
  SeqLockTy<OperationTy> Current;
  SeqLockTy<ArgumentTy> Arguments[MaxArguments];
  std::atomic<uint32_t> NumArguments{0};

  /// The last operation failed, so an abort now is the runtime's answer to it.
  std::atomic<bool> HasJustFailed{false};
  /// The version of Current at which a signal was last reported.
  std::atomic<uint64_t> SignalledVersion{0};

  SeqLockTy<OperationTy> History[HistoryLength];

  /// The rest is for the owning thread alone.
  size_t NumFinished = 0;
  SiteTableTy::CacheTy Cache;
  EventTy *Innermost = nullptr;
  ConstructEventTy *Construct = nullptr;
  /// The site of the target task that it is running.
  SiteTy *TaskSite = nullptr;
  bool IsInForcedNowait = false;
  /// Its calls of the runtime are ours, and are no events.
  bool IsInspecting = false;

  void remember(const OperationTy &Operation) {
    History[NumFinished++ % HistoryLength].store(Operation);
  }
};

class ThreadTableTy {
public:
  static constexpr size_t MaxUnsynchronized = 256;
  using VisitorTy = function_ref<void(const OperationTy &)>;

  ThreadTableTy() = default;
  ThreadTableTy(const ThreadTableTy &) = delete;
  ~ThreadTableTy();

  ThreadTy &claimThread(int Id);
  static void releaseThread(ThreadTy &Thread);
  ThreadTy *getFirstThread() const { return First.load(); }
  ThreadTy *findThread(int Id) const;

  uint64_t takeId() {
    return LastId.fetch_add(1, std::memory_order_relaxed) + 1;
  }

  /// Fills \p Recent with the finished operations of the highest ids, in rising
  /// order, and returns the part that it filled.
  ArrayRef<OperationTy>
  getRecent(std::array<OperationTy, HistoryLength> &Recent) const;

  /// Notes that \p Operation was left in \p Queue with no wait. If the table is
  /// full it drops the oldest, and returns that.
  OperationTy addUnsynchronized(const void *Queue,
                                const OperationTy &Operation);

  /// Removes and returns what was left in \p Queue.
  SmallVector<OperationTy, 4> takeUnsynchronized(const void *Queue);

  bool hasUnsynchronized() const {
    return NumUnsynchronized.load(std::memory_order_relaxed);
  }

  /// Visits what was left in \p Queue, or in any queue if that is null.
  void forEachUnsynchronized(const void *Queue, VisitorTy Visit) const;

private:
  struct QueuedTy {
    const void *Queue = nullptr;
    OperationTy Operation;
  };

  std::atomic<ThreadTy *> First{nullptr};
  alignas(64) std::atomic<uint64_t> LastId{0};

  /// Held to change the table, and never during a wait or a report.
  alignas(64) std::mutex Mutex;
  std::atomic<size_t> NumUnsynchronized{0};
  SeqLockTy<QueuedTy> Unsynchronized[MaxUnsynchronized];
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_THREADTABLE_H
