//===- Flow.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The length of any instruction of x86-64, where it sends control, and what it
// does with a call's result.
//
//===----------------------------------------------------------------------===//

#include "Arch/Flow.h"
#include "Arch/X86_64/Opcodes.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Endian.h"

namespace llvm::omp::target::force_sync::x86 {

namespace {
class FlowDecoderTy {
public:
  FlowDecoderTy(const uint8_t *Code, KnownValuesTy &Known)
      : Start(Code), Next(Code), Known(Known) {}

  FlowTy follow(uintptr_t Address) {
    readOpcode();
    if (hasOperandByte())
      readOperand();
    const unsigned ConstantSize = getConstantSize();
    Constant = ConstantSize == 4
                   ? static_cast<int32_t>(support::endian::read32le(Next))
                   : static_cast<int8_t>(*Next);
    Flow.Size = Next - Start + ConstantSize;
    Flow.Target = Address + Flow.Size + Constant;
    findEffect();
    if (!findTransfer())
      updateValues();
    return Flow;
  }

private:
  using ValueTy = KnownValuesTy::ValueTy;
  /// Only the zero flag is followed.
  static constexpr uint16_t Equal = 1, Unequal = 2;

  bool is(uint8_t Low, uint8_t High) const {
    return Opcode.Map == OpcodeTy::OneByte && Opcode.isIn(Low, High);
  }
  bool is(uint8_t Number) const { return is(Number, Number); }
  bool is0F(uint8_t Low, uint8_t High) const {
    return Opcode.Map == OpcodeTy::After0F && !Opcode.IsVEX &&
           Opcode.isIn(Low, High);
  }
  bool isArithmetic() const { return is(0x00, 0x3F) && Opcode.Number % 8 < 6; }

  void readOpcode() {
    auto IsPrefix = [](uint8_t Byte) {
      return (Byte & 0xE7) == 0x26 || (Byte & 0xFC) == 0x64 || Byte == 0xF0 ||
             (Byte & 0xFE) == 0xF2;
    };
    constexpr long MaxPrefixes = 14;
    for (; Next - Start < MaxPrefixes && IsPrefix(*Next); ++Next)
      Opcode.WordSize = *Next == 0x66 ? 2 : Opcode.WordSize;
    if ((*Next & 0xF0) == 0x40)
      Extension = *Next++;
    if (Extension & 8)
      Opcode.WordSize = 8;
    Opcode.Number = *Next++;
    if (is(0xC4, 0xC5) || is(0x62)) {
      Opcode.IsVEX = true;
      Opcode.Map = Opcode.Number == 0xC5 ? 1 : *Next & 7;
      Next += Opcode.Number == 0xC5 ? 1 : Opcode.Number == 0xC4 ? 2 : 3;
      Opcode.Number = *Next++;
    } else if (is(0x0F)) {
      Opcode.Map = *Next == 0x38   ? OpcodeTy::After0F38
                   : *Next == 0x3A ? OpcodeTy::After0F3A
                                   : OpcodeTy::After0F;
      Next += Opcode.Map != OpcodeTy::After0F;
      Opcode.Number = *Next++;
    }
  }

  bool hasOperandByte() const {
    if (Opcode.Map == OpcodeTy::OneByte)
      return (isArithmetic() && Opcode.Number % 8 < 4) || is(0x63) ||
             is(0x69) || is(0x6B) || is(0x80, 0x8F) || is(0xC0, 0xC1) ||
             is(0xC6, 0xC7) || is(0xD0, 0xD3) || is(0xD8, 0xDF) ||
             is(0xF6, 0xF7) || is(0xFE, 0xFF);
    return !(Opcode.Map == OpcodeTy::After0F && Opcode.Number == 0x77) &&
           !is0F(0x05, 0x0B) && !is0F(0x30, 0x37) && !is0F(0x80, 0x8F) &&
           !is0F(0xA0, 0xA2) && !is0F(0xA8, 0xAA) && !is0F(0xC8, 0xCF);
  }

  void readOperand() {
    constexpr unsigned StackPointer = 4, FramePointer = 5;
    const unsigned Mode = *Next >> 6;
    Variant = *Next >> 3 & 7;
    Register = Variant | (Extension & 4) << 1;
    unsigned Base = *Next++ & 7;
    Other = Base | (Extension & 1) << 3;
    IsInMemory = Mode != 3;
    if (!IsInMemory)
      return;
    bool HasIndex = false;
    if (Base == StackPointer) {
      HasIndex = (*Next >> 3 & 7) != StackPointer || Extension & 2;
      Base = *Next++ & 7;
    }
    const bool HasNoBase = Mode == 0 && Base == FramePointer;
    IsOnStack = !HasIndex && !HasNoBase && !(Extension & 1) &&
                (Base == StackPointer || Base == FramePointer);
    const unsigned Size = Mode == 1 ? 1 : Mode == 2 || HasNoBase ? 4 : 0;
    Place = Base;
    for (const uint8_t Byte : ArrayRef(Next, Size))
      Place = Place << 8 | Byte;
    Next += Size;
  }

  unsigned getConstantSize() const {
    const unsigned Word = Opcode.WordSize == 2 ? 2 : 4;
    if (Opcode.Map == OpcodeTy::After0F)
      return is0F(0x80, 0x8F)
                 ? 4
                 : Opcode.isIn(0x70, 0x73) || Opcode.isIn(0xC4, 0xC6) ||
                       Opcode.Number == 0xC2 || is0F(0xA4, 0xA4) ||
                       is0F(0xAC, 0xAC) || is0F(0xBA, 0xBA);
    if (Opcode.Map != OpcodeTy::OneByte)
      return Opcode.Map == OpcodeTy::After0F3A;
    if ((isArithmetic() && Opcode.Number % 8 >= 4) || is(0xA8, 0xA9) ||
        is(0xC6, 0xC7) || (is(0xF6, 0xF7) && Variant < 2))
      return Opcode.Number & 1 ? Word : 1;
    if (is(0x68, 0x69) || is(0x81))
      return Word;
    if (is(0xB8, 0xBF))
      return Opcode.WordSize;
    if (is(0x6A, 0x6B) || is(0x70, 0x80) || is(0x83) || is(0xB0, 0xB7) ||
        is(0xC0, 0xC1) || is(0xCD) || is(0xE0, 0xE7) || is(0xEB))
      return 1;
    return is(0xE8, 0xE9)         ? 4
           : is(0xA0, 0xA3)       ? 8
           : is(0xC2) || is(0xCA) ? 2
           : is(0xC8)             ? 3
                                  : 0;
  }

  void findEffect() {
    if (is(0xA0, 0xA7) || is(0xAA, 0xAF) || is0F(0x05, 0x05))
      Flow.Effect = EffectTy::Any;
    // One takes an address, and the others do nothing.
    if (!IsInMemory || is(0x8D) || is0F(0x18, 0x1F))
      return;
    const bool IsLoad = is(0x8A, 0x8B) || is(0x63) || is(0x38, 0x3B) ||
                        (is(0x80, 0x83) && Variant == 7) || is0F(0xB6, 0xB7) ||
                        (Opcode.Map == OpcodeTy::After0F &&
                         (Opcode.Number == 0x10 || Opcode.Number == 0x28 ||
                          Opcode.Number == 0x6F));
    Flow.Effect = IsOnStack && IsLoad ? EffectTy::ReadsStack : EffectTy::Any;
  }

  std::optional<bool> evaluateCondition() const {
    constexpr unsigned IfEqual = 4;
    if (Known.Flags == KnownValuesTy::AnyFlags ||
        (Opcode.Number & 0xE) != IfEqual)
      return std::nullopt;
    return (Known.Flags == Equal) != (Opcode.Number & 1);
  }

  bool findTransfer() {
    if (is(0x70, 0x7F) || is0F(0x80, 0x8F)) {
      Flow.Kind = FlowTy::Branch;
      Flow.IsTaken = evaluateCondition();
    } else if (is(0xE0, 0xE3)) {
      Flow.Kind = FlowTy::Branch;
    } else if (is(0xE9) || is(0xEB)) {
      Flow.Kind = FlowTy::Jump;
    } else if (is(0xE8) || (is(0xFF) && Variant == 2)) {
      Flow.Kind = FlowTy::Call;
    } else if (is(0xFF) && Variant == 4) {
      Flow.Kind = FlowTy::ComputedJump;
    } else if (is(0xC2, 0xC3)) {
      Flow.Kind = FlowTy::Return;
    } else if (is(0xCC) || is(0xF4) || is0F(0x0B, 0x0B) || is0F(0xB9, 0xB9)) {
      Flow.Kind = FlowTy::Trap;
    }
    return Flow.Kind != FlowTy::Plain;
  }

  ValueTy getOther() const {
    if (!IsInMemory)
      return Known.Registers[Other];
    return IsOnStack && Place == Known.SpillPlace ? Known.Spilled
                                                  : KnownValuesTy::Unknown;
  }
  void setOther(ValueTy Value) {
    if (!IsInMemory) {
      Known.Registers[Other] = Value;
    } else if (IsOnStack && (Value || Place == Known.SpillPlace)) {
      Known.Spilled = Value;
      Known.SpillPlace = Place;
    }
  }
  void setFlags(ValueTy Value) {
    Known.Flags = !Value                         ? KnownValuesTy::AnyFlags
                  : Value == KnownValuesTy::Zero ? Equal
                                                 : Unequal;
  }

  void updateByArithmetic() {
    enum : uint8_t { Or = 1, And = 4, Xor = 6, Compare = 7 };
    const bool HasConstant = !isArithmetic() || Opcode.Number % 8 >= 4;
    const unsigned Operation = isArithmetic() ? Opcode.Number / 8 : Variant;
    ValueTy Result = KnownValuesTy::Unknown;
    if (!HasConstant && Operation == Or)
      Result = KnownValuesTy::either(getOther(), Known.Registers[Register]);
    else if (!HasConstant && Operation == And)
      Result = KnownValuesTy::both(getOther(), Known.Registers[Register]);
    else if (HasConstant && Constant == (Operation == And) &&
             (Operation == And || Operation == Compare))
      Result = getOther();
    else if (HasConstant && Constant == 1 && Operation == Xor)
      Result = KnownValuesTy::negate(getOther());
    // This sets the carry flag, which then enters a sum.
    Flow.Selects =
        HasConstant && Constant == 1 && Operation == Compare && getOther();
    setFlags(Flow.Selects ? KnownValuesTy::negate(getOther()) : Result);
    if (Operation != Compare && !HasConstant && Opcode.Number & 2)
      Known.Registers[Register] = Result;
    else if (Operation != Compare)
      setOther(Result);
  }

  void updateValues() {
    if (isArithmetic() || is(0x80, 0x83)) {
      updateByArithmetic();
    } else if (is(0x84, 0x85)) {
      setFlags(KnownValuesTy::both(getOther(), Known.Registers[Register]));
    } else if (is(0xA8, 0xA9) || (is(0xF6, 0xF7) && Variant == 0)) {
      setFlags(Constant & 1 ? getOther() : KnownValuesTy::Unknown);
    } else if (is(0x88, 0x89)) {
      setOther(Known.Registers[Register]);
    } else if (is(0x8A, 0x8B) || is0F(0xB6, 0xB6)) {
      Known.Registers[Register] = getOther();
    } else if (is0F(0x90, 0x9F)) {
      Flow.Selects = evaluateCondition().has_value();
      setOther(KnownValuesTy::fromTruth(evaluateCondition()));
    } else if (is0F(0x40, 0x4F) || is(0x8D) || is(0x63) || is0F(0xB7, 0xB7) ||
               is0F(0xBE, 0xBF) || is0F(0x2C, 0x2D)) {
      Flow.Selects = is0F(0x40, 0x4F) && evaluateCondition();
      Known.Registers[Register] = KnownValuesTy::Unknown;
    } else if (is(0xB0, 0xBF) || is(0x58, 0x5F)) {
      Known.Registers[(Opcode.Number & 7) | (Extension & 1) << 3] =
          KnownValuesTy::Unknown;
    } else if (is(0xC6, 0xC7)) {
      setOther(KnownValuesTy::Unknown);
    } else if (is(0x69) || is(0x6B) || is0F(0xAF, 0xAF)) {
      setFlags(Known.Registers[Register] = KnownValuesTy::Unknown);
    } else if (is(0xC0, 0xC1) || is(0xD0, 0xD3) || is(0xF6, 0xF7) ||
               is(0xFE, 0xFF)) {
      setOther(KnownValuesTy::Unknown);
      setFlags(KnownValuesTy::Unknown);
    } else if (Opcode.Map == OpcodeTy::After0F && Opcode.isIn(0x2E, 0x2F)) {
      setFlags(KnownValuesTy::Unknown);
    }
  }

  const uint8_t *const Start, *Next;
  KnownValuesTy &Known;
  OpcodeTy Opcode;
  FlowTy Flow;
  /// This is the REX prefix.
  unsigned Extension = 0;
  /// With no operand byte, the other operand is the first register.
  unsigned Variant = 0, Register = 0, Other = 0;
  bool IsInMemory = false, IsOnStack = false;
  uint64_t Place = 0;
  int64_t Constant = 0;
};
} // namespace

FlowTy followInstruction(const uint8_t *Code, uintptr_t Address,
                         KnownValuesTy &Known) {
  return FlowDecoderTy(Code, Known).follow(Address);
}

} // namespace llvm::omp::target::force_sync::x86
