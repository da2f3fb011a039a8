//===- FindingWriter.h ------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The text of a finding.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPORT_FINDINGWRITER_H
#define OMPSYNC_REPORT_FINDINGWRITER_H

#include "Formats/Findings.h"
#include "Support/Process.h"

namespace llvm::omp::target::force_sync {

/// What is said of a finding besides its places.
struct FindingWordsTy {
  std::string Headline;
  /// For each side, the row's label, and what follows its place and function.
  StringRef FirstLabel, SecondLabel;
  std::string First, Second, Host;
  std::string Note;
};

/// The whole report, down to its SUMMARY line.
std::string formatFinding(const FindingRecordTy &Record,
                          const FindingWordsTy &Words,
                          const ProcessTy &Process);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_REPORT_FINDINGWRITER_H
