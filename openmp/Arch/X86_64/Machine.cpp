//===- Machine.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The registers and the trap flag of x86-64.
//
//===----------------------------------------------------------------------===//

#include "Arch/Machine.h"
#include "Arch/X86_64/Decoder.h"
#include "Support/Memory.h"

#include "llvm/ADT/STLExtras.h"

#include <pthread.h>

namespace llvm::omp::target::force_sync::arch {

using x86::MaxInstructionSize;

static constexpr greg_t TrapFlag = 0x100, DirectionFlag = 0x400;

static uintptr_t getRegister(const ucontext_t &Context, int Name) {
  return Context.uc_mcontext.gregs[Name];
}

static x86::RegistersTy getRegisters(const ucontext_t &Context) {
  constexpr int Order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                           REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                           REG_R12, REG_R13, REG_R14, REG_R15};
  x86::RegistersTy Registers;
  for (size_t I = 0; I < std::size(Order); ++I)
    Registers.General[I] = getRegister(Context, Order[I]);
  // In glibc, a thread's handle is the base of its fs segment.
  Registers.ThreadBase = pthread_self();
  Registers.GoesBackwards = getRegister(Context, REG_EFL) & DirectionFlag;
  return Registers;
}

static const uint8_t *getCode(const ucontext_t &Context) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const uint8_t *>(getInstructionAddress(Context));
}

uintptr_t getInstructionAddress(const ucontext_t &Context) {
  return getRegister(Context, REG_RIP);
}

std::array<uintptr_t, 3> getArguments(const ucontext_t &Context) {
  return {getRegister(Context, REG_RDI), getRegister(Context, REG_RSI),
          getRegister(Context, REG_RDX)};
}

FaultTy getFaultKind(const ucontext_t &Context, uintptr_t) {
  constexpr uintptr_t WriteBit = 2, FetchBit = 16;
  const uintptr_t Error = getRegister(Context, REG_ERR);
  if (Error & FetchBit)
    return FaultTy::Fetch;
  return Error & WriteBit ? FaultTy::Write : FaultTy::Read;
}

InstructionTy decodeNext(const ucontext_t &Context) {
  return x86::decode(getCode(Context), getInstructionAddress(Context),
                     getRegisters(Context));
}

/// The trap comes after the instruction, whose start is not known. So this
/// tries each start, and takes the longest that ends here and fits the
/// watchpoint.
std::optional<OperandTy> findWatchedOperand(const ucontext_t &Context,
                                            RangeTy Watched) {
  const uintptr_t End = getInstructionAddress(Context);
  uint8_t Code[3 * MaxInstructionSize] = {};
  if (!readSafely({End - MaxInstructionSize, End}, Code))
    return std::nullopt;
  const x86::RegistersTy Registers = getRegisters(Context);
  for (size_t Size = MaxInstructionSize; Size >= 2; --Size) {
    const InstructionTy Guess =
        x86::decode(Code + MaxInstructionSize - Size, End - Size, Registers);
    for (const OperandTy &Operand : Guess.Operands)
      if (Guess.Size == Size && Operand.IsExact && Operand.Range & Watched)
        return Operand;
  }
  return std::nullopt;
}

std::optional<long> findNextSystemCall(const ucontext_t &Context) {
  const uint8_t *Code = getCode(Context);
  if (Code[0] != 0x0F || Code[1] != 0x05)
    return std::nullopt;
  return getRegister(Context, REG_RAX);
}

AtomicityTy getAtomicity(const ucontext_t &Context) {
  constexpr uint8_t Lock = 0xF0, Extension = 0x40, Exchange = 0x86;
  const uint8_t *Code = getCode(Context);
  for (; is_contained({0x2E, 0x3E, 0x64, 0x66, 0xF0, 0xF2, 0xF3}, *Code);
       ++Code)
    if (*Code == Lock)
      return AtomicityTy::Atomic;
  Code += (*Code & 0xF0) == Extension;
  const uint8_t Pair = *Code & ~1;
  if (Pair == Exchange)
    return AtomicityTy::Atomic;
  // These are the arithmetic and the shifts whose result may go to memory.
  const bool Computes =
      (*Code < 0x38 && (*Code & 6) == 0) ||
      is_contained({0x80, 0x82, 0xC0, 0xD0, 0xD2, 0xF6, 0xFE}, Pair);
  return Computes && decodeNext(Context).Operands[0].IsWrite
             ? AtomicityTy::Update
             : AtomicityTy::LoadOrStore;
}

void setRounding(ucontext_t &Context, bool IsUpwards) {
  constexpr uint32_t Downwards = 1 << 13, Upwards = 2 << 13;
  uint32_t &Control = Context.uc_mcontext.fpregs->mxcsr;
  Control =
      (Control & ~(Downwards | Upwards)) | (IsUpwards ? Upwards : Downwards);
}

void initializeSteps() {}
bool canStep() { return true; }

void beginStepping() {
  // This goes past the red zone, which the compiler may be using.
  asm volatile(
      "sub $128, %%rsp; pushfq; orq %0, (%%rsp); popfq; add $128, %%rsp"
      :
      : "i"(TrapFlag)
      : "cc", "memory");
}

bool prepareStep(const ucontext_t &) { return true; }

void enterStep(ucontext_t &Context) {
  Context.uc_mcontext.gregs[REG_EFL] |= TrapFlag;
}

void resumeStepping(ucontext_t &Context) { enterStep(Context); }

bool leaveStep(ucontext_t &Context) {
  const bool WasInStep = isInStep(Context);
  Context.uc_mcontext.gregs[REG_EFL] &= ~TrapFlag;
  return WasInStep;
}

bool isInStep(const ucontext_t &Context) {
  return getRegister(Context, REG_EFL) & TrapFlag;
}

bool isStepTrap(const siginfo_t &Info, const ucontext_t &Context) {
  return isInStep(Context) &&
         (Info.si_code == TRAP_TRACE || Info.si_code == TRAP_BRKPT);
}

} // namespace llvm::omp::target::force_sync::arch
