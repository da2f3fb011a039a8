//===- Checker.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Names both sides of a race in one run. Each nowait is run at once, but stays
// outstanding until the program waits for it, and what touches its data
// meanwhile is reported.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_CHECKER_H
#define OMPSYNC_CHECK_CHECKER_H

#include "Check/CheckState.h"
#include "Core/ThreadTable.h"
#include "Report/ReportWriter.h"

#include "llvm/ADT/MapVector.h"

namespace llvm::omp::target::force_sync {

class CheckerTy;

/// Null in the child of a fork. Wrappers and signal handlers have no other way
/// to find it.
LLVM_LIBRARY_VISIBILITY extern CheckerTy *ActiveChecker;

/// One thread's part. It is plain data, since it is used until the thread's
/// end.
struct CheckThreadTy {
  struct QueuedHitTy {
    CaughtAccessTy Access;
    StackTy Stack;
  };

  ThreadTy *Row;
  /// The task that it runs, which something else keeps alive.
  TaskTy *Task;
  const AuthorTy *Nowait;
  /// How many of its innermost regions are those of a kernel on the host
  /// device.
  unsigned KernelDepth;
  /// How deep it is in our own code.
  unsigned Depth;
  bool IsKnown;
  /// How long it is to be followed when its nowait has returned.
  unsigned NumStepsOwed;
  /// Retained. For a thread that OMPT has told nothing of.
  TaskTy *Initial;
  /// A hit that it was not safe to look at in its handler.
  QueuedHitTy *Queued;
  bool HasQueued;

  bool isInRuntime() const {
    return Depth || KernelDepth || (Row && Row->Construct);
  }
  static CheckThreadTy &get();
};

/// Whether what the calling thread does now is the program's doing.
inline bool isHeard() {
  return ActiveChecker && !CheckThreadTy::get().isInRuntime();
}

class CheckerTy final : public InspectorTy, public HistoryTy {
public:
  CheckerTy(const ProcessTy &Process, SiteTableTy &Sites,
            CallStackTableTy &Stacks, LogWriterTy &Log, CensusWriterTy &Census,
            const DeviceAccessTy &Devices, const LibompTy &Libomp);

  void libraryLoaded(const void *Description) override;
  void libraryUnloaded(const void *Description) override;
  void *taskSubmitted(ThreadTy &Thread, SiteTy &Site,
                      ArrayRef<DependenceTy> Dependences,
                      const void *Descriptor) override;
  void runTask(ThreadTy &Thread, void *Task,
               function_ref<void()> Routine) override;
  void taskReturned() override;
  void constructBegan(ThreadTy &Thread, ConstructEventTy &Construct) override;
  void constructEnded(ConstructEventTy &Construct) override;
  void stepBegan(const OperationEventTy &Step) override;
  void stepEnded(const OperationEventTy &Step, bool IsQueued) override;
  PaddingTy choosePadding(uint64_t Size) override;
  uint32_t getFrontPadding(const void *Buffer) override;

  void explain(const IncidentTy &Incident, ReportWriterTy &Writer,
               raw_ostream &OS) override;

  /// Our own code runs within one of these. It raises no event and no hit.
  class EntryTy {
  public:
    explicit EntryTy(CheckerTy &Checker);
    EntryTy(const EntryTy &) = delete;
    ~EntryTy();

    CheckThreadTy &Thread;

  private:
    const int SavedErrno;
  };

  /// Changes the graph as \p Change does, given the calling thread's task.
  void updateGraph(function_ref<void(TaskGraphTy &, TaskTy &)> Change);
  /// As that, for a wait that has ended.
  void endWait(function_ref<void(TaskTy &)> Wait);
  void hostTaskBegan(TaskTy &Task);

  /// \p Callee is about to use or to free this memory.
  void hostCall(StringRef Callee, RangeTy Range, ActionTy Action, bool IsWrite,
                bool IsExact = true);
  bool isAnyOutstanding();
  void openAllPages();
  /// The program is about to set the handler of a signal that we borrow.
  void standBack();

private:
  static bool handleHit(const HitTy &Hit);
  bool checkQueued(CheckThreadTy &Thread);
  TaskTy &getTask(CheckThreadTy &Thread);
  void adopt(CheckThreadTy &Thread);
  void finish();

  CheckStateTy State;
  CensusWriterTy &Census;
  pthread_key_t ThreadEnd;
  bool HearsDependences = false;

  struct SiteTasksTy {
    uint64_t Count = 0;
    /// The latest task that each call stack has made.
    DenseMap<CallStackTy *, TaskRefTy> Latest;
  };
  MapVector<SiteTy *, SiteTasksTy> Nowaits;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_CHECKER_H
