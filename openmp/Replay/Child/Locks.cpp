//===- Locks.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The stand-in for libomp's critical sections, locks, flushes and reductions.
// It notes what each of them orders, and how far that reaches.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Scheduler.h"
#include "Replay/Child/StandIn.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
struct HeldLockTy {
  const void *Address;
  const scheduler::ThreadTy *Owner;
  int32_t Depth;
};
} // namespace

/// The program's own words of a lock are left alone, so that they never differ.
static FixedListTy<HeldLockTy, 1024> HeldLocks;

/// Every flush may pair with every other.
static constexpr LockSetTy Flushes = 1;

/// A critical section excludes only the threads of its own team.
static LockSetTy getBit(const void *Lock, bool IsCritical) {
  constexpr unsigned NumBits = 63;
  // Neighbouring teams never share a bit, nor do the names of one team.
  static FixedListTy<const void *, 4> Names;
  if (!IsCritical)
    return LockSetTy{2} << (scramble(reinterpret_cast<uintptr_t>(Lock)) >> 32) %
                               NumBits;
  if (!is_contained(Names, Lock))
    Names.add(Lock);
  return LockSetTy{2} << (scheduler::getTeamRank().Index * 5 +
                          (find(Names, Lock) - Names.begin())) %
                             NumBits;
}

static HeldLockTy *findHeld(const void *Lock) {
  HeldLockTy *Found = find_if(
      HeldLocks, [&](const HeldLockTy &Held) { return Held.Address == Lock; });
  return Found == HeldLocks.end() ? nullptr : Found;
}

/// Returns how often the thread now holds it, or zero if another does.
static int32_t tryToAcquire(const void *Lock, bool IsCritical) {
  scheduler::ThreadTy &Thread = scheduler::getThread();
  if (HeldLockTy *Held = findHeld(Lock)) {
    if (Held->Owner == &Thread)
      return ++Held->Depth;
    scheduler::yield();
    return 0;
  }
  HeldLocks.add({Lock, &Thread, 1});
  ++Thread.NumLocks;
  Thread.Acquired |= getBit(Lock, IsCritical);
  Thread.Held |= getBit(Lock, IsCritical);
  Child.Observer->lockAcquired(getBit(Lock, IsCritical));
  return 1;
}

static void acquire(const void *Lock, bool IsCritical) {
  while (!tryToAcquire(Lock, IsCritical))
    ;
}

static void release(const void *Lock, bool IsCritical) {
  HeldLockTy *Held = findHeld(Lock);
  if (!Held || --Held->Depth)
    return;
  *Held = HeldLocks.end()[-1];
  HeldLocks.truncate(HeldLocks.size() - 1);
  scheduler::ThreadTy &Thread = scheduler::getThread();
  --Thread.NumLocks;
  Thread.Held &= ~getBit(Lock, IsCritical);
  Child.Observer->lockReleased(Thread.Id, getBit(Lock, IsCritical));
}

static void flush() {
  scheduler::ThreadTy &Thread = scheduler::getThread();
  Child.Observer->lockReleased(Thread.Id, Flushes);
  Thread.Acquired |= Flushes;
  // The thread may be spinning until another has stored a flag.
  constexpr unsigned Patience = 256;
  static unsigned Count;
  if (++Count % Patience == 0 && !Thread.NumLocks)
    scheduler::yield();
}

/// Tells the thread to add its part to the shared variable by plain code.
static int32_t beginReduction() {
  scheduler::ThreadTy &Thread = scheduler::getThread();
  // In a combined construct, flang has the threads do the teams' reduction too,
  // after that of their loop.
  const bool IsOfTeams = Thread.Id.Thread == ThreadIdTy::None
                             ? !Thread.NumLoneRegions
                             : Thread.HasCombinedLoop && Thread.NumReductions++;
  Thread.Reduction = IsOfTeams || scheduler::getTeamRank().Count == 1
                         ? GuardKindTy::ReductionOfTeams
                         : GuardKindTy::ReductionInTeam;
  Child.Observer->reductionBegan(Thread.Reduction);
  return 1;
}

static void endReduction() {
  Child.Observer->reductionEnded(
      std::exchange(scheduler::getThread().Reduction, GuardKindTy::None));
}

void addLockFunctions(StandInTableTy &Table) {
  using LockTy = const void *;
  Table.add(
      {"__kmpc_critical", "__kmpc_critical_with_hint"},
      +[](const void *, int32_t, LockTy Name) { acquire(Name, true); });
  Table.add(
      {"__kmpc_end_critical"},
      +[](const void *, int32_t, LockTy Name) { release(Name, true); });
  Table.add(
      {"omp_set_lock", "omp_set_lock_", "omp_set_nest_lock"},
      +[](LockTy Lock) { acquire(Lock, false); });
  Table.add(
      {"omp_test_lock", "omp_test_lock_", "omp_test_nest_lock"},
      +[](LockTy Lock) { return tryToAcquire(Lock, false); });
  Table.add(
      {"omp_unset_lock", "omp_unset_lock_", "omp_unset_nest_lock"},
      +[](LockTy Lock) { release(Lock, false); });
  Table.add(
      {"omp_init_lock", "omp_init_lock_", "omp_init_nest_lock",
       "omp_init_lock_with_hint", "omp_destroy_lock", "omp_destroy_lock_",
       "omp_destroy_nest_lock"},
      +[] {});
  Table.add({"__kmpc_flush"}, flush);
  Table.add({"__kmpc_reduce", "__kmpc_reduce_nowait"}, beginReduction);
  Table.add({"__kmpc_end_reduce_nowait"}, endReduction);
  Table.add(
      {"__kmpc_end_reduce"}, +[] {
        endReduction();
        scheduler::waitAtBarrier();
      });
}

} // namespace llvm::omp::target::force_sync::replay
