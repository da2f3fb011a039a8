//===- Machine.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a thread of AArch64 was doing when it got a signal.
//
//===----------------------------------------------------------------------===//

#include "Arch/Machine.h"
#include "Arch/AArch64/Context.h"
#include "Arch/AArch64/Decoder.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync::arch {

using namespace aarch64;

uintptr_t getInstructionAddress(const ucontext_t &Context) {
  return Context.uc_mcontext.pc;
}

std::array<uintptr_t, 3> getArguments(const ucontext_t &Context) {
  const auto &Registers = Context.uc_mcontext.regs;
  return {Registers[0], Registers[1], Registers[2]};
}

FaultTy getFaultKind(const ucontext_t &Context, uintptr_t Address) {
  if (Address == getInstructionAddress(Context))
    return FaultTy::Fetch;
  // The instruction is asked first, since the syndrome takes an atomic update
  // of a page that cannot be read for a read.
  const OperandTy Operand = decodeNext(Context).Operands[0];
  bool IsWrite = Operand.IsWrite;
  if (!Operand.IsExact || !Operand.Range.contains(Address)) {
    // The first bit is also set for cache maintenance, which sets the second.
    constexpr uint64_t WriteBit = 1 << 6, CacheBit = 1 << 8;
    const std::optional<uint64_t> Syndrome = findSyndrome(Context);
    IsWrite = Syndrome ? (*Syndrome & (WriteBit | CacheBit)) == WriteBit
                       : IsWrite || isReadable(Address);
  }
  return IsWrite ? FaultTy::Write : FaultTy::Read;
}

InstructionTy decodeNext(const ucontext_t &Context) {
  const uintptr_t Address = getInstructionAddress(Context);
  const OperandTy Operand =
      decode(readInstruction(Address), Address, getRegisters(Context));
  return Operand.Range ? InstructionTy{InstructionSize, {Operand, {}}}
                       : InstructionTy();
}

std::optional<OperandTy> findWatchedOperand(const ucontext_t &Context,
                                            RangeTy Watched) {
  const uintptr_t Address = getInstructionAddress(Context) - InstructionSize;
  WordTy Word;
  if (isInStep(Context) || !readSafely(Address, Word))
    return std::nullopt;
  const OperandTy Operand = decode(Word, Address, getRegisters(Context));
  return Operand.IsExact && Operand.Range & Watched ? std::optional(Operand)
                                                    : std::nullopt;
}

std::optional<long> findNextSystemCall(const ucontext_t &Context) {
  if (!readInstruction(getInstructionAddress(Context))
           .matches(0xFFE0001F, 0xD4000001))
    return std::nullopt;
  return static_cast<int>(Context.uc_mcontext.regs[8]);
}

AtomicityTy getAtomicity(const ucontext_t &Context) {
  const WordTy Word = readInstruction(getInstructionAddress(Context));
  // The first are exclusive or ordered, or compare and swap. The second
  // compute.
  return Word.matches(0x3F000000, 0x08000000) ||
                 Word.matches(0x3B200C00, 0x38200000)
             ? AtomicityTy::Atomic
             : AtomicityTy::LoadOrStore;
}

void setRounding(ucontext_t &Context, bool IsUpwards) {
  constexpr uint32_t Upwards = 1 << 22, Downwards = 2 << 22;
  if (uint32_t *Control = findFloatingPointControl(Context))
    *Control =
        (*Control & ~(Downwards | Upwards)) | (IsUpwards ? Upwards : Downwards);
}

} // namespace llvm::omp::target::force_sync::arch
