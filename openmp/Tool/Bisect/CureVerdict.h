//===- CureVerdict.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells the cures that a search has found, in the user's terms.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BISECT_CUREVERDICT_H
#define OMPSYNC_BISECT_CUREVERDICT_H

#include "Tool/Bisect/Answers.h"
#include "Tool/Common/SARIF.h"

namespace ompsync {

/// Each cure has one of \p Fixes.
void printCures(const CureResultTy &Result, ArrayRef<FixTy> Fixes,
                const JournalTy &Journal);
/// Adds the keys of the cures to a verdict.
void addCures(json::Object &Verdict, const CureResultTy &Result,
              ArrayRef<FixTy> Fixes);

void addCures(SARIFTy &Results, const CureResultTy &Result,
              ArrayRef<FixTy> Fixes);

} // namespace ompsync

#endif // OMPSYNC_BISECT_CUREVERDICT_H
