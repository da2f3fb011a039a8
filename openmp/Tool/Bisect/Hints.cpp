//===- Hints.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The cure for each kind of finding.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Hints.h"
#include "Formats/SiteList.h"

namespace ompsync {

using rt::CureKindTy;

static CuresTy guessCures(const rt::FindingRecordTy &Finding) {
  // With no selector, a cure is for its variable at any site.
  auto Make = [&](CureKindTy Kind, bool IsAtKernel) {
    rt::CureRecordTy Cure;
    Cure.Kind = Kind;
    if (Kind <= CureKindTy::Download)
      Cure.Variable = rt::getBaseName(Finding.Variable);
    if (IsAtKernel)
      Cure.Selector =
          rt::SiteListTy::getExactSelector(Finding.First.getLocation());
    return Cure;
  };
  if (Finding.Kind == "stale" && !Finding.Cause.empty())
    return {Make(Finding.Cause == "upload" ? CureKindTy::Upload
                                           : CureKindTy::Download,
                 true)};
  if (Finding.Kind == "stale")
    return {Make(CureKindTy::Upload, true), Make(CureKindTy::Download, true)};
  if (Finding.Kind == "uninitialized")
    return {Make(CureKindTy::Zero, false), Make(CureKindTy::Upload, false)};
  if (Finding.Kind == "kernel-race")
    return {Make(CureKindTy::Serial, true)};
  // The host has all of an array, and can follow its own pointers.
  if (is_contained({"differs", "overread", "overrun", "host-pointer"},
                   Finding.Kind))
    return {Make(CureKindTy::Host, true)};
  return {};
}

std::vector<HintTy> makeHints(const JournalTy &Journal) {
  // The CPU hides the most, so it is tried by itself, after the others.
  std::vector<HintTy> Hints{{{}, false}, {{}, false}, {{}, true}, {{}, true}};
  for (const rt::FindingRecordTy &Finding : Journal.getFindings())
    for (rt::CureRecordTy &Cure : guessCures(Finding))
      Hints[(Finding.LeadScore ? 2 : 0) + (Cure.Kind == CureKindTy::Host)]
          .Cures.push_back(std::move(Cure));
  erase_if(Hints, [](const HintTy &Hint) { return Hint.Cures.empty(); });
  return Hints;
}

const rt::FindingRecordTy *findCause(const rt::CureRecordTy &Cure,
                                     const JournalTy &Journal) {
  for (const rt::FindingRecordTy &Finding : Journal.getFindings())
    for (const rt::CureRecordTy &Guess : guessCures(Finding))
      // The CPU also ends a race between a kernel's threads.
      if (!Finding.LeadScore && Guess.Variable == Cure.Variable &&
          (Guess.Kind == Cure.Kind || (Guess.Kind == CureKindTy::Serial &&
                                       Cure.Kind == CureKindTy::Host)) &&
          (Guess.Selector.empty() || Guess.Selector == Cure.Selector))
        return &Finding;
  return nullptr;
}

} // namespace ompsync
