//===- HostRuns.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The runs with offload disabled, which show what may vary in a result.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_HOSTRUNS_H
#define OMPSYNC_TOOL_BISECT_HOSTRUNS_H

#include "Tool/Bisect/Trials.h"

namespace ompsync {

enum class LearntTy : uint8_t { OutOfRuns, NothingNew, NewReference };

/// Makes those runs, and gives \p Judge its reference.
Expected<LearntTy> learnFromHost(TrialsTy &Trials, JudgeTy &Judge,
                                 const JournalTy &Journal, bool OnOneThread);

/// Returns the name under which the outputs of such a run are kept.
std::string nameHostRun(unsigned Changes);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_HOSTRUNS_H
