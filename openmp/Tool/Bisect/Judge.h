//===- Judge.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Deciding from its output whether a run has failed.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_JUDGE_H
#define OMPSYNC_TOOL_BISECT_JUDGE_H

#include "Tool/Bisect/Journal.h"
#include "Tool/Bisect/Supervisor.h"

#include "llvm/Support/Regex.h"

namespace ompsync {

class JudgeTy {
public:
  static constexpr char RoundingName[] = "rounding";

  /// Takes the options from the command line.
  static Expected<JudgeTy> create();

  /// Those options, which a resumed search must share.
  static WordsTy getOptions();
  static std::string getTolerance();

  /// Says what is wrong with the output of \p Job, or returns an empty string.
  /// A difference that is put down to rounding is noted in the work folder.
  Expected<std::string> judge(const JobTy &Job, const JournalTy &Journal,
                              SupervisorTy &Supervisor, double Timeout) const;

private:
  std::string findDifference(StringRef Output, StringRef Reference,
                             double Ratio) const;

  std::optional<Regex> Fail, Pass, Ignore;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_JUDGE_H
