//===- Limits.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The budgets of a check, as constants.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_LIMITS_H
#define OMPSYNC_CORE_LIMITS_H

#include <cstddef>

namespace llvm::omp::target::force_sync {

namespace limits {
#define LIMIT(Name, Value) constexpr size_t Name = (Value);
#include "Core/Limits.def"
} // namespace limits

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_LIMITS_H
