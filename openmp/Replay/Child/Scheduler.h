//===- Scheduler.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs a kernel's teams and threads on one thread of the system, in an order
// that repeats exactly. A team runs to its end, and a thread until it has to
// wait.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_CHILD_SCHEDULER_H
#define OMPSYNC_REPLAY_CHILD_SCHEDULER_H

#include "Replay/Child/Child.h"

namespace llvm::omp::target::force_sync::replay::scheduler {

/// This is the function that a compiler has made of a region, and its
/// arguments.
struct BodyTy {
  static constexpr size_t MaxArguments = 128;

  void *Function;
  size_t NumArguments;
  void *Arguments[MaxArguments];
};

/// This is a thread of a parallel region, or the one that starts those.
struct ThreadTy {
  ThreadIdTy Id;
  /// It is within this many regions that have no other thread.
  unsigned NumLoneRegions = 0;
  LockSetTy Acquired = 0, Held = 0;
  unsigned NumLocks = 0;
  GuardKindTy Reduction = GuardKindTy::None;
  uint64_t NumSingles = 0;
  /// It is within this many shared loops.
  unsigned NumLoops = 0;
  /// Its next loop has iterations that wait for each other.
  bool IsNextLoopOrdered = false;
  /// It has had a loop that is shared among teams and threads at once, and this
  /// many reductions since.
  bool HasCombinedLoop = false;
  unsigned NumReductions = 0;
  /// This is what is left of a loop that it gets chunk by chunk.
  struct {
    uint64_t Lower, Step, Count, Next, Chunk, Stride;
  } Chunks = {};

  bool hasPeers() const {
    return Id.Thread != ThreadIdTy::None && !NumLoneRegions;
  }
};

/// This is one of several that share some work.
struct RankTy {
  uint64_t Index, Count;
};

void initialize(const FallbackCallTy &Call);
void beginKernel();

ThreadTy &getThread();
RankTy getTeamRank();
RankTy getThreadRank();
/// Returns the most threads that a parallel region can get.
uint32_t getThreadLimit();
/// Returns whether the running code is within a loop that teams share.
bool isInLoopOfTeams();
/// Returns an access with all that is known of who makes it.
AccessTy describeRunningThread();

/// A clause has given one of these numbers, or zero.
void requestTeams(uint32_t NumTeams, uint32_t ThreadLimit);
void requestThreads(uint32_t NumThreads);

/// The caller's variables start at \p Frame.
void runTeams(const BodyTy &Body, uintptr_t Frame);
void runThreads(const BodyTy &Body, uintptr_t Frame);

void waitAtBarrier();
/// Lets the other threads of the team run.
void yield();
/// Returns whether the thread is the first to get to its next single construct.
bool claimSingle();

} // namespace llvm::omp::target::force_sync::replay::scheduler

#endif // OMPSYNC_REPLAY_CHILD_SCHEDULER_H
