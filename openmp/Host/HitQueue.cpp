//===- HitQueue.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The queue by which signal handlers and wrapped calls hand in what they have
// caught.
//
//===----------------------------------------------------------------------===//

#include "Host/HitQueue.h"
#include "Host/WatchTable.h"
#include "Support/LoaderLock.h"

#include <bitset>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

namespace hits {
namespace {
/// A slot goes round through these, and its state counts the rounds too. So a
/// thread can tell that its own hit is done, even if the slot is full again.
enum StageTy : uint8_t { Empty, Filling, Full, NumStages = 4 };

template <typename ContentTy> struct SlotTy {
  std::atomic<uint32_t> State{Empty};
  ContentTy Content;

  bool isFull() const { return State % NumStages == Full; }
  void empty() { State += NumStages - Full; }
};

struct CaughtTy {
  HitTy Hit;
  StackTy Stack;
};
} // namespace

static SlotTy<CaughtTy> HitSlots[limits::QueuedHits];
static SlotTy<RangeTy> FreeSlots[limits::QueuedFrees];
std::atomic<unsigned> NumQueued{0};
static std::atomic<uint32_t> HasWork{0};
/// A thread has given up waiting, and the queue has not been emptied since.
static std::atomic<bool> IsServerStuck{false};
static pid_t ServingProcess;

static long callFutex(std::atomic<uint32_t> &Word, int Operation,
                      uint32_t Value, const timespec *Deadline = nullptr) {
  return syscall(SYS_futex, &Word, Operation, Value, Deadline, nullptr,
                 FUTEX_BITSET_MATCH_ANY);
}

void initialize() { ServingProcess = getpid(); }
bool isInChild() { return getpid() != ServingProcess; }

void wakeServer() {
  HasWork = 1;
  callFutex(HasWork, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void awaitWork() {
  while (!HasWork.exchange(0))
    callFutex(HasWork, FUTEX_WAIT_PRIVATE, 0);
}

template <typename ContentTy, size_t Count>
static SlotTy<ContentTy> *claim(SlotTy<ContentTy> (&Slots)[Count]) {
  for (SlotTy<ContentTy> &Slot : Slots)
    if (uint32_t State = Slot.State;
        State % NumStages == Empty &&
        Slot.State.compare_exchange_strong(State, State + 1)) {
      ++NumQueued;
      return &Slot;
    }
  return nullptr;
}

/// The wait has a bound because the server may need a lock, such as malloc's,
/// which the code that was interrupted holds.
static void awaitVerdict(std::atomic<uint32_t> &State, uint32_t WhileFull) {
  static_assert(limits::VerdictMilliseconds % 1000 == 0);
  timespec Deadline;
  clock_gettime(CLOCK_MONOTONIC, &Deadline);
  Deadline.tv_sec += limits::VerdictMilliseconds / 1000;
  while (State == WhileFull && !IsServerStuck)
    if (callFutex(State, FUTEX_WAIT_BITSET_PRIVATE, WhileFull, &Deadline) &&
        errno == ETIMEDOUT)
      IsServerStuck = true;
}

void submit(HitTy Hit) {
  const OwnCodeTy Own;
  if (isInChild())
    return;
  SlotTy<CaughtTy> *Slot = claim(HitSlots);
  if (!Slot)
    return Watches.forEachOverlap(
        Hit.Range, [](WatchTy &Watch) { Watch.lose(GapTy::QueueFull); });
  Hit.Actor = Own.Thread.Actor;
  Slot->Content.Hit = Hit;
  const WithoutLoaderLockTy Unlocked;
  Slot->Content.Stack.capture(Hit.Kind == HitTy::Instruction);
  const uint32_t WhileFull = ++Slot->State;
  wakeServer();
  awaitVerdict(Slot->State, WhileFull);
}

void submitFree(RangeTy Range, const char *Callee) {
  if (SlotTy<RangeTy> *Slot = claim(FreeSlots)) {
    Slot->Content = Range;
    ++Slot->State;
    return;
  }
  // The server empties both queues before this returns.
  submit({HitTy::Free, Range, /*IsWrite=*/true, true, 0, 0, Callee});
}

void drain(function_ref<void(const HitTy &, const StackTy &)> OnHit,
           function_ref<void(RangeTy)> OnFree, function_ref<void()> OnServed) {
  std::bitset<limits::QueuedHits> IsTaken;
  for (auto [Index, Slot] : enumerate(HitSlots)) {
    IsTaken[Index] = Slot.isFull();
    if (IsTaken[Index])
      OnHit(Slot.Content.Hit, Slot.Content.Stack);
  }
  for (SlotTy<RangeTy> &Slot : FreeSlots)
    if (Slot.isFull()) {
      OnFree(Slot.Content);
      Slot.empty();
      --NumQueued;
    }
  OnServed();
  for (auto [Index, Slot] : enumerate(HitSlots))
    if (IsTaken[Index]) {
      Slot.empty();
      --NumQueued;
      callFutex(Slot.State, FUTEX_WAKE_PRIVATE, INT_MAX);
    }
  IsServerStuck = false;
}

} // namespace hits

} // namespace llvm::omp::target::force_sync
