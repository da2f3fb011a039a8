//===- BorrowedSignals.cpp ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Shares SIGSEGV, SIGTRAP, SIGSYS and SIGURG with the program.
//
//===----------------------------------------------------------------------===//

#include "Host/BorrowedSignals.h"
#include "Host/WatchTable.h"
#include "Host/Watchpoints.h"

#include <sys/mman.h>

namespace llvm::omp::target::force_sync {

namespace signals {
namespace {
struct BorrowedTy {
  std::atomic<HandlerTy> Handler{nullptr};
  /// This is the action that the program believes the signal to have.
  struct sigaction Programs = {};
};
} // namespace

static constexpr int Numbers[] = {SIGSEGV, SIGTRAP, SIGSYS,
                                  watchpoints::Signal};
static BorrowedTy Borrowed[std::size(Numbers)];
/// For each signal, these are the ones that we took out of its handler's mask.
static std::atomic<uint64_t> HiddenInHandler[NSIG];
static std::atomic<bool> IsWatchpointSignalInUse{false};

bool isWatchpointSignalInUse() { return IsWatchpointSignalInUse; }

static BorrowedTy *findBorrowed(int Number) {
  const int *Place = find(Numbers, Number);
  return Place == std::end(Numbers) ? nullptr : &Borrowed[Place - Numbers];
}

static uint64_t getBorrowedIn(const sigset_t &Mask) {
  uint64_t Bits = 0;
  for (const int Number : Numbers)
    Bits |= sigismember(&Mask, Number) ? uint64_t{1} << Number : 0;
  return Bits;
}

static void addHidden(sigset_t &Mask, uint64_t Hidden) {
  for (const int Number : Numbers)
    if (Hidden >> Number & 1)
      sigaddset(&Mask, Number);
}

/// A fault while SIGSEGV is blocked kills the process. So a mask that has it is
/// one that blocks everything in sight, and loses all of ours. Any other loses
/// SIGSYS, which kills too. Returns those.
static uint64_t hideBorrowed(sigset_t &Mask) {
  if (sigismember(&Mask, SIGSEGV)) {
    const uint64_t Hidden = getBorrowedIn(Mask);
    for (const int Number : Numbers)
      sigdelset(&Mask, Number);
    return Hidden;
  }
  if (sigismember(&Mask, watchpoints::Signal) &&
      !IsWatchpointSignalInUse.exchange(true))
    Watches.forEachOverlap(RangeTy::everything(), [](WatchTy &Watch) {
      if (Watch.hasChangedEdges())
        Watch.lose(GapTy::SignalBlocked);
    });
  const uint64_t Hidden = getBorrowedIn(Mask) & uint64_t{1} << SIGSYS;
  sigdelset(&Mask, SIGSYS);
  return Hidden;
}

void borrow(int Number, HandlerTy Handler) {
  struct sigaction Action;
  sigaction(Number, nullptr, &Action);
  if (Action.sa_sigaction == Handler)
    return;
  BorrowedTy &Entry = *findBorrowed(Number);
  Entry.Programs = Action;
  Entry.Handler = Handler;
  Action.sa_sigaction = Handler;
  Action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER;
  // No handler of the program is to run within ours. A watchpoint that our own
  // code sets off must be handled at once, but one that a step has set off must
  // see the program's registers.
  sigfillset(&Action.sa_mask);
  for (const int Open : {SIGSEGV, SIGBUS, SIGABRT, SIGSYS})
    sigdelset(&Action.sa_mask, Open);
  if (Number != SIGTRAP)
    sigdelset(&Action.sa_mask, watchpoints::Signal);
  sigaction(Number, &Action, nullptr);
}

bool isBorrowed(int Number) {
  struct sigaction Action;
  return !sigaction(Number, nullptr, &Action) &&
         Action.sa_sigaction == findBorrowed(Number)->Handler;
}

void passOn(int Number, siginfo_t *Info, void *Context) {
  struct sigaction &Programs = findBorrowed(Number)->Programs;
  const struct sigaction Action = Programs;
  const bool IsSent = Info->si_code <= 0;
  if (Action.sa_handler == SIG_DFL || Action.sa_handler == SIG_IGN) {
    if (Number == SIGURG || (Action.sa_handler == SIG_IGN && IsSent))
      return;
    signal(Number, SIG_DFL);
    // A fault happens again by itself.
    if (IsSent || Number == SIGTRAP || Number == SIGSYS)
      raise(Number);
    return;
  }
  if (Action.sa_flags & SA_RESETHAND)
    Programs.sa_handler = SIG_DFL;
  sigset_t Mask = static_cast<ucontext_t *>(Context)->uc_sigmask;
  for (int Other = 1; Other < NSIG; ++Other)
    if (!findBorrowed(Other) && sigismember(&Action.sa_mask, Other) == 1)
      sigaddset(&Mask, Other);
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
  if (Action.sa_flags & SA_SIGINFO)
    Action.sa_sigaction(Number, Info, Context);
  else
    Action.sa_handler(Number);
}

int setAction(SetActionTy Set, int Number, const struct sigaction *New,
              struct sigaction *Old) {
  if (Number <= 0 || Number >= NSIG)
    return Set(Number, New, Old);
  struct sigaction Wanted = {}, Before = {};
  if (New)
    Wanted = *New;
  const uint64_t Hidden = hideBorrowed(Wanted.sa_mask);
  BorrowedTy *Entry = findBorrowed(Number);
  const bool IsOursInPlace = Entry && Entry->Handler &&
                             !Set(Number, nullptr, &Before) &&
                             Before.sa_sigaction == Entry->Handler;
  if (IsOursInPlace)
    Before = New ? std::exchange(Entry->Programs, Wanted) : Entry->Programs;
  else if (const int Failure = Set(Number, New ? &Wanted : nullptr, &Before))
    return Failure;
  addHidden(Before.sa_mask, HiddenInHandler[Number]);
  if (New)
    HiddenInHandler[Number] = Hidden;
  if (Old)
    *Old = Before;
  return 0;
}

int setMask(SetMaskTy Set, int How, const sigset_t *New, sigset_t *Old) {
  uint64_t &Hidden = HostThreadTy::get().HiddenMask;
  sigset_t Wanted = {};
  if (New)
    Wanted = *New;
  const uint64_t HiddenBefore = Hidden;
  const uint64_t Named =
      How == SIG_UNBLOCK ? getBorrowedIn(Wanted) : hideBorrowed(Wanted);
  if (const int Failure = Set(How, New ? &Wanted : nullptr, Old))
    return Failure;
  if (Old)
    addHidden(*Old, HiddenBefore);
  if (New)
    Hidden = How == SIG_SETMASK ? Named
             : How == SIG_BLOCK ? Hidden | Named
                                : Hidden & ~Named;
  return 0;
}

/// Pages that are never touched cost no memory.
static constexpr size_t LargeStackSize = size_t{256} << 10;
static thread_local void *LargeStack = nullptr;

/// Our handlers need more room than a program's own may, so a small stack is
/// swapped for a large one.
static void replaceSmallStack() {
  constexpr size_t EnoughRoom = size_t{64} << 10;
  stack_t Stack;
  if (sigaltstack(nullptr, &Stack) ||
      (Stack.ss_flags & (SS_DISABLE | SS_ONSTACK)) ||
      Stack.ss_size >= EnoughRoom)
    return;
  void *Memory = LargeStack
                     ? LargeStack
                     : mmap(nullptr, LargeStackSize, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (Memory == MAP_FAILED)
    return;
  HostThreadTy::get().HiddenStack = Stack;
  Stack.ss_sp = LargeStack = Memory;
  Stack.ss_size = LargeStackSize;
  sigaltstack(&Stack, nullptr);
}

int setStack(SetStackTy Set, const stack_t *New, stack_t *Old) {
  if (const int Failure = Set(New, Old))
    return Failure;
  if (Old && LargeStack && Old->ss_sp == LargeStack) {
    Old->ss_sp = HostThreadTy::get().HiddenStack.ss_sp;
    Old->ss_size = HostThreadTy::get().HiddenStack.ss_size;
  }
  if (New)
    replaceSmallStack();
  return 0;
}

void adoptHandlers() {
  for (int Number = 1; Number < NSIG; ++Number)
    if (struct sigaction Action; !findBorrowed(Number) &&
                                 !sigaction(Number, nullptr, &Action) &&
                                 getBorrowedIn(Action.sa_mask))
      setAction(sigaction, Number, &Action, nullptr);
}

void adoptThread() {
  sigset_t Mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &Mask);
  if (const uint64_t Hidden = hideBorrowed(Mask)) {
    HostThreadTy::get().HiddenMask |= Hidden;
    pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
  }
  replaceSmallStack();
}

void releaseThread() {
  stack_t Stack;
  if (!LargeStack || sigaltstack(nullptr, &Stack))
    return;
  Stack.ss_flags = SS_DISABLE;
  if (Stack.ss_sp != LargeStack || !sigaltstack(&Stack, nullptr))
    munmap(std::exchange(LargeStack, nullptr), LargeStackSize);
}

} // namespace signals

} // namespace llvm::omp::target::force_sync
