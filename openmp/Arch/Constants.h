//===- Constants.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The constants that differ between processors. This needs neither LLVM nor the
// C++ library, since the audit library uses it too.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_ARCH_CONSTANTS_H
#define OMPSYNC_ARCH_CONSTANTS_H

// Each of these files defines, in the namespace arch:
//
// CallSlot, AddressSlot, ThreadOffsetSlot and ThreadDescriptorSlot are the
// relocations for a call, for an address, for a thread's variable at a fixed
// offset, and for one that is found through a descriptor.
//
// FirstSoundAuditVersion is the first version of the dynamic linker's audit
// interface under which a call that is bound lazily keeps all its registers.
//
// TrapSignal is the signal that __builtin_trap raises.
//
// SystemCallSize is the length of the instruction that makes a system call.
//
// BreakpointCode is the bytes of an instruction that raises SIGTRAP.
//
// SmallestStrayLoad is the size of the smallest load by which libc reads past
// the end of a string.
//
// CodeThatCannotBeUnwound is the eight bytes at a return address past which the
// unwinder must not go, or zero if there is none.
//
// AreWatchpointsPrompt says whether a watchpoint's signal always comes right
// after the instruction that has set it off.
//
// KeptRegisters is DWARF's numbers of the registers that a call preserves.
//
// SystemCallConvention is the name that seccomp has for the usual one.
#if defined(__x86_64__)
#include "Arch/X86_64/Constants.h"
#elif defined(__aarch64__)
#include "Arch/AArch64/Constants.h"
#endif

#endif // OMPSYNC_ARCH_CONSTANTS_H
