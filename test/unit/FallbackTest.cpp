//===- FallbackTest.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finding a launch's fallback, in each form that a compiler gives it.
//
//===----------------------------------------------------------------------===//

#include "Core/Fallback.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace llvm::omp::target::force_sync;

/// Returns the offsets of the ends, and what later code may do before them.
static std::string describe(decltype(x86::followInstruction) *Follow,
                            StringRef Hex) {
  std::string Code = fromHex(Hex);
  const size_t Size = Code.size();
  Code.resize(Size + FlowBytes);
  constexpr uintptr_t Start = 4096;
  const FallbackTy Fallback = findFallback(Start, [&](uintptr_t Address,
                                                      KnownValuesTy &Known) {
    return Address - Start < Size
               ? Follow(arrayRefFromStringRef(Code).data() + Address - Start,
                        Address, Known)
               : FlowTy{FlowTy::Trap};
  });
  std::string Text;
  for (const uintptr_t End : Fallback.Ends)
    Text += std::to_string(End - Start) + " ";
  const char *const Effects[] = {"None", "ReadsStack", "Any"};
  return Fallback ? Text + Effects[static_cast<int>(Fallback.LaterCode)] : "";
}

TEST(Fallback, IsFoundOnX86) {
  const auto Follow = x86::followInstruction;
  // The usual form.
  // test eax, eax; je 1f; call f; 1: call f; ret
  EXPECT_EQ(describe(Follow, "85c07405e806000000e801000000c3"), "9 None");
  // No fallback, unoptimized.
  // cmp eax, 0; je 1f; jmp 1f; 1: call f; ret
  EXPECT_EQ(describe(Follow, "83f8007402eb00e801000000c3"), "");
  // Another call's result is tested.
  // xor eax, eax; test eax, eax; call f; test eax, eax; je 1f; nop; 1: ret
  EXPECT_EQ(describe(Follow, "31c085c0e80600000085c0740190c3"), "");
  // The test is joined with that of an empty loop.
  // test eax, eax; sete al; test ebp, ebp; setle cl; or cl, al; jne 1f; 2: dec ebp; jne 2b; 1: ret
  EXPECT_EQ(describe(Follow, "85c00f94c085ed0f9ec108c17504ffcd75fcc3"),
            "18 None");
  // The result is spilled, and the fallback lies apart.
  // mov [rsp+8], eax; mov eax, 1; cmp dword ptr [rsp+8], 0; jne 2f; 1: ret; 2: call f; jmp 1b
  EXPECT_EQ(
      describe(Follow, "89442408b801000000837c2408007501c3e802000000ebf8"),
      "16 None");
  // The return is copied.
  // test eax, eax; jne 2f; pop rbx; ret; 2: call f; pop rbx; ret
  EXPECT_EQ(describe(Follow, "85c075025bc3e8020000005bc3"), "12 None");
  // So is a store of the program's.
  // test eax, eax; jne 2f; mov [rbx], ecx; ret; 2: call f; mov [rbx], ecx; ret
  EXPECT_EQ(describe(Follow, "85c07503890bc3e803000000890bc3"), "14 Any");
  // The fallback leaves its result in a register.
  // test eax, eax; jne 1f; mov eax, [rsp+4]; 1: ret
  EXPECT_EQ(describe(Follow, "85c075048b442404c3"), "8 ReadsStack");
  // It needs no branch.
  // test eax, eax; cmove ecx, edx; call f; ret
  EXPECT_EQ(describe(Follow, "85c00f44cae801000000c3"), "5 Any");
  // An if clause leads to it too.
  // test eax, eax; jne 2f; test ebx, ebx; je 2f; 1: ret; 2: call f; jmp 1b
  EXPECT_EQ(describe(Follow, "85c0750585db7401c3e802000000ebf8"), "8 None");
}

TEST(Fallback, IsFoundOnAArch64) {
  const auto Follow = aarch64::followInstruction;
  // The usual form.
  // cbz w0, 1f; bl f; 1: ret
  EXPECT_EQ(describe(Follow, "4000003402000094c0035fd6"), "8 None");
  // No fallback, unoptimized.
  // cbz w0, 1f; b 1f; 1: bl f; ret
  EXPECT_EQ(describe(Follow, "400000340100001402000094c0035fd6"), "");
  // The test goes through a truth value.
  // subs w8, w0, #0; cset w8, eq; tbnz w8, #0, 1f; bl f; 1: ret
  EXPECT_EQ(describe(Follow, "08000071e8179f1a4800003702000094c0035fd6"),
            "16 None");
  // It is joined with that of an empty loop.
  // cmp w0, #0; ccmp w1, #1, #8, ne; b.lt 1f; bl f; 1: ret
  EXPECT_EQ(describe(Follow, "1f0000712818417a4b00005402000094c0035fd6"),
            "16 None");
  // The same, the other way round.
  // cmp w1, #1; ccmp w0, #0, #4, ge; b.eq 1f; bl f; 1: ret
  EXPECT_EQ(describe(Follow, "3f04007104a8407a4000005402000094c0035fd6"),
            "16 None");
  // The result is moved, and the return is copied.
  // mov w8, w0; mov w0, #7; str w8, [sp, #4]; ldr w9, [sp, #4]; cbnz w9, 2f; ldp x29, x30, [sp], #16; ret; 2: bl f; ldp x29, x30, [sp], #16; ret
  EXPECT_EQ(describe(Follow, "e803002ae0008052e80700b9e90740b969000035fd7bc1a8c"
                             "0035fd603000094fd7bc1a8c0035fd6"),
            "36 None");
  // It needs no branch.
  // cmp w0, #0; csel w0, w8, w9, eq; ret
  EXPECT_EQ(describe(Follow, "1f0000710001891ac0035fd6"), "8 Any");
  // Another call's result is tested.
  // bl f; cbz w0, 1f; nop; 1: ret
  EXPECT_EQ(describe(Follow, "04000094400000341f2003d5c0035fd6"), "");
}
