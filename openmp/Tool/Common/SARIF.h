//===- SARIF.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Findings as SARIF 2.1.0, which editors and pull requests can show.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_COMMON_SARIF_H
#define OMPSYNC_COMMON_SARIF_H

#include "Formats/Findings.h"
#include "Tool/Common/SourceFiles.h"

namespace ompsync {

class SARIFTy {
public:
  using PlacesTy = std::vector<std::pair<rt::FrameTy, std::string>>;

  SARIFTy(ArrayRef<rt::SiteRecordTy> Sites, const WordsTy &Command = {})
      : Files(Sites, Command) {}

  /// \p Level is "error", "warning" or "note". Each related place has a remark.
  void add(StringRef Rule, StringRef Level, const std::string &Message,
           const rt::FrameTy &Place, const PlacesTy &Related = {});
  void add(const rt::FindingRecordTy &Finding);

  /// Gives the result that was added last a fix, unless \p Edits is empty.
  void addFix(const std::string &Description, ArrayRef<EditTy> Edits);

  /// \p Notes say what was not looked at.
  std::string format(bool IsComplete, ArrayRef<std::string> Notes = {}) const;

private:
  json::Object makeLocation(const rt::FrameTy &Frame);

  SourceFilesTy Files;
  json::Array Results;
  WordsTy Rules;
};

} // namespace ompsync

#endif // OMPSYNC_COMMON_SARIF_H
