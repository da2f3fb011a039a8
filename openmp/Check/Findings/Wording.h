//===- Wording.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Help with the words of findings.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_FINDINGS_WORDING_H
#define OMPSYNC_CHECK_FINDINGS_WORDING_H

#include "Check/Findings/FindingQueue.h"

namespace llvm::omp::target::force_sync {

/// Returns \p Text with each {N} replaced by that one of \p Values. Unlike
/// formatv, it lets a text leave some of them out.
std::string fillIn(StringRef Text, ArrayRef<std::string> Values);

/// Words what an overrun and an overread have in common: where the buffer was
/// made, the advice, and a summary that starts with \p What.
void wordOutOfBounds(FindingTy &Finding, StringRef What, bool IsMapping);

/// A lead is something that correct programs do too. In its texts, {0} is the
/// variable, {1} the first place and {2} the second.
struct LeadTy {
  FindingKindTy Kind;
  /// The higher the score, the more seldom a correct program does this.
  unsigned Score;
  const char *FirstLabel, *SecondLabel, *Headline, *Advice;
  /// It is about the input of the kernel that is its first place.
  bool IsDoubt = false;
  const char *Note = "";
};

inline FindingKeyTy makeLeadKey(const LeadTy &Lead, const NameTy *Variable,
                                const PlaceTy &First, const PlaceTy &Second) {
  return {Lead.Kind,           First,          Second, Variable,
          /*IsCertain=*/false,
          /*Made=*/nullptr,    /*IsLead=*/true};
}

void reportLead(FindingQueueTy &Findings, const LeadTy &Lead,
                const NameTy *Variable, const PlaceTy &First,
                const PlaceTy &Second, CallStackTy *Host = nullptr);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FINDINGS_WORDING_H
