//===- Machine.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All that the rest needs to know of registers and instructions. A processor's
// folder implements this file. It is async-signal-safe unless it says
// otherwise.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_ARCH_MACHINE_H
#define OMPSYNC_ARCH_MACHINE_H

#include "Arch/Constants.h"
#include "Arch/Flow.h"
#include "Arch/Instruction.h"

#include <array>
#include <optional>
#include <ucontext.h>

namespace llvm::omp::target::force_sync::arch {

uintptr_t getInstructionAddress(const ucontext_t &Context);

/// Returns the registers in which a function gets its first three arguments.
std::array<uintptr_t, 3> getArguments(const ucontext_t &Context);

enum class FaultTy : uint8_t { Read, Write, Fetch };
/// Returns what was refused by a fault on the page of \p Address.
FaultTy getFaultKind(const ucontext_t &Context, uintptr_t Address);

/// Decodes the instruction that is about to run. It reads no byte past its end.
InstructionTy decodeNext(const ucontext_t &Context);

/// Finds the operand by which the last instruction has set off a watchpoint on
/// \p Watched. That fails if the instruction has changed its own address.
std::optional<OperandTy> findWatchedOperand(const ucontext_t &Context,
                                            RangeTy Watched);

/// Returns the number of the system call that is about to be made, if any.
std::optional<long> findNextSystemCall(const ucontext_t &Context);

// A thread that is in a step gets a SIGTRAP after one instruction.

/// Sets aside what steps need. A signal handler must not call this.
void initializeSteps();
bool canStep();
/// Gives the calling thread its first SIGTRAP.
void beginStepping();
/// Returns whether the next instruction can be a step, and if so makes sure
/// that enterStep will work.
bool prepareStep(const ucontext_t &Context);
/// From this call until leaveStep, \p Context may be at a copy of the
/// instruction, from where no stack can be unwound.
void enterStep(ucontext_t &Context);
/// Gives \p Context its next SIGTRAP, after a handler of the program has had
/// it. If the instruction cannot be a step, the trap comes before it.
void resumeStepping(ucontext_t &Context);
/// Puts \p Context back in the program's own code, before the instruction or
/// after it if it has run. Returns whether it was in a step.
bool leaveStep(ucontext_t &Context);
bool isInStep(const ucontext_t &Context);
bool isStepTrap(const siginfo_t &Info, const ucontext_t &Context);

/// Returns the word in which a live \p Frame of the calling thread keeps \p
/// ReturnAddress, perhaps with a signature, or null. A signal handler must not
/// call this.
const uintptr_t *findReturnSlot(RangeTy Frame, uintptr_t ReturnAddress);

FlowTy followInstruction(const uint8_t *Code, uintptr_t Address,
                         KnownValuesTy &Known);

/// Returns the address of the breakpoint that has just raised SIGTRAP, if one
/// has. Its bytes are BreakpointCode.
uintptr_t getBreakpointAddress(const ucontext_t &Context);
void setInstructionAddress(ucontext_t &Context, uintptr_t Address);
void setSystemCallResult(ucontext_t &Context, long Result);

/// An update reads and writes in one instruction, which others can come
/// between.
enum class AtomicityTy : uint8_t { LoadOrStore, Update, Atomic };
/// Tells that of the instruction that is about to run, which uses memory.
AtomicityTy getAtomicity(const ucontext_t &Context);

/// Makes \p Context round its results upwards or downwards.
void setRounding(ucontext_t &Context, bool IsUpwards);

/// This is the state of a function that is waiting for a call to return.
struct CallerTy {
  uintptr_t ReturnAddress = 0, StackPointer = 0;
  /// These are the values of KeptRegisters.
  uintptr_t Registers[std::size(KeptRegisters)] = {};
};
/// Goes on in \p Caller as if its call had returned \p Result.
[[noreturn]] void returnTo(const CallerTy &Caller, int Result);

} // namespace llvm::omp::target::force_sync::arch

#endif // OMPSYNC_ARCH_MACHINE_H
