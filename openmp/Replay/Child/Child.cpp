//===- Child.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A child's way from its start into the fallback, and its ends.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Child.h"
#include "Replay/Child/Homes.h"
#include "Replay/Child/Isolation.h"
#include "Replay/Child/Scheduler.h"
#include "Replay/Child/Steps.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync::replay {

ChildTy Child;

static FixedListTy<uintptr_t, 64> Breakpoints;

void endChild(EndTy End) {
  Child.Outcome->End = End;
  syscall(SYS_write, Child.Socket, &ChildHasEnded, sizeof(ChildHasEnded));
  for (;;)
    syscall(SYS_exit_group, 0);
}

void *allocateInChild(size_t Size) {
  void *Memory = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Memory == MAP_FAILED)
    endChild(EndTy::OutOfMemory);
  return Memory;
}

static void handleSignal(int Signal, siginfo_t *Info, void *Data) {
  auto &Context = *static_cast<ucontext_t *>(Data);
  const auto Address = reinterpret_cast<uintptr_t>(Info->si_addr);
  if (Signal == SIGPROF)
    endChild(EndTy::OutOfTime);
  if (Signal == SIGSYS)
    endChild(EndTy::SystemCall);
  if (Signal == SIGTRAP && arch::isStepTrap(*Info, Context))
    return steps::handleTrap(Context);
  if (Signal == SIGTRAP &&
      is_contained(Breakpoints, arch::getBreakpointAddress(Context))) {
    homes::saveResults();
    endChild(EndTy::Finished);
  }
  if (Signal == SIGSEGV &&
      (steps::handleFault(Context, Address) || homes::fetch(Address)))
    return;
  if (Signal == SIGSEGV)
    steps::describeCrash(Context, Address);
  endChild(EndTy::Crashed);
}

static bool takeSignals() {
  constexpr size_t StackSize = 256 << 10;
  const stack_t Stack{allocateInChild(StackSize), 0, StackSize};
  struct sigaction Action = {};
  Action.sa_sigaction = handleSignal;
  // The handler itself may touch a page that is closed.
  Action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigset_t Taken;
  sigemptyset(&Taken);
  for (const int Signal :
       {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF}) {
    sigaddset(&Taken, Signal);
    if (sigaction(Signal, &Action, nullptr))
      return false;
  }
  constexpr long Million = 1000000;
  const auto Time = static_cast<long>(Child.Plan->Seconds * Million) + 1;
  const itimerval Timer{{}, {Time / Million, Time % Million}};
  return !sigaltstack(&Stack, nullptr) &&
         !setitimer(ITIMER_PROF, &Timer, nullptr) &&
         !sigprocmask(SIG_UNBLOCK, &Taken, nullptr);
}

static bool unprotect(RangeTy Range, int Protection) {
  const RangeTy Pages = Child.getPages(Range);
  return !mprotect(Pages.getPointer(), Pages.size(),
                   PROT_READ | PROT_WRITE | Protection);
}

static bool changeCode(const FallbackCallTy &Call) {
  uintptr_t LastPage = 0;
  for (const auto [Slot, Function] : Call.Redirections) {
    const RangeTy Word = RangeTy::at(Slot, sizeof(Function));
    if (std::exchange(LastPage, Child.getPage(Slot)) != Child.getPage(Slot) &&
        !unprotect(Word, 0))
      return false;
    std::memcpy(Word.getPointer(), &Function, sizeof(Function));
  }
  for (const uintptr_t End : Call.Ends) {
    const RangeTy Code = RangeTy::at(End, sizeof(arch::BreakpointCode));
    if (Breakpoints.isFull() || !unprotect(Code, PROT_EXEC))
      return false;
    std::memcpy(Code.getPointer(), arch::BreakpointCode, Code.size());
    __builtin___clear_cache(Code.getPointer(), Code.getPointer() + Code.size());
    Breakpoints.add(End);
  }
  return true;
}

/// This runs on a stack of its own, since the launcher's may hold a home.
static arch::CallerTy Launcher;
static void enterFallback() {
  homes::install();
  std::fesetround(Child.Plan->Rounding);
  scheduler::beginKernel();
  arch::returnTo(Launcher, /*Result=*/-1);
}

void runChild(const WorkspaceTy &Space, const FallbackCallTy &Call, int Socket,
              int Parent) {
  static struct IdleTy final : ObserverTy {
  } Idle;
  Child = {&Space,
           &Space.Plan,
           Space.Outcome,
           &Idle,
           static_cast<uintptr_t>(getpagesize()),
           Socket};
  homes::reserve();
  if (!leaveParent(Parent) || !takeSignals() || !changeCode(Call) ||
      !Space.protectAllBut(Space.Plan.Output))
    endChild(EndTy::NotStarted);
  if (Space.Plan.MakeObserver)
    Child.Observer = Space.Plan.MakeObserver();
  scheduler::initialize(Call);
  Launcher = Call.Launcher;

  constexpr size_t StackSize = 128 << 10;
  static ucontext_t Context;
  getcontext(&Context);
  // This has the dynamic linker bind what a step calls, while its tables are
  // open.
  arch::decodeNext(Context);
  Context.uc_stack = {allocateInChild(StackSize), 0, StackSize};
  makecontext(&Context, enterFallback, 0);
  if (forbidSystemCalls())
    setcontext(&Context);
  endChild(EndTy::NotStarted);
}

} // namespace llvm::omp::target::force_sync::replay
