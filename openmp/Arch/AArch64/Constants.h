//===- Constants.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The values on AArch64 of what Arch/Constants.h describes.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_AARCH64_CONSTANTS_H
#define OMPSYNC_AARCH64_CONSTANTS_H

#include <csignal>
#include <elf.h>

namespace llvm::omp::target::force_sync::arch {

constexpr unsigned CallSlot = R_AARCH64_JUMP_SLOT,
                   AddressSlot = R_AARCH64_GLOB_DAT,
                   ThreadOffsetSlot = R_AARCH64_TLS_TPREL,
                   ThreadDescriptorSlot = R_AARCH64_TLSDESC;
/// Version 1 loses x8, which says where a large result goes (glibc bug 26643).
constexpr unsigned FirstSoundAuditVersion = 2;
constexpr int TrapSignal = SIGTRAP;
constexpr unsigned SystemCallSize = 4;
constexpr unsigned char BreakpointCode[] = {0x00, 0x00, 0x20, 0xD4};
/// strcmp compares whole words.
constexpr unsigned SmallestStrayLoad = 8;
/// libomp calls a parallel region from assembly whose unwind table is empty.
/// The unwinder goes round in a circle there, or faults on a signed address.
/// The call is followed by "orr w0, wzr, #1" and "mov sp, x29".
constexpr uint64_t CodeThatCannotBeUnwound = 0x910003BF320003E0;
/// Linux sends the signal from an interrupt, which may come before the
/// instruction has run or some time after.
constexpr bool AreWatchpointsPrompt = false;
constexpr int KeptRegisters[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                                 29, 72, 73, 74, 75, 76, 77, 78, 79};
constexpr unsigned SystemCallConvention = 0xC0000000 | EM_AARCH64;

} // namespace llvm::omp::target::force_sync::arch

#endif // OMPSYNC_AARCH64_CONSTANTS_H
