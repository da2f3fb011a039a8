//===- TaskGraph.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which tasks the program has ordered, and which it has waited for. This knows
// of no runtime and of no real time, and its caller holds the lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_MODEL_TASKGRAPH_H
#define OMPSYNC_CHECK_MODEL_TASKGRAPH_H

#include "Core/Libomp.h"
#include "Core/Limits.h"
#include "Support/OnMalloc.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm::omp::target::force_sync {

/// Each target task of a chain is ordered after the one before. So a time loop
/// of any length takes the room of one task.
struct ChainTy : ThreadSafeRefCountedBase<ChainTy> {
  uint64_t Id = 0, Length = 0;
  /// This many of them have been waited for. It may be read with no lock.
  std::atomic<uint64_t> NumOver{0};
  /// This many are followed by host code that has begun, and that may have told
  /// any thread of their end.
  uint64_t NumKnownToHost = 0;
};

/// A stamp stands for a target task.
struct StampTy {
  IntrusiveRefCntPtr<ChainTy> Chain;
  uint64_t Index = 0;

  bool isOver() const { return Index <= Chain->NumOver; }
  bool isKnownToHost() const { return Index <= Chain->NumKnownToHost; }
  bool operator==(const StampTy &Other) const {
    return Chain == Other.Chain && Index == Other.Index;
  }
};

/// A clock is a set of target tasks, with all that they are ordered after.
class ClockTy {
public:
  void add(const StampTy &Stamp) {
    if (isLast(Stamp))
      Stamps.back().Index = std::max(Stamps.back().Index, Stamp.Index);
    else if (!Stamp.isOver())
      insert(Stamp);
  }
  void add(const ClockTy &Other) {
    for (const StampTy &Stamp : Other.Stamps)
      add(Stamp);
  }
  bool contains(const StampTy &Stamp) const {
    const StampTy *Own = isLast(Stamp) ? &Stamps.back() : findChain(Stamp);
    return Own && Own->Index >= Stamp.Index;
  }
  ArrayRef<StampTy> getStamps() const { return Stamps; }
  void dropWhatIsOver();
  void assign(const ClockTy &Other);

  /// Notes that the tasks of its first \p Count chains have been waited for.
  void join(size_t Count = SIZE_MAX);
  void noteKnownToHost() const;

private:
  /// Returns whether \p Stamp is on the last chain. Most clocks have no other.
  bool isLast(const StampTy &Stamp) const {
    return !Stamps.empty() && Stamps.back().Chain == Stamp.Chain;
  }
  const StampTy *findChain(const StampTy &Stamp) const;
  void insert(const StampTy &Stamp);

  /// This has the latest task of each chain, in the order of the chains.
  SmallVector<StampTy, 2> Stamps;
};

/// A group is the tasks that the end of a taskgroup, or one barrier, waits for.
struct GroupTy : ThreadSafeRefCountedBase<GroupTy> {
  ClockTy Members;
};

struct TaskTy;
struct TeamTy : ThreadSafeRefCountedBase<TeamTy> {
  IntrusiveRefCntPtr<TaskTy> Parent;
  /// A thread may be one barrier ahead of another, and no more.
  IntrusiveRefCntPtr<GroupTy> Phases[2] = {new GroupTy, new GroupTy};
};

struct TaskTy : ThreadSafeRefCountedBase<TaskTy>, OnMallocTy {
  /// Siblings with mutexinoutset on one address hold one lock, which is known
  /// by their parent and that address.
  using LockTy = std::pair<uint64_t, uintptr_t>;

  uint64_t Id = 0, ParentId = 0;
  /// Only a target task has one.
  StampTy Stamp;
  /// These tasks are over before it starts. Like Locks, it never changes.
  ClockTy After;
  SmallVector<LockTy, 0> Locks;
  bool IsExplicit = false, IsFinal = false, IsInFinalTask = false;

  /// These are for the thread that runs the task. Not all tasks are the
  /// program's, since libomp has a team of hidden helpers.
  bool IsOfProgram = false, HasBegun = false;
  /// It waits within the runtime, or is handing a nowait to it.
  bool IsWaiting = false, IsSubmitting = false;

  /// Returns whether the two cannot run at once, given that \p Earlier was made
  /// first.
  bool isOrderedAfter(const TaskTy &Earlier) const;

private:
  friend class TaskGraphTy;

  /// The last set of children that named an address, and, unless that is an
  /// out, the set before it.
  struct UseTy {
    ClockTy Last, Before;
    uint8_t Kind = DependenceTy::Out;
  };

  struct FamilyTy {
    ClockTy Children, AllMemory;
    DenseMap<uintptr_t, UseTy> Uses;
  };

  /// Most tasks have no child.
  std::unique_ptr<FamilyTy> Family;
  SmallVector<IntrusiveRefCntPtr<GroupTy>, 1> Groups;
  IntrusiveRefCntPtr<GroupTy> Phase;
  IntrusiveRefCntPtr<TeamTy> Team;
  unsigned NumBarriers = 0;
};
using TaskRefTy = IntrusiveRefCntPtr<TaskTy>;

/// Once any task has waited for a target task, that is over for all: the waiter
/// may have told the others by means that cannot be seen.
class TaskGraphTy {
public:
  /// A null \p Parent makes the team of a thread's initial task.
  static IntrusiveRefCntPtr<TeamTy> beginTeam(TaskTy *Parent);
  TaskRefTy createImplicit(TeamTy &Team);
  static void passBarrier(TaskTy &Implicit);
  static void endTeam(TeamTy &Team);

  TaskRefTy createTask(TaskTy &Parent, ArrayRef<DependenceTy> Dependences,
                       bool IsTarget);
  static void waitForChildren(TaskTy &Task);
  static void waitForDependences(TaskTy &Task,
                                 ArrayRef<DependenceTy> Dependences);
  static void beginGroup(TaskTy &Task);
  static void endGroup(TaskTy &Task);

  /// Returns whether, since the last call, a limit has made the graph take the
  /// oldest tasks to be over.
  bool takeHasForgotten() { return std::exchange(HasForgotten, false); }

private:
  TaskRefTy makeTask();
  static void addPredecessors(ClockTy &Clock, const TaskTy::FamilyTy &Family,
                              ArrayRef<DependenceTy> Dependences);
  void addToUses(TaskTy &Parent, ArrayRef<DependenceTy> Dependences,
                 const ClockTy &Clock);
  void addWithinBounds(ClockTy &Set, const ClockTy &Clock);

  uint64_t LastId = 0;
  bool HasForgotten = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_MODEL_TASKGRAPH_H
