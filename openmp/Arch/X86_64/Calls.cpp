//===- Calls.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a call looks like on x86-64, on the stack and in the code.
//
//===----------------------------------------------------------------------===//

#include "Arch/Machine.h"

namespace llvm::omp::target::force_sync::arch {

[[clang::no_sanitize("address")]] const uintptr_t *
findReturnSlot(RangeTy Frame, uintptr_t ReturnAddress) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const uintptr_t *Slot = reinterpret_cast<const uintptr_t *>(Frame.End) - 1;
  return *Slot == ReturnAddress ? Slot : nullptr;
}

FlowTy followInstruction(const uint8_t *Code, uintptr_t Address,
                         KnownValuesTy &Known) {
  return x86::followInstruction(Code, Address, Known);
}

uintptr_t getBreakpointAddress(const ucontext_t &Context) {
  return getInstructionAddress(Context) - sizeof(BreakpointCode);
}

void setInstructionAddress(ucontext_t &Context, uintptr_t Address) {
  Context.uc_mcontext.gregs[REG_RIP] = static_cast<greg_t>(Address);
}

void setSystemCallResult(ucontext_t &Context, long Result) {
  Context.uc_mcontext.gregs[REG_RAX] = Result;
}

void returnTo(const CallerTy &Caller, int Result) {
  asm volatile("mov (%0), %%rbx; mov 8(%0), %%rbp; mov 16(%0), %%r12;"
               "mov 24(%0), %%r13; mov 32(%0), %%r14; mov 40(%0), %%r15;"
               "mov %1, %%rsp; jmp *%2"
               :
               : "D"(Caller.Registers), "S"(Caller.StackPointer),
                 "d"(Caller.ReturnAddress), "a"(Result)
               : "memory");
  __builtin_unreachable();
}

} // namespace llvm::omp::target::force_sync::arch
