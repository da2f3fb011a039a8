//===- Rounding.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Other rounding, which shows how far that can move a program's results.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LOADER_ROUNDING_H
#define OMPSYNC_LOADER_ROUNDING_H

#include <link.h>

namespace llvm::omp::target::force_sync {

/// Makes \p Program round up, except while it formats numbers.
void changeRounding(const link_map &Program);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LOADER_ROUNDING_H
