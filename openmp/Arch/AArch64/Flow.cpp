//===- Flow.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where an instruction of AArch64 sends control, and what it does with a call's
// result.
//
//===----------------------------------------------------------------------===//

#include "Arch/Flow.h"
#include "Arch/AArch64/Registers.h"

#include "llvm/Support/Endian.h"

namespace llvm::omp::target::force_sync::aarch64 {

/// Returns the states of the flags, as NZCV, in which \p Condition holds.
static uint16_t findStatesOf(unsigned Condition) {
  constexpr uint16_t N = 0xFF00, Z = 0xF0F0, C = 0xCCCC, V = 0xAAAA;
  constexpr uint16_t NotLess = 0xFFFF ^ N ^ V;
  constexpr uint16_t States[] = {Z,     C, N, V, C & ~Z, NotLess, NotLess & ~Z,
                                 0xFFFF};
  return States[Condition / 2] ^
         (Condition % 2 && Condition != 15 ? 0xFFFF : 0);
}

static std::optional<bool> evaluateCondition(unsigned Condition,
                                             uint16_t Flags) {
  const uint16_t Holding = Flags & findStatesOf(Condition);
  if (Flags == KnownValuesTy::AnyFlags || (Holding && Holding != Flags))
    return std::nullopt;
  return Holding != 0;
}

/// Returns the states of the flags after \p Value has been compared with zero.
static uint16_t compareWithZero(KnownValuesTy::ValueTy Value) {
  return Value ? findStatesOf(Value == KnownValuesTy::NotZero)
               : KnownValuesTy::AnyFlags;
}

static FlowTy followBranch(WordTy Word, uintptr_t Address,
                           const KnownValuesTy &Known) {
  FlowTy Flow;
  if (Word.matches(0x7C000000, 0x14000000)) { // B, BL
    Flow.Kind = Word.has(31) ? FlowTy::Call : FlowTy::Jump;
    Flow.Target = Address + 4 * Word.getSigned(25, 0);
  } else if (Word.matches(0xFF000000, 0x54000000)) { // B.cond
    Flow.Kind = FlowTy::Branch;
    Flow.Target = Address + 4 * Word.getSigned(23, 5);
    Flow.IsTaken = evaluateCondition(Word.get(3, 0), Known.Flags);
  } else if (Word.matches(0x7C000000, 0x34000000)) { // CBZ, CBNZ, TBZ, TBNZ
    const bool TestsBit = Word.has(25);
    Flow.Kind = FlowTy::Branch;
    Flow.Target = Address + 4 * Word.getSigned(TestsBit ? 18 : 23, 5);
    if (const auto Value = Known.Registers[Word.get(4, 0)];
        Value && !(TestsBit && Word.get(23, 19)))
      Flow.IsTaken = (Value == KnownValuesTy::NotZero) == Word.has(24);
  } else if (Word.matches(0xFE000000, 0xD6000000)) { // BR, BLR, RET
    Flow.Kind = Word.has(22)   ? FlowTy::Return
                : Word.has(21) ? FlowTy::Call
                               : FlowTy::ComputedJump;
  } else if (Word.matches(0xFF000000, 0xD4000000)) { // SVC, BRK
    Flow.Kind = Word.get(23, 21) ? FlowTy::Trap : FlowTy::Call;
  }
  return Flow;
}

static FlowTy followAccess(WordTy Word, KnownValuesTy &Known) {
  constexpr unsigned FramePointer = 29, FirstSaved = 19;
  const unsigned Base = Word.get(9, 5), Register = Word.get(4, 0);
  const bool IsOnStack =
      Base == RegistersTy::StackPointer || Base == FramePointer;
  const bool IsLoad = Word.has(22), IsVector = Word.has(26),
             IsPair = Word.get(29, 27) == 5;
  const bool Restores =
      IsPair ? Register >= FirstSaved || (IsVector && Register >= 8)
             : Register == RegistersTy::Link;
  FlowTy Flow;
  Flow.Effect = !IsOnStack || !IsLoad ? EffectTy::Any
                : Restores            ? EffectTy::None
                                      : EffectTy::ReadsStack;
  if (IsVector)
    return Flow;
  const uint64_t Place = Word.Bits & ~(uint32_t{1} << 22 | 31);
  if (IsLoad) {
    Known.Registers[Register] =
        Place == Known.SpillPlace ? Known.Spilled : KnownValuesTy::Unknown;
    if (IsPair)
      Known.Registers[Word.get(14, 10)] = KnownValuesTy::Unknown;
  } else if (IsOnStack &&
             (Known.Registers[Register] || Place == Known.SpillPlace)) {
    Known.Spilled = Known.Registers[Register];
    Known.SpillPlace = Place;
  }
  return Flow;
}

static FlowTy followArithmetic(WordTy Word, KnownValuesTy &Known) {
  constexpr unsigned ZeroRegister = 31;
  const auto First = Known.Registers[Word.get(9, 5)],
             Second = Known.Registers[Word.get(20, 16)];
  FlowTy Flow;
  auto Result = KnownValuesTy::Unknown;
  if (Word.matches(0x3FE00410, 0x3A400000)) { // CCMP, CCMN
    const std::optional<bool> Compares =
        evaluateCondition(Word.get(15, 12), Known.Flags);
    const bool IsWithZero = Word.has(11) && !Word.get(20, 16);
    Known.Flags = (Compares == true ? 0 : 1 << Word.get(3, 0)) |
                  (Compares == false ? 0
                   : IsWithZero      ? compareWithZero(First)
                                     : KnownValuesTy::AnyFlags);
    return Flow;
  }
  if (Word.matches(0x1FE00000, 0x1A800000)) { // CSEL and its kin
    const std::optional<bool> Holds =
        evaluateCondition(Word.get(15, 12), Known.Flags);
    Flow.Selects = Holds.has_value();
    if (Word.matches(0x7FFF0FE0, 0x1A9F07E0)) // CSET
      Result = KnownValuesTy::negate(KnownValuesTy::fromTruth(Holds));
  } else if (Word.matches(0x3F20FC00, 0x2A000000) &&
             !Word.has(30)) { // ORR, MOV
    Result = Word.get(9, 5) == ZeroRegister
                 ? Second
                 : KnownValuesTy::either(First, Second);
  } else if (Word.matches(0x1F20FC00, 0x0A000000) &&
             Word.has(30) == Word.has(29)) { // AND, TST
    Result = KnownValuesTy::both(First, Second);
  } else if (Word.matches(0x9FFFFC00, 0x12000000) &&
             Word.get(30, 29) != 1) { // AND, EOR or TST with 1
    Result = Word.get(30, 29) == 2 ? KnownValuesTy::negate(First) : First;
  } else if (Word.matches(0x1FFFFC00, 0x11000000)) { // ADD, SUB or CMP with 0
    Result = First;
  }
  const bool IsSum = Word.get(28, 24) == 0x11 || Word.get(28, 24) == 0x0B ||
                     Word.get(28, 21) == 0xD0;
  const bool IsLogic = Word.get(28, 23) == 0x24 || Word.get(28, 24) == 0x0A;
  if ((IsSum && Word.has(29)) || (IsLogic && Word.get(30, 29) == 3))
    Known.Flags = compareWithZero(Result);
  if (Word.get(4, 0) != ZeroRegister)
    Known.Registers[Word.get(4, 0)] = Result;
  return Flow;
}

FlowTy followInstruction(const uint8_t *Code, uintptr_t Address,
                         KnownValuesTy &Known) {
  const WordTy Word{support::endian::read32le(Code)};
  FlowTy Flow;
  if (!Word.get(31, 16)) {
    Flow.Kind = FlowTy::Trap;
  } else if (Word.get(28, 26) == 5) {
    Flow = followBranch(Word, Address, Known);
  } else if (Word.has(27) && !Word.has(25)) {
    Flow = followAccess(Word, Known);
  } else if (Word.get(28, 26) == 4 || Word.get(27, 25) == 5) {
    Flow = followArithmetic(Word, Known);
  } else if (Word.get(28, 25) == 2 && Word.has(31)) { // SVE's loads and stores
    Flow.Effect = EffectTy::Any;
  } else if (Word.matches(0xFF200C00, 0x1E200C00)) { // FCSEL
    Flow.Selects = evaluateCondition(Word.get(15, 12), Known.Flags).has_value();
  } else if (Word.matches(0xFF200C00, 0x1E200400)) { // FCCMP
    Known.Flags = evaluateCondition(Word.get(15, 12), Known.Flags) == false
                      ? 1 << Word.get(3, 0)
                      : KnownValuesTy::AnyFlags;
  } else if (Word.matches(0xFF20FC00, 0x1E202000)) { // FCMP
    Known.Flags = KnownValuesTy::AnyFlags;
  }
  Flow.Size = InstructionSize;
  return Flow;
}

} // namespace llvm::omp::target::force_sync::aarch64
