//===- Verdict.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Telling the result of a search.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_VERDICT_H
#define OMPSYNC_TOOL_BISECT_VERDICT_H

#include "Tool/Bisect/Answers.h"

#include <map>

namespace ompsync {

struct ResultTy {
  WaitResultTy Finding;
  unsigned NumRuns;
  /// How the run that was kept as the failing one failed.
  std::string Failure;
  /// The numbers of the runs that failed, from one.
  std::vector<unsigned> FailedRuns;
  /// By site, the caller at which alone a wait is enough.
  std::map<unsigned, rt::FrameTy> Callers;
  /// The number of the first run on the device.
  unsigned FirstRun = 1;
  CureResultTy Cures = {};
  /// These lines say what is compared with the reference, if there is one.
  std::string Comparison = {};
  AnswersTy Answers = {};
};

StringRef getName(VerdictTy Verdict);

/// The paths that the site's file may have; one empty one if it is unknown.
WordsTy findSources(const rt::SiteRecordTy &Site);

std::string getPlace(const rt::SiteRecordTy &Site, StringRef Path);

/// Prints the place of \p Site, what is wrong there, and its source.
void printAnswer(const rt::SiteRecordTy &Site, StringRef Path,
                 const Twine &Fault);
/// Returns the site that is at \p Frame, which may be none that has run.
rt::SiteRecordTy findSite(const rt::FrameTy &Frame, const JournalTy &Journal);

/// The command that repeats the run that was kept as \p Name, if one was.
std::string getCommand(const JournalTy &Journal, StringRef Name);

void printVerdict(const ResultTy &Result, const JournalTy &Journal);

/// The text of the --json file.
std::string formatVerdict(const ResultTy &Result, const JournalTy &Journal);

std::string formatVerdictAsSARIF(const ResultTy &Result,
                                 const JournalTy &Journal);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_VERDICT_H
