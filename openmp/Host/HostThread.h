//===- HostThread.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What each thread is doing, as far as its signal handlers and its wrapped
// calls need to know.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_HOSTTHREAD_H
#define OMPSYNC_HOST_HOSTTHREAD_H

#include "Core/ThreadTable.h"
#include "Support/Range.h"

#include <cerrno>
#include <csignal>

namespace llvm::omp::target::force_sync {

/// This is plain data, since it is used until the very end of its thread.
struct HostThreadTy {
  /// This is null until the thread meets a construct.
  ThreadTy *Row;
  /// A hit carries this to the observer, to say who has made it.
  void *Actor;
  /// How deep the thread is in our own code.
  unsigned OwnDepth;
  /// It works for a kernel on the host device.
  bool IsInKernel;
  /// It is in a call of MPI whose buffers have been looked at as a whole.
  bool IsInLibraryCall;
  /// It has code of the program to run, and is not waiting in the runtime.
  bool IsRunning;

  /// The service knows of its signals, and counts it among the program's.
  bool IsAdopted, IsCounted;

  /// These are the stepper's.
  unsigned StepsLeft, GrantNumber, UnfollowedAt;
  volatile unsigned UnfollowedDepth;
  bool IsStepOfRuntime;
  /// This is the round in which the thread is followed, or zero.
  uint32_t FollowedRound;
  /// These are for the handlers. The last instruction that was decoded is at
  /// StepAddress, and may have written StepWrite.
  uintptr_t StepAddress;
  RangeTy StepWrite;
  bool IsNextStepDecoded, WasLastStepDecoded;
  /// These pages are open for one instruction.
  uintptr_t OpenPages[4];
  unsigned NumOpenPages;
  /// How many calls of mprotect the thread is in the middle of.
  unsigned NumProtecting;

  /// The program believes that these signals are blocked, and that this is its
  /// stack for signals.
  uint64_t HiddenMask;
  stack_t HiddenStack;

  /// Returns whether what the thread does now is the program's doing.
  bool isInProgram() const {
    return !OwnDepth && !IsInKernel && !IsInLibraryCall &&
           !(Row && Row->Construct);
  }

  void setRunning(bool IsNowRunning) {
    if (IsNowRunning == IsRunning)
      return;
    if (FollowedRound)
      setFollowed(false);
    Counts += (IsRunning = IsNowRunning) ? 1 : -1;
  }
  bool areOthersRunning() const { return Counts % OneFollowed > IsRunning; }

  /// A thread stays followed while it is in our own code.
  void setFollowed(bool IsNowFollowed) {
    uint64_t Old = Counts, New;
    do
      New = Old + OneFollowed * (IsNowFollowed - isFollowed(Old));
    while (!Counts.compare_exchange_weak(Old, New));
    FollowedRound = IsNowFollowed ? Old / OneRound : 0;
  }
  /// Starts a new round, in which no thread is followed yet.
  static void forgetFollowed() {
    for (uint64_t Old = Counts; !Counts.compare_exchange_weak(
             Old, (Old / OneRound + 1) * OneRound + Old % OneFollowed);)
      continue;
  }
  bool areOthersRunningUnfollowed() const {
    const uint64_t Now = Counts;
    return Now % OneFollowed - IsRunning >
           Now % OneRound / OneFollowed - isFollowed(Now);
  }

  static HostThreadTy &get() {
    static thread_local HostThreadTy Own;
    return Own;
  }

private:
  bool isFollowed(uint64_t Now) const {
    return FollowedRound == Now / OneRound;
  }

  /// One word holds the round, how many threads are followed, and how many are
  /// running, so that all three are read at once.
  static constexpr uint64_t OneFollowed = 1 << 16, OneRound = 1ULL << 32;
  static inline std::atomic<uint64_t> Counts{OneRound};
};

/// A signal handler of ours runs within one of these, so that what it touches
/// is not taken for the program's doing.
class OwnCodeTy {
public:
  explicit OwnCodeTy(HostThreadTy &Thread = HostThreadTy::get())
      : Thread(Thread), Errno(errno), SavedErrno(Errno) {
    ++Thread.OwnDepth;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  OwnCodeTy(const OwnCodeTy &) = delete;
  ~OwnCodeTy() {
    Errno = SavedErrno;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    --Thread.OwnDepth;
  }

  HostThreadTy &Thread;

private:
  int &Errno;
  const int SavedErrno;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_HOSTTHREAD_H
