//===- Freestanding.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the audit library needs of the processor. It links nothing but libc, so
// this is all inline.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_ARCH_FREESTANDING_H
#define OMPSYNC_ARCH_FREESTANDING_H

#include <cstdint>

namespace llvm::omp::target::force_sync::arch {

/// Code that can start a function, and that jumps to the address which is
/// stored right after it.
#if defined(__x86_64__)
// endbr64; jmp *0(%rip)
constexpr uint8_t JumpToNextWord[] = {0xF3, 0x0F, 0x1E, 0xFA, 0xFF,
                                      0x25, 0,    0,    0,    0};
#elif defined(__aarch64__)
// bti c; ldr x16, .+8; br x16
constexpr uint8_t JumpToNextWord[] = {0x5F, 0x24, 0x03, 0xD5, 0x50, 0x00,
                                      0x00, 0x58, 0x00, 0x02, 0x1F, 0xD6};
#endif

/// Makes the arithmetic of this thread, and of those that it starts, round up
/// or to the nearest.
inline void roundUpward(bool IsUp) {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x6000U) |
                         (IsUp ? 0x4000U : 0));
#elif defined(__aarch64__)
  __builtin_arm_wsr64("fpcr", (__builtin_arm_rsr64("fpcr") & ~(3UL << 22)) |
                                  (IsUp ? 1UL << 22 : 0));
#endif
}

} // namespace llvm::omp::target::force_sync::arch

#endif // OMPSYNC_ARCH_FREESTANDING_H
