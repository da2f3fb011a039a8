//===- ThreadTable.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the threads are doing and have done.
//
//===----------------------------------------------------------------------===//

#include "Core/ThreadTable.h"

namespace llvm::omp::target::force_sync {

ThreadTableTy::~ThreadTableTy() {
  for (ThreadTy *Thread = First; Thread;)
    delete std::exchange(Thread, Thread->Next);
}

ThreadTy &ThreadTableTy::claimThread(int Id) {
  for (ThreadTy *Thread = First; Thread; Thread = Thread->Next)
    if (int Free = 0; Thread->Id.compare_exchange_strong(Free, Id))
      return *Thread;
  auto *Thread = new ThreadTy;
  Thread->Id = Id;
  Thread->Next = First;
  while (!First.compare_exchange_weak(Thread->Next, Thread))
    ;
  return *Thread;
}

void ThreadTableTy::releaseThread(ThreadTy &Thread) {
  // A thread can end inside a host kernel, with its scopes still open.
  Thread.Current.store({});
  Thread.Innermost = Thread.Construct = nullptr;
  Thread.TaskSite = nullptr;
  Thread.IsInForcedNowait = false;
  Thread.Id = 0;
}

ThreadTy *ThreadTableTy::findThread(int Id) const {
  ThreadTy *Thread = First;
  while (Thread && Thread->Id != Id)
    Thread = Thread->Next;
  return Thread;
}

ArrayRef<OperationTy>
ThreadTableTy::getRecent(std::array<OperationTy, HistoryLength> &Recent) const {
  Recent.fill({});
  for (ThreadTy *Thread = First; Thread; Thread = Thread->Next)
    for (const auto &Entry : Thread->History) {
      OperationTy Operation = Entry.load();
      if (Operation.Id <= Recent.front().Id)
        continue;
      Recent.front() = Operation;
      for (size_t I = 1; I < HistoryLength && Recent[I].Id < Recent[I - 1].Id;
           ++I)
        std::swap(Recent[I], Recent[I - 1]);
    }
  return ArrayRef<OperationTy>(Recent).drop_while(
      [](const OperationTy &Operation) { return !Operation; });
}

OperationTy ThreadTableTy::addUnsynchronized(const void *Queue,
                                             const OperationTy &Operation) {
  std::lock_guard Lock(Mutex);
  size_t Count = NumUnsynchronized;
  OperationTy Dropped;
  if (Count == MaxUnsynchronized) {
    Dropped = Unsynchronized[0].load().Operation;
    for (size_t I = 1; I < Count; ++I)
      Unsynchronized[I - 1].store(Unsynchronized[I].load());
    --Count;
  }
  Unsynchronized[Count].store({Queue, Operation});
  NumUnsynchronized = Count + 1;
  return Dropped;
}

SmallVector<OperationTy, 4>
ThreadTableTy::takeUnsynchronized(const void *Queue) {
  std::lock_guard Lock(Mutex);
  SmallVector<OperationTy, 4> Taken;
  const size_t Count = NumUnsynchronized;
  for (size_t I = 0; I < Count; ++I) {
    QueuedTy Entry = Unsynchronized[I].load();
    if (Entry.Queue == Queue)
      Taken.push_back(Entry.Operation);
    else if (!Taken.empty())
      Unsynchronized[I - Taken.size()].store(Entry);
  }
  NumUnsynchronized = Count - Taken.size();
  return Taken;
}

void ThreadTableTy::forEachUnsynchronized(const void *Queue,
                                          VisitorTy Visit) const {
  for (size_t I = 0; I < NumUnsynchronized; ++I)
    if (QueuedTy Entry = Unsynchronized[I].load();
        Entry.Operation && (!Queue || Entry.Queue == Queue))
      Visit(Entry.Operation);
}

} // namespace llvm::omp::target::force_sync
