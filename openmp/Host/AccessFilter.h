//===- AccessFilter.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides in a signal handler whether an access could matter, and queues it if
// so.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_ACCESSFILTER_H
#define OMPSYNC_HOST_ACCESSFILTER_H

#include "Arch/Machine.h"
#include "Host/HostThread.h"

namespace llvm::omp::target::force_sync::traps {

/// Notes where libc's code is. Its string functions read past their strings.
void initialize();
/// Returns a range that holds the code of libc and of the dynamic linker.
RangeTy getSystemCode();
bool isInLibc(const ucontext_t &Context);
/// The dynamic linker counts as a runtime too.
bool isInRuntime(const ucontext_t &Context);

/// This says how an access came to be seen.
enum class SeenTy : uint8_t { AsFault, BeforeItRuns, AfterItRan };

/// Queues the access if it could matter to some watch.
void queueAccess(const OperandTy &Operand, uintptr_t InstructionAddress,
                 SeenTy Seen, const ucontext_t &Context);

/// Does that for what the next instruction reads. What it writes is left in \p
/// Thread, to be queued at the end of the step.
void queueNextReads(HostThreadTy &Thread, const ucontext_t &Context);

} // namespace llvm::omp::target::force_sync::traps

#endif // OMPSYNC_HOST_ACCESSFILTER_H
