//===- Calls.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a call looks like on AArch64, on the stack and in the code.
//
//===----------------------------------------------------------------------===//

#include "Arch/AArch64/Context.h"
#include "Arch/Machine.h"
#include "Support/Stack.h"

namespace llvm::omp::target::force_sync::arch {

using namespace aarch64;

/// A function may keep its return address anywhere in its frame. Most keep it
/// in a record of two words, of which the first points to the caller's record.
/// Returns the last such record that lies below \p End.
[[clang::no_sanitize("address")]] static const uintptr_t *
findLastRecordBelow(uintptr_t End) {
  const auto *Record =
      static_cast<const uintptr_t *>(__builtin_frame_address(0));
  if (!getStackLeft())
    return nullptr;
  // Code that keeps no records may have had anything in that register.
  while (*Record > reinterpret_cast<uintptr_t>(Record) &&
         *Record <= End - 2 * sizeof(uintptr_t) &&
         *Record % sizeof(uintptr_t) == 0)
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    Record = reinterpret_cast<const uintptr_t *>(*Record);
  return Record;
}

[[clang::no_sanitize("address")]] const uintptr_t *
findReturnSlot(RangeTy Frame, uintptr_t ReturnAddress) {
  if (const uintptr_t *Record = findLastRecordBelow(Frame.End);
      Frame.contains(reinterpret_cast<uintptr_t>(Record)) &&
      removeSignature(Record[1]) == ReturnAddress)
    return Record + 1;
  // With no record, LLVM saves it among the twelve registers that a function
  // must preserve, at the top of the frame.
  constexpr size_t NumSaved = 12;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto *Top = reinterpret_cast<const uintptr_t *>(Frame.End);
  for (size_t Depth = 1;
       Depth <= std::min(NumSaved, Frame.size() / sizeof(*Top)); ++Depth)
    if (removeSignature(*(Top - Depth)) == ReturnAddress)
      return Top - Depth;
  return nullptr;
}

FlowTy followInstruction(const uint8_t *Code, uintptr_t Address,
                         KnownValuesTy &Known) {
  return aarch64::followInstruction(Code, Address, Known);
}

uintptr_t getBreakpointAddress(const ucontext_t &Context) {
  return getInstructionAddress(Context);
}

void setInstructionAddress(ucontext_t &Context, uintptr_t Address) {
  Context.uc_mcontext.pc = Address;
}

void setSystemCallResult(ucontext_t &Context, long Result) {
  Context.uc_mcontext.regs[0] = Result;
}

void returnTo(const CallerTy &Caller, int Result) {
  asm volatile("mov w0, %w3; mov x1, %0; mov x2, %1; mov x30, %2;"
               "ldp x19, x20, [x1]; ldp x21, x22, [x1, 16];"
               "ldp x23, x24, [x1, 32]; ldp x25, x26, [x1, 48];"
               "ldp x27, x28, [x1, 64]; ldr x29, [x1, 80];"
               "ldp d8, d9, [x1, 88]; ldp d10, d11, [x1, 104];"
               "ldp d12, d13, [x1, 120]; ldp d14, d15, [x1, 136];"
               "mov sp, x2; ret"
               :
               : "r"(Caller.Registers), "r"(Caller.StackPointer),
                 "r"(Caller.ReturnAddress), "r"(Result)
               : "x0", "x1", "x2", "x30", "memory");
  __builtin_unreachable();
}

} // namespace llvm::omp::target::force_sync::arch
