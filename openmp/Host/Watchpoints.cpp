//===- Watchpoints.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The processor's watchpoints, which Linux lends through perf_event_open.
//
//===----------------------------------------------------------------------===//

#include "Host/Watchpoints.h"
#include "Core/Limits.h"
#include "Support/Descriptor.h"
#include "Support/Lock.h"
#include "Support/Process.h"
#include "Support/SeqLock.h"

#include <cerrno>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

namespace llvm::omp::target::force_sync {

namespace watchpoints {
namespace {
struct SlotTy {
  /// All such descriptors are open on one inode, so each has an id as well. The
  /// descriptor counts only if the id is not zero.
  std::atomic<int> File{0};
  std::atomic<uint64_t> Id{0};
  SeqLockTy<WatchpointTy> Watchpoint;
  std::atomic<bool> IsSilenced{false}, IsPaused{false};
};

struct WatchedThreadTy {
  int Id = 0;
  SlotTy Slots[Count];
};
} // namespace

/// Each change costs a system call for each thread.
static WatchedThreadTy WatchedThreads[limits::WatchedThreads];
static thread_local WatchedThreadTy *OwnSlots = nullptr;
static unsigned NumThreadsWithout = 0;
static WatchpointTy Current[Count];
static bool IsForbidden = false;

/// The program may have closed the descriptor, and opened another in its place.
static bool isStillOurs(const SlotTy &Slot) {
  uint64_t Id = 0;
  return Slot.Id && !ioctl(Slot.File, PERF_EVENT_IOC_ID, &Id) && Id == Slot.Id;
}

static bool open(int Thread, SlotTy &Slot, perf_event_attr &Attributes) {
  const int File = static_cast<int>(syscall(
      SYS_perf_event_open, &Attributes, Thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (File < 0) {
    IsForbidden |= errno != ESRCH;
    return !IsForbidden;
  }
  Slot.File = DescriptorTy::moveAside(File);
  uint64_t Id = 0;
  ioctl(Slot.File, PERF_EVENT_IOC_ID, &Id);
  Slot.Id = Id;
  const f_owner_ex Owner{F_OWNER_TID, Thread};
  return Id && !fcntl(Slot.File, F_SETOWN_EX, &Owner) &&
         !fcntl(Slot.File, F_SETSIG, Signal) &&
         !fcntl(Slot.File, F_SETFL, O_ASYNC);
}

static bool setSlot(int Thread, SlotTy &Slot, WatchpointTy Wanted) {
  if (!Slot.IsSilenced.exchange(false) && Slot.Watchpoint.load() == Wanted)
    return true;
  Slot.Watchpoint.store(Wanted);
  const bool IsOpen = isStillOurs(Slot);
  if (!Wanted.Range)
    return !IsOpen || !ioctl(Slot.File, PERF_EVENT_IOC_DISABLE, 0);
  perf_event_attr Attributes = {};
  Attributes.type = PERF_TYPE_BREAKPOINT;
  Attributes.size = sizeof(Attributes);
  Attributes.bp_type = Wanted.CatchesReads ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
  Attributes.bp_addr = Wanted.Range.Begin;
  Attributes.bp_len = Wanted.Range.size();
  Attributes.sample_period = Attributes.wakeup_events = 1;
  Attributes.exclude_kernel = Attributes.exclude_hv = 1;
  if (IsOpen &&
      !ioctl(Slot.File, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &Attributes))
    return true;
  if (IsOpen)
    close(Slot.File);
  return open(Thread, Slot, Attributes);
}

static bool update(WatchedThreadTy &Thread) {
  bool IsDone = true;
  for (size_t I = 0; Thread.Id && I < Count; ++I)
    IsDone &= setSlot(Thread.Id, Thread.Slots[I],
                      IsForbidden ? WatchpointTy() : Current[I]);
  return IsDone;
}

void addThisThread() {
  for (WatchedThreadTy &Thread : WatchedThreads)
    if (!OwnSlots && !Thread.Id) {
      Thread.Id = getThreadId();
      update(*(OwnSlots = &Thread));
    }
  NumThreadsWithout += !OwnSlots;
}

void removeThisThread() {
  if (!OwnSlots)
    return void(--NumThreadsWithout);
  for (SlotTy &Slot : OwnSlots->Slots) {
    if (isStillOurs(Slot))
      close(Slot.File);
    Slot.Id = 0;
    Slot.Watchpoint.store({});
  }
  std::exchange(OwnSlots, nullptr)->Id = 0;
}

bool isAnyThreadWithout() { return NumThreadsWithout != 0; }

bool set(ArrayRef<WatchpointTy> Wanted) {
  LeafLockTy::assertNotHeld();
  FORCE_SYNC_ASSERT(Wanted.size() <= Count, "a plan fits the watchpoints");
  // One that stays keeps its place, and so is never off for a moment.
  for (WatchpointTy &Old : Current)
    if (!is_contained(Wanted, Old))
      Old = {};
  for (const WatchpointTy &New : Wanted)
    if (!is_contained(Current, New))
      *find(Current, WatchpointTy()) = New;
  bool IsDone = true;
  for (WatchedThreadTy &Thread : WatchedThreads)
    IsDone &= update(Thread);
  return IsDone && !IsForbidden;
}

static SlotTy *findSlot(const siginfo_t &Info) {
  if (OwnSlots && Info.si_code >= POLL_IN && Info.si_code <= POLL_HUP)
    for (SlotTy &Slot : OwnSlots->Slots)
      if (Slot.Id && Slot.File == Info.si_fd)
        return &Slot;
  return nullptr;
}

std::optional<WatchpointTy> findSender(const siginfo_t &Info) {
  const SlotTy *Slot = findSlot(Info);
  return Slot ? std::optional(Slot->Watchpoint.load()) : std::nullopt;
}

void silenceSender(const siginfo_t &Info) {
  if (SlotTy *Slot = findSlot(Info)) {
    ioctl(Slot->File, PERF_EVENT_IOC_DISABLE, 0);
    Slot->IsSilenced = true;
    Slot->IsPaused = false;
  }
}

void pauseSender(const siginfo_t &Info) {
  silenceSender(Info);
  if (SlotTy *Slot = findSlot(Info))
    Slot->IsPaused = true;
}

void pauseAll() {
  if (OwnSlots)
    for (SlotTy &Slot : OwnSlots->Slots)
      if (Slot.Id && !Slot.IsSilenced && Slot.Watchpoint.load().Range) {
        ioctl(Slot.File, PERF_EVENT_IOC_DISABLE, 0);
        Slot.IsSilenced = Slot.IsPaused = true;
      }
}

void resumePaused() {
  if (OwnSlots)
    for (SlotTy &Slot : OwnSlots->Slots)
      if (Slot.IsPaused.exchange(false) && Slot.IsSilenced.exchange(false) &&
          Slot.Watchpoint.load().Range)
        ioctl(Slot.File, PERF_EVENT_IOC_ENABLE, 0);
}

} // namespace watchpoints

} // namespace llvm::omp::target::force_sync
