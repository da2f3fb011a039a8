//===- StepPlan.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// How one instruction of AArch64 can be run alone.
//
//===----------------------------------------------------------------------===//

#include "Arch/AArch64/StepPlan.h"

#include <iterator>

namespace llvm::omp::target::force_sync::aarch64 {

static bool holds(unsigned Condition, uint64_t State) {
  const WordTy Flags{Lo_32(State)};
  const bool Negative = Flags.has(31), Zero = Flags.has(30),
             Carry = Flags.has(29), Overflow = Flags.has(28);
  const bool Tests[] = {Zero,
                        Carry,
                        Negative,
                        Overflow,
                        Carry && !Zero,
                        Negative == Overflow,
                        Negative == Overflow && !Zero};
  // An odd condition is the opposite of the one before, but the last two both
  // mean "always".
  return Condition / 2 == std::size(Tests) ||
         Tests[Condition / 2] != (Condition % 2 == 1);
}

/// These are the branches, and the instructions that talk to the system.
static std::optional<StepPlanTy> planControl(WordTy Word, uintptr_t Address,
                                             const RegistersTy &Registers) {
  const uintptr_t After = Address + InstructionSize;
  auto BranchIf = [&](bool IsTaken, int64_t Distance) {
    return StepPlanTy{NoOperation,
                      IsTaken ? Address + Distance * InstructionSize : After};
  };
  auto Go = [&](uintptr_t Target, bool IsCall) {
    return IsCall ? StepPlanTy{NoOperation, Target, RegistersTy::Link, After}
                  : StepPlanTy{NoOperation, Target};
  };
  const uintptr_t Tested = Registers.getValue(Word.get(4, 0));
  if (Word.matches(0x7C000000, 0x14000000)) // B and BL
    return Go(Address + Word.getSigned(25, 0) * InstructionSize, Word.has(31));
  if (Word.matches(0xFF000000, 0x54000000)) // B.cond and BC.cond
    return BranchIf(holds(Word.get(3, 0), Registers.State),
                    Word.getSigned(23, 5));
  if (Word.matches(0x7E000000, 0x34000000)) // CBZ and CBNZ
    return BranchIf(((Word.has(31) ? Tested : Lo_32(Tested)) != 0) ==
                        Word.has(24),
                    Word.getSigned(23, 5));
  if (Word.matches(0x7E000000, 0x36000000)) { // TBZ and TBNZ
    const unsigned Bit = 32 * Word.get(31, 31) + Word.get(23, 19);
    return BranchIf((Tested >> Bit & 1) == Word.get(24, 24),
                    Word.getSigned(18, 5));
  }
  if (Word.matches(0xFF9FFC1F, 0xD61F0000)) // BR, BLR and RET
    return Go(Registers.getValue(Word.get(9, 5)), Word.has(21));
  if (Word.matches(0xFFFFFBFF, 0xD65F0BFF)) { // RETAA and RETAB
    StepPlanTy Return{NoOperation, Registers.General[RegistersTy::Link]};
    Return.IsSigned = true;
    return Return;
  }
  // PACM makes the next instruction sign with its own address.
  constexpr uint32_t PACM = 0xD50324FF;
  const bool IsSystemCall = Word.matches(0xFFE0001F, 0xD4000001);
  // These are the hints, the barriers and the accesses of system registers.
  const bool IsOfSystem = Word.matches(0xFFC00000, 0xD5000000);
  if (IsSystemCall || (IsOfSystem && Word.Bits != PACM))
    return StepPlanTy{Word.Bits, After};
  return std::nullopt;
}

static bool mustRunInPlace(WordTy Word) {
  // A trap between an exclusive load and its store makes the store fail.
  const bool IsExclusive =
      Word.matches(0x3F800000, 0x08000000) && (!Word.has(21) || Word.has(31));
  // The kernel may restart one part of a copy or a fill at an earlier part.
  const bool IsPartOfACopy = Word.matches(0x3B200C00, 0x19000400);
  const bool LoadsByOwnAddress = Word.matches(0x3B000000, 0x18000000);
  const bool SignsWithOwnAddress = Word.matches(0xFFFFDBFF, 0xDAC183FE) ||
                                   Word.matches(0xFFC0001F, 0xF380001F);
  const bool IsUndefined = Word.get(31, 16) == 0;
  return IsExclusive || IsPartOfACopy || LoadsByOwnAddress ||
         SignsWithOwnAddress || IsUndefined;
}

std::optional<StepPlanTy> planStep(WordTy Word, uintptr_t Address,
                                   const RegistersTy &Registers) {
  if (Word.get(28, 26) == 5)
    return planControl(Word, Address, Registers);
  if (mustRunInPlace(Word))
    return std::nullopt;
  StepPlanTy Plan{Word.Bits, Address + InstructionSize};
  if (Word.matches(0x1F000000, 0x10000000)) { // ADR and ADRP
    // ADRP counts in this unit, whatever the size of a page is.
    const uintptr_t Unit = Word.has(31) ? 1 << 12 : 1;
    Plan.Copy = NoOperation;
    Plan.Value = (Address & -Unit) +
                 (Word.getSigned(23, 5) * 4 + Word.get(30, 29)) * Unit;
    if (Word.get(4, 0) != RegistersTy::StackPointer)
      Plan.Register = Word.get(4, 0);
  }
  return Plan;
}

} // namespace llvm::omp::target::force_sync::aarch64
