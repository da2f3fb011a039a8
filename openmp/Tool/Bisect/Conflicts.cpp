//===- Conflicts.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the check of a search's first run says of its sites.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Conflicts.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

namespace ompsync {

bool hasNowait(const JournalTy &Journal) {
  return any_of(Journal.getSites(),
                [](const rt::SiteRecordTy &Site) { return Site.IsNowait; });
}

bool hasRace(const JournalTy &Journal) {
  return any_of(Journal.getFindings(), [](const rt::FindingRecordTy &Finding) {
    return Finding.Kind == "race";
  });
}

std::vector<const rt::FindingRecordTy *>
findConflicts(const rt::SiteRecordTy &Site, const JournalTy &Journal) {
  std::vector<const rt::FindingRecordTy *> Races;
  for (const rt::FindingRecordTy &Finding : Journal.getFindings())
    if (Finding.Kind == "race" && Finding.Selector == Site.Selector)
      Races.push_back(&Finding);
  return Races;
}

/// The nearest frame of \p Side that some other way to \p Site does not have.
static const rt::FrameTy *findOwnCaller(const rt::SideTy &Side,
                                        const rt::SiteRecordTy &Site) {
  for (const rt::FrameTy &Frame : Side.Stack)
    for (const std::vector<rt::FrameTy> &Stack : Site.Callers)
      if (none_of(Stack, [&](const rt::FrameTy &Other) {
            return Other.Line == Frame.Line && Other.File == Frame.File;
          }))
        return &Frame;
  return nullptr;
}

std::map<unsigned, rt::FrameTy> narrowToCallers(const WaitResultTy &Finding,
                                                const JournalTy &Journal,
                                                OracleTy Oracle) {
  std::map<unsigned, rt::FrameTy> Callers;
  for (const unsigned Number : Finding.Sites) {
    // A copy, since a trial may add sites.
    const rt::SiteRecordTy Site = Journal.getSites()[Number];
    for (const rt::FindingRecordTy *Race : findConflicts(Site, Journal)) {
      const rt::FrameTy *Caller = findOwnCaller(Race->First, Site);
      if (!Caller)
        continue;
      const TrialTy Trial{{Number},
                          Finding.Provocation,
                          TrialKindTy::Plain,
                          {formatv("{0}:{1}", Caller->File, Caller->Line)}};
      if (all_of(seq(Finding.NumConfirmations - 1), [&](unsigned) {
            return Oracle(Trial, {"narrowing to a caller", 1,
                                  Finding.NumConfirmations}) == OutcomeTy::Pass;
          })) {
        Callers[Number] = *Caller;
        break;
      }
    }
  }
  return Callers;
}

} // namespace ompsync
