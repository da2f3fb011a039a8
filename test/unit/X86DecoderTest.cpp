//===- X86DecoderTest.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compares our decoder of x86-64 with LLVM's disassembler, on random bytes.
//
//===----------------------------------------------------------------------===//

#include "Arch/Flow.h"
#include "Arch/X86_64/Decoder.h"

#include "llvm-c/Disassembler.h"
#include "llvm-c/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <gtest/gtest.h>
#include <random>

using namespace llvm;
using namespace llvm::omp::target::force_sync;

static std::vector<uint8_t> makeInstruction(std::mt19937 &Random) {
  auto Byte = [&] { return static_cast<uint8_t>(Random()); };
  const auto Map = static_cast<uint8_t>(1 + Random() % 3);
  std::vector<uint8_t> Code;
  // The unused register of a vector prefix must be all ones, so half are.
  const auto Middle = static_cast<uint8_t>(Byte() | (Random() % 2 ? 0x78 : 0));
  switch (Random() % 6) {
  case 0:
    Code = {0xC5, Middle};
    break;
  case 1:
    Code = {0xC4, static_cast<uint8_t>((Byte() & 0xE0) | Map), Middle};
    break;
  case 2:
    Code = {0x62, static_cast<uint8_t>((Byte() & 0xF0) | Map),
            static_cast<uint8_t>(Middle | 4),
            static_cast<uint8_t>((Random() % 3) << 5 | (Byte() & 0x10) | 8)};
    break;
  default:
    const bool IsEscaped = Random() % 3;
    if (const unsigned Prefix = Random() % (IsEscaped ? 4 : 2))
      Code.push_back(Prefix == 1 ? 0x66 : 0xF0 + Prefix);
    if (Random() % 2)
      Code.push_back(0x40 | (Byte() & 15));
    if (IsEscaped)
      Code.push_back(0x0F);
    if (IsEscaped && Map > 1)
      Code.push_back(Map == 2 ? 0x38 : 0x3A);
  }
  while (Code.size() < 32)
    Code.push_back(Byte());
  return Code;
}

/// Evaluates the likes of "rax + 4*rbx - 16".
static uintptr_t evaluate(StringRef Sum, const x86::RegistersTy &Registers,
                          uintptr_t End) {
  constexpr StringLiteral Names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp",
                                     "rsi", "rdi", "r8",  "r9",  "r10", "r11",
                                     "r12", "r13", "r14", "r15"};
  uintptr_t Total = 0, Sign = 1;
  for (StringRef Term : split(Sum, ' ')) {
    uintptr_t Scale = 1;
    int64_t Number = 0;
    if (Term.contains('*') && !Term.consumeInteger(10, Scale))
      Term.consume_front("*");
    if (Term == "+" || Term == "-")
      Sign = Term == "+" ? 1 : -1;
    else if (const auto *Name = find(Names, Term); Name != std::end(Names))
      Total += Scale * Registers.General[Name - Names];
    else if (!Term.getAsInteger(10, Number))
      Total += Sign * Number;
    else if (Term == "rip")
      Total += End;
  }
  return Total;
}

static unsigned getSizeOfOperand(StringRef BeforePtr) {
  return StringSwitch<unsigned>(
             BeforePtr.substr(BeforePtr.find_last_of(" \t") + 1))
      .Case("byte", 1)
      .Case("word", 2)
      .Case("dword", 4)
      .Case("qword", 8)
      .Case("tbyte", 10)
      .Case("xmmword", 16)
      .Case("ymmword", 32)
      .Case("zmmword", 64)
      .Default(0);
}

/// In Intel's syntax, an instruction writes its first operand, but for these.
static bool onlyReads(StringRef Name) {
  return is_contained({"cmp", "test", "push", "call", "jmp", "mul", "imul",
                       "div", "idiv"},
                      Name) ||
         (Name.starts_with("f") && !Name.starts_with("fst") &&
          !Name.starts_with("fist"));
}

static LLVMDisasmContextRef makeX86Disassembler() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
  return LLVMCreateDisasm("x86_64-linux-gnu", nullptr, 0, nullptr, nullptr);
}

TEST(X86Decoder, KnowsEachLength) {
  LLVMDisasmContextRef Disassembler = makeX86Disassembler();
  std::mt19937 Random(1);
  std::map<std::string, std::string> Wrong;
  for (int Round = 0; Round < 30000; ++Round) {
    std::vector<uint8_t> Code = makeInstruction(Random);
    char Buffer[200];
    const size_t Size = LLVMDisasmInstruction(
        Disassembler, Code.data(), Code.size(), 0, Buffer, sizeof(Buffer));
    const StringRef Text = Size ? StringRef(Buffer).trim() : "";
    // Compilers emit none of these: lone or misplaced prefixes, a branch of 16
    // bits, the system's registers, what only AMD has had, and APX.
    if (Text.count('\t') != 1 || Code[Code[0] == 0x66] == 0xD5 ||
        Text.starts_with("lock") ||
        (Code[0] == 0x66 && Text.starts_with("j")) ||
        any_of(ArrayRef<StringRef>{"%cr", "%dr", "%mm", "callw", "extrq",
                                   "insertq"},
               [&](StringRef Odd) { return Text.contains(Odd); }))
      continue;
    if (KnownValuesTy Known;
        x86::followInstruction(Code.data(), 0, Known).Size != Size)
      Wrong[Text.split('\t').first.str()] =
          toHex(ArrayRef(Code).take_front(Size));
  }
  EXPECT_EQ(Wrong, decltype(Wrong)());
  LLVMDisasmDispose(Disassembler);
}

TEST(X86Decoder, AgreesWithLLVM) {
  LLVMDisasmContextRef Disassembler = makeX86Disassembler();
  ASSERT_TRUE(LLVMSetDisasmOptions(Disassembler,
                                   LLVMDisassembler_Option_AsmPrinterVariant));
  std::mt19937 Random(1);
  x86::RegistersTy Registers;
  for (uintptr_t &Register : Registers.General)
    Register = Random();
  constexpr uintptr_t Address = uintptr_t{1} << 40;
  size_t NumCompared = 0;
  std::map<std::string, std::string> Wrong;
  for (int Round = 0; Round < 100000; ++Round) {
    std::vector<uint8_t> Code = makeInstruction(Random);
    const InstructionTy Ours = x86::decode(Code.data(), Address, Registers);
    const OperandTy &Operand = Ours.Operands[0];
    char Buffer[200];
    const size_t Size =
        Operand.Range && Operand.IsExact && !Ours.Operands[1].Range
            ? LLVMDisasmInstruction(Disassembler, Code.data(), Code.size(),
                                    Address, Buffer, sizeof(Buffer))
            : 0;
    const StringRef Text = Size ? StringRef(Buffer).trim() : "";
    // It takes some prefixes for instructions of their own, and passes over
    // others that no instruction of MMX may have.
    if (!Text.contains(" ptr [") || Text.contains("\tmm") ||
        Text.contains(" mm") || Text.count('\t') != 1)
      continue;
    ++NumCompared;
    const auto [Before, After] = Text.split(" ptr [");
    const StringRef Name = Text.split('\t').first;
    const bool IsWrite =
        Name == "xchg" || (!Before.contains(',') && !onlyReads(Name));
    const RangeTy Range =
        RangeTy::at(evaluate(After.split(']').first, Registers, Address + Size),
                    getSizeOfOperand(Before));
    if (Ours.Size != Size || !(Operand.Range == Range) ||
        Operand.IsWrite != IsWrite)
      Wrong[Name.str()] =
          (Text + " " + toHex(ArrayRef(Code).take_front(Size))).str();
  }
  LLVMDisasmDispose(Disassembler);
  EXPECT_GT(NumCompared, 5000U);
  for (const auto &[Name, Example] : Wrong)
    ADD_FAILURE() << Example;
}
