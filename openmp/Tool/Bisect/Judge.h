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
#include "Tool/Bisect/Reference.h"

namespace ompsync {

class JudgeTy {
public:
  /// These files in the work folder show a difference that was no failure.
  static constexpr char RoundingName[] = "rounding", VaryingName[] = "varying";
  static constexpr char Disagreement[] =
      "the output differs from the first synchronized run's: ";
  /// This ends the failure of a run that is like the host's with other
  /// rounding.
  static constexpr char LikeOtherRounding[] =
      ", as on the host with other rounding";

  /// Takes the options from the command line.
  static Expected<JudgeTy> create();

  /// Those options, which a resumed search must share.
  WordsTy getOptions() const;
  static std::string getTolerance();
  static bool hasTolerance();
  static bool isReferenceTheHost();

  /// Without \p Runs, the reference must be a file. \p HasSkew says whether the
  /// clocks could be skewed.
  void setReference(const std::optional<HostRunsTy> &Runs, bool HasSkew = true);
  /// Sets the reference if it is a file, and puts that in the work folder.
  Error takeSavedOutput(const JournalTy &Journal);
  const ReferenceTy *getReference() const { return Reference.get(); }

  /// Returns whether a run that ends so is worth judging further.
  bool expects(StringRef Ending) const {
    return Ending == (Reference ? Reference->getEnding() : "");
  }

  /// Says what is wrong with \p Job, whose files are still in place, or returns
  /// an empty string. A run that \p IsCured is not compared with the first,
  /// which it is to better.
  Expected<std::string> judge(const JobTy &Job, const RunFilesTy &Files,
                              const JournalTy &Journal,
                              SupervisorTy &Supervisor, double Timeout,
                              bool IsCured) const;
  /// This does the same by the reference, once the run's files have been kept.
  Expected<std::string> compare(const KeptRunTy &Run, bool HasSeveralWriters,
                                const JournalTy &Journal) const;

private:
  RulesTy getRules() const;

  std::optional<Regex> Fail, Pass, Ignore;
  std::optional<std::string> ExpectedText;
  /// The second is there if other rounding makes the host's run fail.
  std::unique_ptr<ReferenceTy> Reference, OtherRounding;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_JUDGE_H
