//===- ScopeExit.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM's scope guard, under one name for all its releases.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_SCOPEEXIT_H
#define OMPSYNC_SUPPORT_SCOPEEXIT_H

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Config/llvm-config.h"

namespace llvm::omp::target::force_sync {

template <typename ActionTy> [[nodiscard]] auto atScopeExit(ActionTy Action) {
#if LLVM_VERSION_MAJOR >= 22
  return scope_exit(std::move(Action));
#else
  return make_scope_exit(std::move(Action));
#endif
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_SCOPEEXIT_H
