//===- Fallback.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A program runs the CPU version of a kernel, its fallback, if
// __tgt_target_kernel fails. This finds it in the machine code, and where it is
// over.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_FALLBACK_H
#define OMPSYNC_CORE_FALLBACK_H

#include "Arch/Flow.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm::omp::target::force_sync {

struct FallbackTy {
  /// The fallback is over when the launching function is about to run one of
  /// these instructions. They are in order. Most are run after a launch that
  /// has succeeded too.
  SmallVector<uintptr_t, 2> Ends;
  /// A compiler may copy some of the code that follows a construct to the end
  /// of its fallback. This is the most that such code does.
  EffectTy LaterCode = EffectTy::None;

  /// There is none with -fopenmp-offload-mandatory, or if the kernel does
  /// nothing. A launch that is refused is then skipped.
  explicit operator bool() const { return !Ends.empty(); }
  bool isExact() const { return LaterCode == EffectTy::None; }
};

/// Reads the code that a call of __tgt_target_kernel returns to, which must
/// hold no breakpoint. This takes system calls, so keep the answer.
FallbackTy findFallback(const void *ReturnAddress);

/// Decodes the instruction at an address. One that cannot be read is a trap,
/// and so is a call that ends its function.
using FlowReaderTy = function_ref<FlowTy(uintptr_t, KnownValuesTy &)>;
FallbackTy findFallback(uintptr_t ReturnAddress, FlowReaderTy Read);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_FALLBACK_H
