//===- Hints.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the findings of the first run say about cures.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_HINTS_H
#define OMPSYNC_TOOL_BISECT_HINTS_H

#include "Tool/Bisect/CureSearch.h"
#include "Tool/Bisect/Journal.h"

namespace ompsync {

/// Returns the cures that would end the findings, the surest and lightest
/// first.
std::vector<HintTy> makeHints(const JournalTy &Journal);

/// Returns the finding, other than a lead, that says why \p Cure helps.
const rt::FindingRecordTy *findCause(const rt::CureRecordTy &Cure,
                                     const JournalTy &Journal);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_HINTS_H
