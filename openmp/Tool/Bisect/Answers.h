//===- Answers.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The fixes for what a search has proved, and for what its check has found.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_ANSWERS_H
#define OMPSYNC_TOOL_BISECT_ANSWERS_H

#include "Tool/Bisect/CureTrials.h"
#include "Tool/Fix/Fixer.h"

namespace ompsync {

struct AnswersTy {
  /// By the number of each site at which a wait was proved.
  std::map<unsigned, FixTy> OfSites;
  /// In the order of the cures.
  std::vector<FixTy> OfCures;
  /// These are grouped by cause, and have the advice of their fixes.
  std::vector<std::pair<rt::FindingRecordTy, FixTy>> Findings;
};

AnswersTy findAnswers(const WaitResultTy &Waits, const CureResultTy &Cures,
                      const JournalTy &Journal, FixerTy &Fixer);

/// Prints the row "to fix it", and the lines that change.
void printFix(const FixTy &Fix);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_ANSWERS_H
