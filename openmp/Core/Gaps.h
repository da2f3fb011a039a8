//===- Gaps.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The reasons for which a check may have missed something.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_GAPS_H
#define OMPSYNC_CORE_GAPS_H

#include <cstdint>

namespace llvm::omp::target::force_sync {

enum class GapTy : uint8_t {
#define GAP(Id, ...) Id,
#include "Core/Gaps.def"
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_GAPS_H
