//===- Blame.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides which operation a failure belongs to and how sure that is, and emits
// one report for it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPORT_BLAME_H
#define OMPSYNC_REPORT_BLAME_H

#include "Formats/Census.h"
#include "Report/ReportWriter.h"

namespace llvm::omp::target::force_sync {

class BlameTy {
public:
  BlameTy(const ProcessTy &Process, const ThreadTableTy &Threads,
          LogWriterTy &Log, CensusWriterTy &Census,
          const SymbolizerCommandTy &Command)
      : Process(Process), Threads(Threads), Log(Log), Census(Census),
        Symbolizer(Command) {}

  void setHistory(HistoryTy &NewHistory) { History = &NewHistory; }

  /// One thread reports at a time. The lock is async-signal-safe.
  void lock();
  void unlock() { Owner = 0; }
  bool isLockedByThisThread() const { return Owner == getThreadId(); }

  /// The plugin returned \p Message for the operation in flight on \p Thread.
  void reportError(const ThreadTy &Thread, StringRef Message);

  /// A kernel or copy finished, so any earlier error was not a sticky one.
  void noteSuccess() {
    if (LLVM_UNLIKELY(MayBeSticky.load(std::memory_order_relaxed)))
      MayBeSticky = false;
  }

  /// A driver's own thread learned of a fault, and is about to abort.
  void reportDeviceFault(StringRef Message);

  void reportTimeout(const ThreadTy &Thread, const OperationTy &Operation,
                     double Seconds, const StackTy &Stack);

  void reportStuckBehind(const OperationTy &Operation,
                         const OperationTy &Oldest);

  struct SignalTy {
    StringRef Name, Detail;
    bool IsAbort, IsFromOutside;
    uintptr_t Address = 0;
  };

  /// Tells omp-sync if the process dies in libomp's own code. The caller holds
  /// the lock. Async-signal-safe.
  void noteCrash(const StackTy &Stack);

  /// Whether a signal on this thread can be due to an operation.
  bool isConcernedBy(const SignalTy &Signal) const;

  /// The caller holds the lock. Async-signal-safe.
  void reportSignal(const SignalTy &Signal, const StackTy &Stack);

private:
  bool isOwnFault(const SignalTy &Signal) const;
  ThreadTy *findLatestInFlight() const;
  ThreadTy *findKernelOnStack(const StackTy &Stack);
  bool isQueuedOnDeviceOf(const OperationTy &Operation) const;
  bool isOtherWorkInFlight(const IncidentTy &Incident, bool OnAnyDevice) const;
  bool isAlone(const IncidentTy &Incident) const;
  void emit(IncidentTy Incident);

  const ProcessTy &Process;
  const ThreadTableTy &Threads;
  LogWriterTy &Log;
  CensusWriterTy &Census;

  HistoryTy *History = nullptr;
  std::atomic<int> Owner{0};
  std::atomic<bool> IsAborting{false};
  std::atomic<bool> MayBeSticky{false};

  /// The lock guards the rest.
  std::string LastCause;
  SymbolizerTy Symbolizer;
  FixedStream<8192> Summary;
  FixedStream<ReportRecordTy::MaxSize - 8192 - 32> Body;
  FixedStream<ReportRecordTy::MaxSize> Text;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_REPORT_BLAME_H
