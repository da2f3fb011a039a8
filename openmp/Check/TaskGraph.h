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

#ifndef OMPSYNC_CHECK_TASKGRAPH_H
#define OMPSYNC_CHECK_TASKGRAPH_H

#include "Core/Libomp.h"
#include "Support/OnMalloc.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm::omp::target::force_sync {

/// Target tasks of which each is ordered after the one before. So a time loop
/// of any length takes the room of one task.
struct ChainTy : ThreadSafeRefCountedBase<ChainTy> {
  uint64_t Id = 0, Length = 0;
  /// How many of them have been waited for.
  uint64_t NumOver = 0;
};

/// Stands for a target task.
struct StampTy {
  IntrusiveRefCntPtr<ChainTy> Chain;
  uint64_t Index = 0;

  bool isOver() const { return Index <= Chain->NumOver; }
  bool operator==(const StampTy &Other) const {
    return Chain == Other.Chain && Index == Other.Index;
  }
};

/// A set of target tasks, with all that they are ordered after.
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

  /// All of them have been waited for. Only the first \p Count chains, if
  /// given.
  void join(size_t Count = SIZE_MAX);

private:
  /// Whether it is on the last chain. Most clocks have no other.
  bool isLast(const StampTy &Stamp) const {
    return !Stamps.empty() && Stamps.back().Chain == Stamp.Chain;
  }
  const StampTy *findChain(const StampTy &Stamp) const;
  void insert(const StampTy &Stamp);

  /// The latest of each chain, in the order of the chains.
  SmallVector<StampTy, 2> Stamps;
};

/// The tasks that the end of a taskgroup, or one barrier, waits for.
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
  /// What siblings with mutexinoutset on one address hold: the parent and that.
  using LockTy = std::pair<uint64_t, uintptr_t>;

  uint64_t Id = 0, ParentId = 0;
  /// Only a target task has one.
  StampTy Stamp;
  /// What is over before it starts.
  ClockTy After;
  SmallVector<LockTy, 0> Locks;
  bool IsExplicit = false, IsFinal = false, HasBegun = false;

  /// Whether the two cannot run at once, given that \p Earlier was made first.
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
  /// Past this many unordered tasks, the oldest are taken to be over.
  static constexpr size_t MaxChains = 4096, MaxAddresses = 65536;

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

  bool hasForgotten() const { return HasForgotten; }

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

#endif // OMPSYNC_CHECK_TASKGRAPH_H
