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

#include "Tool/Bisect/Job.h"

#include "llvm/Support/Regex.h"

namespace ompsync {

class JudgeTy {
public:
  static constexpr char RoundingName[] = "rounding";
  /// This file in the work folder has the output that --reference stands for.
  static constexpr char ExpectedName[] = "expected.stdout";
  static constexpr char Disagreement[] =
      "the output differs from the first synchronized run's: ";

  /// Takes the options from the command line.
  static Expected<JudgeTy> create();

  /// Those options, which a resumed search must share.
  WordsTy getOptions() const;
  static std::string getTolerance();

  static bool wantsHostRuns();
  /// Puts the file of --reference, if there is one, in the work folder.
  Error storeExpected(const JournalTy &Journal) const;
  std::string compareWithExpected(const JobTy &Job,
                                  const JournalTy &Journal) const;

  /// Says what is wrong with the output of \p Job, or returns an empty string.
  /// A difference that is put down to rounding is noted in the work folder.
  /// A run that \p IsCured is not compared with the first, which it is to
  /// better.
  Expected<std::string> judge(const JobTy &Job, const RunFilesTy &Files,
                              const JournalTy &Journal,
                              SupervisorTy &Supervisor, double Timeout,
                              bool IsCured) const;

private:
  std::string findDifference(StringRef Output, StringRef Reference,
                             double Ratio) const;

  std::optional<Regex> Fail, Pass, Ignore;
  std::optional<std::string> ExpectedText;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_JUDGE_H
