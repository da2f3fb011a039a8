//===- Instruction.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A guess at what an x86-64 instruction is about to touch.
//
//===----------------------------------------------------------------------===//

#include "Check/Instruction.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

namespace llvm::omp::target::force_sync {

/// Of the opcodes of one byte, and of those after 0F.
static bool hasOperandByte(uint8_t Opcode, bool IsEscaped) {
  auto IsIn = [&](uint8_t Low, uint8_t High) {
    return Opcode >= Low && Opcode <= High;
  };
  if (IsEscaped)
    return IsIn(0x10, 0x17) || IsIn(0x28, 0x2F) ||
           (IsIn(0x40, 0x7F) && Opcode != 0x77) || IsIn(0x90, 0x9F) ||
           IsIn(0xAF, 0xC7) || IsIn(0xD0, 0xFE);
  return (Opcode < 0x40 && (Opcode & 7) < 4) || IsIn(0x80, 0x8B) ||
         IsIn(0xD0, 0xD3) || IsIn(0xD8, 0xDF) ||
         is_contained(
             {0x63, 0x69, 0x6B, 0xC0, 0xC1, 0xC6, 0xC7, 0xF6, 0xF7, 0xFE, 0xFF},
             Opcode);
}

uintptr_t guessOperand(const uint8_t *Code, const uintptr_t (&Registers)[16]) {
  constexpr unsigned StackPointer = 4, Source = 6, Destination = 7;
  bool IsShort = false;
  while (is_contained({0x66, 0xF0, 0xF2, 0xF3, 0x2E, 0x3E}, *Code))
    IsShort |= *Code++ == 0x66;
  // The bits that extend the index and the base, as a REX prefix has them.
  unsigned Extension = (*Code & 0xF0) == 0x40 ? *Code++ : 0;
  intptr_t Scale = 1;
  const uint8_t Opcode = *Code++;
  if (Opcode == 0xA4 || Opcode == 0xA5)
    return Registers[Source];
  if (Opcode == 0xAA || Opcode == 0xAB)
    return Registers[Destination];
  if (Opcode == 0xC5 || Opcode == 0xC4 || Opcode == 0x62) {
    Extension = Opcode == 0xC5 ? 0 : ~Code[0] >> 5;
    Scale = Opcode == 0x62 ? 16 << (Code[2] >> 5 & 3) : 1;
    Code += Opcode == 0xC5 ? 1 : Opcode == 0xC4 ? 2 : 3;
    if (*Code++ == 0x77)
      return 0;
  } else if (Opcode == 0x0F && (*Code == 0x38 || *Code == 0x3A)) {
    Code += 2;
  } else if (Opcode == 0x0F ? !hasOperandByte(*Code++, true)
                            : !hasOperandByte(Opcode, false)) {
    return 0;
  }

  const unsigned Mode = *Code >> 6;
  unsigned Base = *Code++ & 7;
  if (Mode == 3)
    return 0;
  auto ReadWord = [&] {
    return static_cast<int32_t>(support::endian::read32le(Code));
  };
  if (Mode == 0 && Base == 5) {
    // It counts from the end of the instruction, which may be a constant.
    const unsigned ConstantSize =
        is_contained({0x69, 0x81, 0xC7}, Opcode)
            ? (IsShort ? 2 : 4)
            : is_contained({0x6B, 0x80, 0x83, 0xC0, 0xC1, 0xC6}, Opcode);
    return reinterpret_cast<uintptr_t>(Code + 4 + ConstantSize) + ReadWord();
  }
  uintptr_t Address = 0;
  if (Base == StackPointer) {
    if (const unsigned Index = (*Code >> 3 & 7) | (Extension & 2) << 2;
        Index != StackPointer)
      Address = Registers[Index] << (*Code >> 6);
    Base = *Code++ & 7;
    if (Mode == 0 && Base == 5)
      return Address + ReadWord();
  }
  Address += Registers[Base | (Extension & 1) << 3];
  if (Mode == 0)
    return Address;
  return Address +
         (Mode == 1 ? static_cast<int8_t>(*Code) * Scale : ReadWord());
}

} // namespace llvm::omp::target::force_sync
