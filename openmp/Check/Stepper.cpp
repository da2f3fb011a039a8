//===- Stepper.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Follows a thread an instruction at a time, by the trap flag of x86-64.
//
//===----------------------------------------------------------------------===//

#include "Check/Stepper.h"
#include "Check/BorrowedSignal.h"
#include "Check/Instruction.h"
#include "Check/Watchpoints.h"
#include "Support/ScopeExit.h"

#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <cerrno>
#include <sys/syscall.h>
#include <ucontext.h>

namespace llvm::omp::target::force_sync {

namespace stepper {

static thread_local unsigned StepsLeft = 0;
static thread_local volatile bool IsStepping = false;
/// A pointer, since exit handlers offload after a thread's locals are gone.
static thread_local std::vector<TargetTy> *OwnTargets = nullptr;
/// Of the whole process, which bounds the cost at some seconds.
static std::atomic<int> TotalLeft{1000000};

bool hasSteps() { return StepsLeft > 0 && TotalLeft > 0; }

void setTargets(ArrayRef<TargetTy> Targets) {
  static thread_local const auto Free =
      atScopeExit([] { delete std::exchange(OwnTargets, nullptr); });
  if (!OwnTargets)
    OwnTargets = new std::vector<TargetTy>;
  OwnTargets->assign(Targets.begin(), Targets.end());
  if (Targets.empty())
    StepsLeft = 0;
}

void pause() { IsStepping = false; }

#ifdef __x86_64__
static constexpr greg_t TrapFlag = 0x100;
static thread_local bool IsFlagged = false;
static std::atomic<int> NumFlagged{0};

void grant(unsigned NumSteps) { StepsLeft = std::max(StepsLeft, NumSteps); }

/// Any other might block our signal, or hand the flag to a new thread.
static bool isHarmless(greg_t Call) {
  return is_contained({SYS_read, SYS_write, SYS_fstat, SYS_newfstatat, SYS_mmap,
                       SYS_brk, SYS_ioctl, SYS_futex, SYS_nanosleep,
                       SYS_clock_nanosleep, SYS_clock_gettime, SYS_sched_yield,
                       SYS_getrandom},
                      Call);
}

static void watchOperand(const uint8_t *Code, const greg_t *Machine) {
  constexpr int Order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                           REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                           REG_R12, REG_R13, REG_R14, REG_R15};
  uintptr_t Registers[16];
  for (size_t I = 0; I < 16; ++I)
    Registers[I] = Machine[Order[I]];
  const uintptr_t Address = guessOperand(Code, Registers);
  constexpr size_t WidestAccess = 64;
  for (const TargetTy &Target : *OwnTargets) {
    if (!Target.Range.contains(Address))
      continue;
    const RangeTy Changed =
        Target.Changes
            ? Target.Changes->findSpan({Address, Address + WidestAccess})
            : RangeTy();
    const bool CatchesReads =
        Changed && Changed.Begin < Address + sizeof(double);
    return watchpoints::borrowLast(
        {CatchesReads ? Changed.Begin : Address, CatchesReads});
  }
}

static void handleStep(int, siginfo_t *Info, void *Context);
static BorrowedSignalTy StepSignal(SIGTRAP, handleStep);

static void handleStep(int, siginfo_t *Info, void *Context) {
  greg_t *Machine = static_cast<ucontext_t *>(Context)->uc_mcontext.gregs;
  if (!(Machine[REG_EFL] & TrapFlag) ||
      (Info->si_code != TRAP_TRACE && Info->si_code != TRAP_BRKPT))
    return StepSignal.passOn(Info, Context);
  const int SavedErrno = errno;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto *Code = reinterpret_cast<const uint8_t *>(Machine[REG_RIP]);
  const bool IsSystemCall = Code[0] == 0x0F && Code[1] == 0x05;
  if (IsSystemCall && !isHarmless(Machine[REG_RAX]) && IsStepping)
    StepsLeft = 0;
  if (IsStepping && hasSteps() && OwnTargets) {
    --StepsLeft;
    TotalLeft.fetch_sub(1, std::memory_order_relaxed);
    watchOperand(Code, Machine);
  } else {
    Machine[REG_EFL] &= ~TrapFlag;
    NumFlagged -= std::exchange(IsFlagged, false);
  }
  errno = SavedErrno;
}

void resume() {
  sigset_t Mask;
  if (!hasSteps() || pthread_sigmask(SIG_BLOCK, nullptr, &Mask) ||
      sigismember(&Mask, SIGTRAP))
    return;
  StepSignal.take();
  IsStepping = true;
  NumFlagged += !std::exchange(IsFlagged, true);
  // Past the red zone, which the compiler may be using.
  asm volatile(
      "sub $128, %%rsp; pushfq; orq %0, (%%rsp); popfq; add $128, %%rsp"
      :
      : "i"(TrapFlag)
      : "cc", "memory");
}

void standBack() {
  // Another thread may be asleep with the flag set, and must find our handler.
  if (NumFlagged == 0)
    StepSignal.giveBack();
}
#else
void grant(unsigned) {}
void resume() {}
void standBack() {}
#endif

} // namespace stepper

} // namespace llvm::omp::target::force_sync
