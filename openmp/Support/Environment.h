//===- Environment.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Only a front end, the engine and the tool read the environment. They hand
// this to the layers below them.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_ENVIRONMENT_H
#define OMPSYNC_SUPPORT_ENVIRONMENT_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm::omp::target::force_sync {

/// Returns the value of a variable, or null.
using EnvironmentTy = function_ref<const char *(const char *Name)>;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_ENVIRONMENT_H
