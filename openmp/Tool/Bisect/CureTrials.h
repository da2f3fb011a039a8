//===- CureTrials.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs the search for cures on the user's command.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BISECT_CURETRIALS_H
#define OMPSYNC_BISECT_CURETRIALS_H

#include "Tool/Bisect/CureSearch.h"
#include "Tool/Bisect/Trials.h"

namespace ompsync {

struct CureResultTy : CureFindingTy {
  /// This has the host's statement for each cure, where one was seen.
  std::vector<std::optional<rt::SideTy>> HostLines;
  /// Each says where a cure could not be applied.
  WordsTy LeftOut;
  /// This runs the program with the cures.
  std::string Command;
};

/// Returns the flags of `run` that apply \p Flags everywhere.
WordsTy spellEverywhere(unsigned Flags);

Expected<CureResultTy> findCures(TrialsTy &Trials, const JournalTy &Journal);

} // namespace ompsync

#endif // OMPSYNC_BISECT_CURETRIALS_H
