//===- Answers.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The fixes for what a search has proved, and for what its check has found.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Answers.h"
#include "Support/Text.h"
#include "Tool/Bisect/Conflicts.h"
#include "Tool/Bisect/Hints.h"
#include "Tool/Launch/Findings.h"

namespace ompsync {

AnswersTy findAnswers(const WaitResultTy &Waits, const CureResultTy &Cures,
                      const JournalTy &Journal, FixerTy &Fixer) {
  AnswersTy Answers;
  // One fault gets one fix, though a finding and a proof both name it.
  std::map<std::string, FixTy> ByCause;
  if (Waits.Verdict == VerdictTy::Found && !Waits.DoPluginWaitsSuffice)
    for (const unsigned Number : Waits.Sites) {
      const rt::SiteRecordTy &Site = Journal.getSites()[Number];
      const auto Races = findConflicts(Site, Journal);
      Answers.OfSites[Number] = Fixer.fixWait(Site, Races);
      for (const rt::FindingRecordTy *Race : Races)
        ByCause[Race->getCause()] = {Answers.OfSites[Number].Advice, {}, ""};
    }
  for (const auto &[Cure, Host] : zip(Cures.Cures, Cures.HostLines)) {
    // A finding has the kernel's callers and statements, which a cure lacks.
    const rt::FindingRecordTy *Cause = findCause(Cure, Journal);
    FixTy Fix = Cause ? Fixer.fix(*Cause) : FixTy();
    if (!Cause || (Cure.isCopy() && Fix.Edits.empty()))
      Fix = Fixer.fix(Cure, Host);
    if (Cause)
      ByCause[Cause->getCause()] = {Fix.Advice, {}, ""};
    Answers.OfCures.push_back(std::move(Fix));
  }
  for (rt::FindingRecordTy &Finding : groupByCause(Journal.getFindings())) {
    const auto Known = ByCause.find(Finding.getCause());
    FixTy Fix = Known == ByCause.end() ? Fixer.fix(Finding) : Known->second;
    Fix.reword(Finding);
    Answers.Findings.emplace_back(std::move(Finding), std::move(Fix));
  }
  return Answers;
}

void printFix(const FixTy &Fix) {
  outs() << "  to fix it  " << rt::Printable{Fix.Advice, SIZE_MAX} << '\n'
         << Fix.formatLines();
}

} // namespace ompsync
