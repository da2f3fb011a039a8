//===- Hit.h ----------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An access of the host that a watchpoint or a protected page has caught.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_HIT_H
#define OMPSYNC_CHECK_HIT_H

#include <cstdint>
#include <ucontext.h>

namespace llvm::omp::target::force_sync {

struct HitTy {
  uintptr_t Address;
  /// A page faults before the access, and says whether it is a write. A
  /// watchpoint traps after it, and does not.
  bool IsOfPage, IsWrite;
  const ucontext_t *Context;
};

/// Called in the signal handler. Returns whether the hit was of no interest.
using HitHandlerTy = bool (*)(const HitTy &);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_HIT_H
