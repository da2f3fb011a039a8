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
  std::atomic<bool> IsTaken{false};
};

struct NumberedChangeTy : BlockChangeTy {
  uint64_t Number = 0;
};
} // namespace

static SlotTy<CaughtTy> HitSlots[limits::QueuedHits];
static SlotTy<NumberedChangeTy> ChangeSlots[limits::QueuedFrees];
static std::atomic<uint64_t> NumChanges{0}, Progress{0};
static std::atomic<bool> HasLostFree{false};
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

bool hasLostFree() { return HasLostFree; }
void noteProgress() { Progress.fetch_add(1, std::memory_order_relaxed); }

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
static bool awaitServer(std::atomic<uint32_t> &State, uint32_t WhileFull) {
  static_assert(limits::VerdictMilliseconds % 1000 == 0);
  while (State == WhileFull && !IsServerStuck) {
    const uint64_t Before = Progress;
    timespec Deadline;
    clock_gettime(CLOCK_MONOTONIC, &Deadline);
    Deadline.tv_sec += limits::VerdictMilliseconds / 1000;
    bool IsLate = false;
    while (State == WhileFull && !IsLate)
      IsLate =
          callFutex(State, FUTEX_WAIT_BITSET_PRIVATE, WhileFull, &Deadline) &&
          errno == ETIMEDOUT;
    if (IsLate && Progress == Before)
      IsServerStuck = true;
  }
  return State != WhileFull;
}

bool submit(HitTy Hit) {
  const OwnCodeTy Own;
  if (isInChild())
    return false;
  SlotTy<CaughtTy> *Slot = claim(HitSlots);
  if (!Slot) {
    if (Hit.Kind == HitTy::Free)
      HasLostFree = true;
    Watches.forEachOverlap(
        Hit.Range, [](WatchTy &Watch) { Watch.lose(GapTy::QueueFull); });
    return false;
  }
  Hit.Actor = Own.Thread.Actor;
  Hit.Row = Own.Thread.Row;
  Slot->Content.Hit = Hit;
  if (const WithoutLoaderLockTy Unlocked; Hit.Kind < HitTy::Gate)
    Slot->Content.Stack.capture(Hit.Kind == HitTy::Instruction);
  const uint32_t WhileFull = ++Slot->State;
  wakeServer();
  return awaitServer(Slot->State, WhileFull);
}

void submit(BlockChangeTy Change) {
  SlotTy<NumberedChangeTy> *Slot = claim(ChangeSlots);
  while (!Slot && submit(HitTy{HitTy::QueueFull, {}}))
    Slot = claim(ChangeSlots);
  if (!Slot) {
    if (Change.Kind == BlockChangeTy::Freed)
      HasLostFree = true;
    return;
  }
  Slot->Content = {Change, ++NumChanges};
  ++Slot->State;
}

TakenTy take(function_ref<void(BlockChangeTy)> OnChange,
             function_ref<void(const HitTy &, const StackTy &)> OnHit) {
  // A thread's changes come before its hit, so these are looked for first.
  TakenTy Taken;
  for (auto [Index, Slot] : enumerate(HitSlots))
    Taken[Index] = Slot.isFull() && !Slot.Content.IsTaken.exchange(true);
  SmallVector<NumberedChangeTy, limits::QueuedFrees> Changes;
  for (SlotTy<NumberedChangeTy> &Slot : ChangeSlots)
    if (Slot.isFull()) {
      Changes.push_back(Slot.Content);
      Slot.empty();
    }
  sort(Changes,
       [](const auto &A, const auto &B) { return A.Number < B.Number; });
  for_each(Changes, OnChange);
  NumQueued -= Changes.size();
  for (auto [Index, Slot] : enumerate(HitSlots))
    if (Taken[Index])
      OnHit(Slot.Content.Hit, Slot.Content.Stack);
  return Taken;
}

void release(TakenTy Taken) {
  for (auto [Index, Slot] : enumerate(HitSlots))
    if (Taken[Index]) {
      Slot.empty();
      Slot.Content.IsTaken = false;
      --NumQueued;
      callFutex(Slot.State, FUTEX_WAKE_PRIVATE, INT_MAX);
    }
  IsServerStuck = false;
}

} // namespace hits

} // namespace llvm::omp::target::force_sync
