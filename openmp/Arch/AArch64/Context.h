//===- Context.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading a thread of AArch64 from its signal frame.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_AARCH64_CONTEXT_H
#define OMPSYNC_AARCH64_CONTEXT_H

#include "Arch/AArch64/Registers.h"

#include <optional>
#include <ucontext.h>

namespace llvm::omp::target::force_sync::aarch64 {

RegistersTy getRegisters(const ucontext_t &Context);

/// Returns the ESR, by which the processor has described the last fault. Linux
/// always gives it, but an emulator may not.
std::optional<uint64_t> findSyndrome(const ucontext_t &Context);

/// Returns where the FPCR is kept, or null.
uint32_t *findFloatingPointControl(ucontext_t &Context);

inline WordTy readInstruction(uintptr_t Address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {*reinterpret_cast<const uint32_t *>(Address)};
}

/// A processor that cannot sign addresses passes over this instruction.
inline uintptr_t removeSignature(uintptr_t Address) {
  asm("mov x30, %0; xpaclri; mov %0, x30" : "+r"(Address) : : "x30");
  return Address;
}

} // namespace llvm::omp::target::force_sync::aarch64

#endif // OMPSYNC_AARCH64_CONTEXT_H
