//===- Constants.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The values on x86-64 of what Arch/Constants.h describes.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_X86_64_CONSTANTS_H
#define OMPSYNC_X86_64_CONSTANTS_H

#include <csignal>
#include <elf.h>

namespace llvm::omp::target::force_sync::arch {

constexpr unsigned CallSlot = R_X86_64_JUMP_SLOT,
                   AddressSlot = R_X86_64_GLOB_DAT,
                   ThreadOffsetSlot = R_X86_64_TPOFF64,
                   ThreadDescriptorSlot = R_X86_64_TLSDESC;
constexpr unsigned FirstSoundAuditVersion = 1;
constexpr int TrapSignal = SIGILL;
constexpr unsigned char BreakpointCode[] = {0xCC};
constexpr unsigned SystemCallSize = 2;
constexpr unsigned SmallestStrayLoad = 16;
constexpr uint64_t CodeThatCannotBeUnwound = 0;
constexpr bool AreWatchpointsPrompt = true;
constexpr int KeptRegisters[] = {3, 6, 12, 13, 14, 15};
constexpr unsigned SystemCallConvention = 0xC0000000 | EM_X86_64;

} // namespace llvm::omp::target::force_sync::arch

#endif // OMPSYNC_X86_64_CONSTANTS_H
