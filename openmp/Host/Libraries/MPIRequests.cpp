//===- MPIRequests.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The wrappers of the functions of MPI that start and complete what another
// call has been given a buffer for.
//
//===----------------------------------------------------------------------===//

#include "Host/Libraries/MPILibrary.h"

namespace llvm::omp::target::force_sync {

namespace {

/// Notes an array of requests before a call, which may overwrite them.
class CompletionTy {
public:
  CompletionTy(int Count, const void *Requests) {
    for (int I = 0; Requests && !pending_calls::isEmpty() && I < Count; ++I)
      Handles.push_back(
          MPI.readHandle(reinterpret_cast<uintptr_t>(Requests), I));
  }

  /// These take the call's \p Result, and pass it on.
  int endAll(int Result, const int *IsDone = nullptr) const {
    if (Result)
      return endEach(Result, pending_calls::EndingTy::InDoubt);
    return !IsDone || *IsDone
               ? endEach(Result, pending_calls::EndingTy::Completed)
               : Result;
  }
  /// MPI_UNDEFINED is negative, as a count and as an index.
  int endSome(int Result, const int *Count, const int *Indices) const {
    if (Result)
      return endEach(Result, pending_calls::EndingTy::InDoubt);
    for (int I = 0; I < (Count ? *Count : 1); ++I)
      if (static_cast<size_t>(Indices[I]) < Handles.size())
        end(Handles[Indices[I]], pending_calls::EndingTy::Completed);
    return Result;
  }
  int endEach(int Result, pending_calls::EndingTy Ending) const {
    for (const uintptr_t Handle : Handles)
      end(Handle, Ending);
    return Result;
  }

private:
  void end(uintptr_t Handle, pending_calls::EndingTy Ending) const {
    const OwnCodeTy Own;
    pending_calls::end({CallKeyTy::Request, Handle}, Ending, LastCall);
  }

  const LibraryCallTy InLibrary;
  const uint64_t LastCall = pending_calls::getLastNumber();
  SmallVector<uintptr_t, 8> Handles;
};

} // namespace

static int onWait(int (*Original)(void *, void *), void *Request,
                  void *Status) {
  const CompletionTy Completion(1, Request);
  return Completion.endAll(Original(Request, Status));
}

static int onTest(int (*Original)(void *, int *, void *), void *Request,
                  int *IsDone, void *Status) {
  const CompletionTy Completion(1, Request);
  return Completion.endAll(Original(Request, IsDone, Status), IsDone);
}

static int onGetStatus(int (*Original)(uintptr_t, int *, void *),
                       uintptr_t Request, int *IsDone, void *Status) {
  const CompletionTy Completion(1, &Request);
  return Completion.endAll(Original(Request, IsDone, Status), IsDone);
}

static int onWaitAll(int (*Original)(int, void *, void *), int Count,
                     void *Requests, void *Statuses) {
  const CompletionTy Completion(Count, Requests);
  return Completion.endAll(Original(Count, Requests, Statuses));
}

static int onTestAll(int (*Original)(int, void *, int *, void *), int Count,
                     void *Requests, int *IsDone, void *Statuses) {
  const CompletionTy Completion(Count, Requests);
  return Completion.endAll(Original(Count, Requests, IsDone, Statuses), IsDone);
}

static int onWaitAny(int (*Original)(int, void *, int *, void *), int Count,
                     void *Requests, int *Index, void *Status) {
  const CompletionTy Completion(Count, Requests);
  return Completion.endSome(Original(Count, Requests, Index, Status), nullptr,
                            Index);
}

static int onTestAny(int (*Original)(int, void *, int *, int *, void *),
                     int Count, void *Requests, int *Index, int *IsDone,
                     void *Status) {
  const CompletionTy Completion(Count, Requests);
  return Completion.endSome(Original(Count, Requests, Index, IsDone, Status),
                            nullptr, Index);
}

static int onSome(int (*Original)(int, void *, int *, int *, void *), int Count,
                  void *Requests, int *NumDone, int *Indices, void *Statuses) {
  const CompletionTy Completion(Count, Requests);
  return Completion.endSome(
      Original(Count, Requests, NumDone, Indices, Statuses), NumDone, Indices);
}

static int onRequestFree(int (*Original)(void *), void *Request) {
  const CompletionTy Completion(1, Request);
  return Completion.endEach(Original(Request),
                            pending_calls::EndingTy::Abandoned);
}

static void startRequests(int Count, const void *Requests) {
  if (!Requests || pending_calls::isEmpty() ||
      !HostThreadTy::get().isInProgram())
    return;
  const LibraryCallTy InLibrary;
  for (int I = 0; I < Count; ++I) {
    const CallKeyTy Key{
        CallKeyTy::Request,
        MPI.readHandle(reinterpret_cast<uintptr_t>(Requests), I)};
    // The parts of a partitioned send are read only once they are ready.
    if (const std::optional<PendingCallTy> Pending = pending_calls::find(Key))
      for (const BufferUseTy &Use : Pending->Uses)
        if (Use.IsWrite || !Pending->IsPartitioned)
          queueUse(Pending->Callee, Use);
    const OwnCodeTy Own;
    pending_calls::start(Key);
  }
}

static int onStart(int (*Original)(void *), void *Request) {
  startRequests(1, Request);
  const LibraryCallTy InLibrary;
  return Original(Request);
}

static int onStartAll(int (*Original)(int, void *), int Count, void *Requests) {
  startRequests(Count, Requests);
  const LibraryCallTy InLibrary;
  return Original(Count, Requests);
}

/// The partitions are ready to be sent, or have arrived.
static void notePartitions(const char *Callee, uintptr_t Request, int First,
                           int Last) {
  if (pending_calls::isEmpty() || !HostThreadTy::get().isInProgram())
    return;
  const LibraryCallTy InLibrary;
  const CallKeyTy Key{CallKeyTy::Request, MPI.toHandle(Request)};
  const std::optional<PendingCallTy> Pending = pending_calls::find(Key);
  const RangeTy Part =
      Pending ? Pending->getPartitions(First, Last) : RangeTy();
  if (!Part)
    return;
  if (!Pending->Uses[0].IsWrite)
    queueUse(Callee, {Part});
  const OwnCodeTy Own;
  pending_calls::notePartition(Key, Part, Callee);
}

static int onArrived(int (*Original)(uintptr_t, int, int *), uintptr_t Request,
                     int Partition, int *HasArrived) {
  const int Result = [&] {
    const LibraryCallTy InLibrary;
    return Original(Request, Partition, HasArrived);
  }();
  if (!Result && *HasArrived)
    notePartitions("MPI_Parrived", Request, Partition, Partition);
  return Result;
}

static int onReady(int (*Original)(int, uintptr_t), int Partition,
                   uintptr_t Request) {
  notePartitions("MPI_Pready", Request, Partition, Partition);
  const LibraryCallTy InLibrary;
  return Original(Partition, Request);
}

static int onReadyRange(int (*Original)(int, int, uintptr_t), int First,
                        int Last, uintptr_t Request) {
  notePartitions("MPI_Pready_range", Request, First, Last);
  const LibraryCallTy InLibrary;
  return Original(First, Last, Request);
}

static int onReadyList(int (*Original)(int, const int *, uintptr_t), int Count,
                       const int *Partitions, uintptr_t Request) {
  for (int I = 0; Partitions && I < Count; ++I)
    notePartitions("MPI_Pready_list", Request, Partitions[I], Partitions[I]);
  const LibraryCallTy InLibrary;
  return Original(Count, Partitions, Request);
}

static int completeInWindow(uintptr_t Window, std::optional<int> Target,
                            function_ref<int()> Call) {
  const LibraryCallTy InLibrary;
  const uint64_t LastCall = pending_calls::getLastNumber();
  const int Result = Call();
  const OwnCodeTy Own;
  pending_calls::endInWindow(MPI.toHandle(Window), Target, LastCall);
  return Result;
}

static int onAllTargets(int (*Original)(uintptr_t), uintptr_t Window) {
  return completeInWindow(Window, {}, [&] { return Original(Window); });
}

static int onFence(int (*Original)(int, uintptr_t), int Hints,
                   uintptr_t Window) {
  return completeInWindow(Window, {}, [&] { return Original(Hints, Window); });
}

static int onOneTarget(int (*Original)(int, uintptr_t), int Target,
                       uintptr_t Window) {
  return completeInWindow(Window, Target,
                          [&] { return Original(Target, Window); });
}

static int onSplitEnd(int (*Original)(uintptr_t, void *, void *),
                      uintptr_t File, void *Buffer, void *Status) {
  const LibraryCallTy InLibrary;
  const int Result = Original(File, Buffer, Status);
  const OwnCodeTy Own;
  pending_calls::end({CallKeyTy::File, MPI.toHandle(File)},
                     pending_calls::EndingTy::Completed);
  return Result;
}

void addMPIRequestWrappers(WrapperTableTy &Table) {
  FORCE_SYNC_HANDLE_MPI(Table, "Wait", onWait);
  FORCE_SYNC_HANDLE_MPI(Table, "Test", onTest);
  FORCE_SYNC_HANDLE_MPI(Table, "Request_get_status", onGetStatus);
  FORCE_SYNC_HANDLE_MPI(Table, "Waitall", onWaitAll);
  FORCE_SYNC_HANDLE_MPI(Table, "Testall", onTestAll);
  FORCE_SYNC_HANDLE_MPI(Table, "Request_get_status_all", onTestAll);
  FORCE_SYNC_HANDLE_MPI(Table, "Waitany", onWaitAny);
  FORCE_SYNC_HANDLE_MPI(Table, "Testany", onTestAny);
  FORCE_SYNC_HANDLE_MPI(Table, "Request_get_status_any", onTestAny);
  FORCE_SYNC_HANDLE_MPI(Table, "Waitsome", onSome);
  FORCE_SYNC_HANDLE_MPI(Table, "Testsome", onSome);
  FORCE_SYNC_HANDLE_MPI(Table, "Request_get_status_some", onSome);
  FORCE_SYNC_HANDLE_MPI(Table, "Request_free", onRequestFree);
  FORCE_SYNC_HANDLE_MPI(Table, "Start", onStart);
  FORCE_SYNC_HANDLE_MPI(Table, "Startall", onStartAll);
  FORCE_SYNC_HANDLE_MPI(Table, "Pready", onReady);
  FORCE_SYNC_HANDLE_MPI(Table, "Pready_range", onReadyRange);
  FORCE_SYNC_HANDLE_MPI(Table, "Pready_list", onReadyList);
  FORCE_SYNC_HANDLE_MPI(Table, "Parrived", onArrived);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_fence", onFence);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_complete", onAllTargets);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_unlock_all", onAllTargets);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_flush_all", onAllTargets);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_flush_local_all", onAllTargets);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_unlock", onOneTarget);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_flush", onOneTarget);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_flush_local", onOneTarget);
  FORCE_SYNC_HANDLE_MPI(Table, "File_read_all_end", onSplitEnd);
  FORCE_SYNC_HANDLE_MPI(Table, "File_read_at_all_end", onSplitEnd);
  FORCE_SYNC_HANDLE_MPI(Table, "File_read_ordered_end", onSplitEnd);
  FORCE_SYNC_HANDLE_MPI(Table, "File_write_all_end", onSplitEnd);
  FORCE_SYNC_HANDLE_MPI(Table, "File_write_at_all_end", onSplitEnd);
  FORCE_SYNC_HANDLE_MPI(Table, "File_write_ordered_end", onSplitEnd);
}

} // namespace llvm::omp::target::force_sync
