//===- Steps.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A process cannot have AArch64 trap after each instruction. So a step runs a
// copy of the instruction, which a breakpoint follows. The program's own code
// is never changed, and its other threads go on as they were.
//
//===----------------------------------------------------------------------===//

#include "Arch/AArch64/Context.h"
#include "Arch/AArch64/StepPlan.h"
#include "Arch/Machine.h"
#include "Support/Memory.h"

#include <atomic>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync::arch {

using namespace aarch64;

namespace {
/// A copy is written once and says itself where the program goes on. So all
/// threads share it, and a signal handler can come between it and its trap.
struct CopyTy {
  uint32_t Instruction, Trap;
  /// It is zero while the copy is free, and odd while it is being written.
  std::atomic<uintptr_t> Next;
};
} // namespace

static constexpr uint32_t Breakpoint = 0xD4200000;

/// This is more than the instructions that a check follows in all.
static constexpr size_t NumCopies = 1 << 18;

/// These are two views of the same memory, so that no page can be both written
/// and run.
static CopyTy *WritableCopies;
static std::atomic<CopyTy *> RunnableCopies{nullptr};

/// A guarded control stack would notice the calls that we make on the thread's
/// behalf. CHKFEAT clears the bit if there is one, and is a hint where unknown.
static bool hasGuardedControlStack() {
  uint64_t IsOff = 1;
  asm volatile("mov x16, %0; hint #40; mov %0, x16" : "+r"(IsOff) : : "x16");
  return !IsOff;
}

static void writeCopy(CopyTy &Writable, CopyTy &Runnable,
                      const StepPlanTy &Plan) {
  Writable.Instruction = Plan.Copy;
  Writable.Trap = Breakpoint;
  __builtin___clear_cache(reinterpret_cast<char *>(&Runnable),
                          reinterpret_cast<char *>(&Runnable + 1));
  Writable.Next = Plan.Next;
}

void initializeSteps() {
  static std::atomic<bool> HasTried{false};
  if (HasTried.exchange(true) || hasGuardedControlStack())
    return;
  constexpr size_t Size = NumCopies * sizeof(CopyTy);
  // Making a file past the limit would kill the process.
  if (rlimit Limit; getrlimit(RLIMIT_FSIZE, &Limit) || Limit.rlim_cur < Size)
    return;
  const int File = memfd_create("omp-sync-steps", MFD_CLOEXEC);
  if (File < 0)
    return;
  auto Map = [&](int Protection) {
    void *View = mmap(nullptr, Size, Protection, MAP_SHARED, File, 0);
    return static_cast<CopyTy *>(View == MAP_FAILED ? nullptr : View);
  };
  if (!ftruncate(File, Size))
    WritableCopies = Map(PROT_READ | PROT_WRITE);
  CopyTy *Runnable = WritableCopies ? Map(PROT_READ | PROT_EXEC) : nullptr;
  close(File);
  if (!Runnable)
    return;
  void (*const DoNothing)() = [] {};
  writeCopy(*WritableCopies, *Runnable,
            {NoOperation, reinterpret_cast<uintptr_t>(DoNothing)});
  RunnableCopies = Runnable;
}

bool canStep() { return RunnableCopies != nullptr; }

/// Returns the address of the copy for \p Plan, or zero if there is no room.
static uintptr_t findOrMakeCopy(const StepPlanTy &Plan) {
  constexpr size_t MaxTries = 64;
  const size_t First = scramble(Plan.Next) >> 32;
  for (size_t Try = 0; Try < MaxTries; ++Try) {
    const size_t Index = (First + Try) % NumCopies;
    CopyTy &Copy = WritableCopies[Index];
    uintptr_t Next = 0;
    if (Copy.Next.compare_exchange_strong(Next, Plan.Next | 1))
      writeCopy(Copy, RunnableCopies[Index], Plan);
    else if (Next != Plan.Next || Copy.Instruction != Plan.Copy)
      continue;
    return reinterpret_cast<uintptr_t>(RunnableCopies + Index);
  }
  return 0;
}

static std::optional<StepPlanTy> planStepAt(const ucontext_t &Context) {
  const uintptr_t Address = getInstructionAddress(Context);
  std::optional<StepPlanTy> Plan =
      planStep(readInstruction(Address), Address, getRegisters(Context));
  if (Plan && Plan->IsSigned)
    Plan->Next = removeSignature(Plan->Next);
  // A thread that calls beginStepping in a step needs no further trap.
  if (Plan && Plan->Next == reinterpret_cast<uintptr_t>(RunnableCopies.load()))
    Plan->Next = WritableCopies->Next;
  return Plan;
}

bool prepareStep(const ucontext_t &Context) {
  const std::optional<StepPlanTy> Plan =
      canStep() ? planStepAt(Context) : std::nullopt;
  if (!Plan)
    return false;
  // A branch to nowhere is to fault as it would without us, not in our handler.
  const bool IsNear =
      Plan->Next == getInstructionAddress(Context) + InstructionSize;
  return Plan->Next % InstructionSize == 0 &&
         (IsNear || isReadable(Plan->Next)) && findOrMakeCopy(*Plan);
}

void enterStep(ucontext_t &Context) {
  const std::optional<StepPlanTy> Plan = planStepAt(Context);
  const uintptr_t Copy = Plan ? findOrMakeCopy(*Plan) : 0;
  if (!Copy)
    return;
  if (Plan->Register)
    Context.uc_mcontext.regs[*Plan->Register] = Plan->Value;
  // What has been carried out here goes straight to the trap.
  Context.uc_mcontext.pc =
      Copy + (Plan->Copy == NoOperation ? InstructionSize : 0);
}

void resumeStepping(ucontext_t &Context) {
  const uintptr_t Address = getInstructionAddress(Context);
  if (Address % InstructionSize || !isReadable(Address))
    return;
  if (prepareStep(Context))
    enterStep(Context);
  else if (const uintptr_t Copy = findOrMakeCopy({NoOperation, Address}))
    Context.uc_mcontext.pc = Copy + InstructionSize;
}

/// Returns the copy that \p Context is at, or null.
static const CopyTy *findCopyAt(const ucontext_t &Context) {
  const size_t Index = (getInstructionAddress(Context) -
                        reinterpret_cast<uintptr_t>(RunnableCopies.load())) /
                       sizeof(CopyTy);
  return canStep() && Index < NumCopies ? &WritableCopies[Index] : nullptr;
}

bool isInStep(const ucontext_t &Context) {
  return findCopyAt(Context) != nullptr;
}

bool leaveStep(ucontext_t &Context) {
  const CopyTy *Copy = findCopyAt(Context);
  if (!Copy)
    return false;
  const bool HasRun = getInstructionAddress(Context) % sizeof(CopyTy) != 0;
  Context.uc_mcontext.pc = Copy->Next - (HasRun ? 0 : InstructionSize);
  return true;
}

/// The first copy is a trap in place of a function that does nothing.
void beginStepping() { reinterpret_cast<void (*)()>(RunnableCopies.load())(); }

bool isStepTrap(const siginfo_t &Info, const ucontext_t &Context) {
  return Info.si_code == TRAP_BRKPT && isInStep(Context);
}

} // namespace llvm::omp::target::force_sync::arch
