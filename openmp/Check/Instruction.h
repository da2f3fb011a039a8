//===- Instruction.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A guess at what an x86-64 instruction is about to touch.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_INSTRUCTION_H
#define OMPSYNC_CHECK_INSTRUCTION_H

#include <cstdint>

namespace llvm::omp::target::force_sync {

/// The address of the memory operand of the instruction at \p Code, or zero.
/// \p Registers are in the order of their encoding, from rax to r15.
///
/// It reads no byte past the instruction, and may be wrong: a watchpoint at the
/// address decides whether there was an access.
uintptr_t guessOperand(const uint8_t *Code, const uintptr_t (&Registers)[16]);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_INSTRUCTION_H
