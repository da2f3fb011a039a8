//===- Watchpoints.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The processor's watchpoints, by way of perf_event_open.
//
//===----------------------------------------------------------------------===//

#include "Check/Watchpoints.h"
#include "Check/BorrowedSignal.h"
#include "Support/Descriptor.h"
#include "Support/Process.h"

#include <cerrno>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

namespace llvm::omp::target::force_sync {

namespace watchpoints {
namespace {
struct SlotTy {
  /// All such descriptors are open on one inode, so each has an id as well.
  int File = -1;
  uint64_t Id = 0;
  WatchTy Watch;
};

struct WatchedThreadTy {
  int Id = 0;
  SlotTy Slots[Count];
};
} // namespace

/// Each change costs a system call for each thread.
static WatchedThreadTy WatchedThreads[32];
static thread_local WatchedThreadTy *OwnSlots = nullptr;
static WatchTy Wanted[Count];
static HitHandlerTy HandleHit;
static bool IsForbidden = false;

static void handleWatchpoint(int, siginfo_t *Info, void *Context);

/// It is ignored by default and by debuggers, and works on kernels of any age.
static BorrowedSignalTy WatchSignal(SIGURG, handleWatchpoint);

static void handleWatchpoint(int, siginfo_t *Info, void *Context) {
  if (OwnSlots && Info->si_code >= POLL_IN && Info->si_code <= POLL_HUP)
    for (const SlotTy &Slot : OwnSlots->Slots)
      if (Slot.File == Info->si_fd) {
        const int SavedErrno = errno;
        HandleHit({Slot.Watch.Address, false, !Slot.Watch.CatchesReads,
                   static_cast<ucontext_t *>(Context)});
        errno = SavedErrno;
        return;
      }
  WatchSignal.passOn(Info, Context);
}

static bool isStillOurs(const SlotTy &Slot) {
  uint64_t Id = 0;
  return Slot.File >= 0 && !ioctl(Slot.File, PERF_EVENT_IOC_ID, &Id) &&
         Id == Slot.Id;
}

static bool setSlot(int Thread, SlotTy &Slot, WatchTy Watch) {
  if (Slot.Watch == Watch)
    return true;
  Slot.Watch = Watch;
  const bool IsOpen = isStillOurs(Slot);
  if (!Watch.Address)
    return !IsOpen || !ioctl(Slot.File, PERF_EVENT_IOC_DISABLE, 0);
  perf_event_attr Attributes = {};
  Attributes.type = PERF_TYPE_BREAKPOINT;
  Attributes.size = sizeof(Attributes);
  Attributes.bp_type = Watch.CatchesReads ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
  Attributes.bp_addr = Watch.Address;
  Attributes.bp_len = HW_BREAKPOINT_LEN_1;
  Attributes.sample_period = Attributes.wakeup_events = 1;
  Attributes.exclude_kernel = Attributes.exclude_hv = 1;
  if (IsOpen &&
      !ioctl(Slot.File, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &Attributes))
    return true;
  if (IsOpen)
    close(Slot.File);
  Slot.File = static_cast<int>(syscall(SYS_perf_event_open, &Attributes, Thread,
                                       -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (Slot.File < 0) {
    IsForbidden |= errno != ESRCH;
    return !IsForbidden;
  }
  Slot.File = DescriptorTy::moveAside(Slot.File);
  const f_owner_ex Owner{F_OWNER_TID, Thread};
  return !ioctl(Slot.File, PERF_EVENT_IOC_ID, &Slot.Id) &&
         !fcntl(Slot.File, F_SETOWN_EX, &Owner) &&
         !fcntl(Slot.File, F_SETSIG, SIGURG) &&
         !fcntl(Slot.File, F_SETFL, O_ASYNC);
}

static bool update(WatchedThreadTy &Thread) {
  bool IsDone = true;
  for (size_t I = 0; Thread.Id && I < Count; ++I)
    IsDone &= setSlot(Thread.Id, Thread.Slots[I],
                      IsForbidden ? WatchTy() : Wanted[I]);
  return IsDone;
}

void initialize(HitHandlerTy OnHit) { HandleHit = OnHit; }

bool addThisThread() {
  for (WatchedThreadTy &Thread : WatchedThreads)
    if (!OwnSlots && !Thread.Id) {
      Thread.Id = getThreadId();
      update(*(OwnSlots = &Thread));
    }
  return OwnSlots != nullptr;
}

void removeThisThread() {
  if (!OwnSlots)
    return;
  for (const SlotTy &Slot : OwnSlots->Slots)
    if (isStillOurs(Slot))
      close(Slot.File);
  *std::exchange(OwnSlots, nullptr) = {};
}

bool set(ArrayRef<WatchTy> Watches) {
  if (!Watches.empty() && !IsForbidden)
    WatchSignal.take();
  for (size_t I = 0; I < Count; ++I)
    Wanted[I] = I < Watches.size() ? Watches[I] : WatchTy();
  bool IsDone = true;
  for (WatchedThreadTy &Thread : WatchedThreads)
    IsDone &= update(Thread);
  return IsDone && !IsForbidden;
}

void standBack() {
  set({});
  WatchSignal.giveBack();
}

void borrowLast(WatchTy Watch) {
  if (OwnSlots && !IsForbidden)
    setSlot(OwnSlots->Id, OwnSlots->Slots[Count - 1], Watch);
}

} // namespace watchpoints

} // namespace llvm::omp::target::force_sync
