//===- StaticVariables.h ----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the extent of a static variable, by its module's table of symbols.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_STATICVARIABLES_H
#define OMPSYNC_SUPPORT_STATICVARIABLES_H

#include "Support/Range.h"
#include "Support/Symbolizer.h"

namespace llvm::omp::target::force_sync {

/// Returns the offsets in its module of the variable that holds \p Address, or
/// nothing if the file does not say.
RangeTy findVariableAt(CodeAddressTy Address);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_STATICVARIABLES_H
