//===- Wording.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Help with the words of findings.
//
//===----------------------------------------------------------------------===//

#include "Check/Findings/Wording.h"

namespace llvm::omp::target::force_sync {

std::string fillIn(StringRef Text, ArrayRef<std::string> Values) {
  std::string Result;
  for (size_t Brace; (Brace = Text.find('{')) != StringRef::npos;
       Text = Text.drop_front(Brace + strlen("{0}")))
    Result += Text.take_front(Brace).str() + Values[Text[Brace + 1] - '0'];
  return Result + Text.str();
}

static void describeLead(FindingTy &Finding, const LeadTy &Lead,
                         bool HasSecond) {
  FindingRecordTy &Record = Finding.Record;
  const std::string Values[] = {Finding.Data, Record.First.getLead().describe(),
                                Record.Second.describe()};
  Record.LeadScore = Lead.Score;
  Record.Advice = fillIn(Lead.Advice, Values);
  Record.Summary = "possible " + Record.Kind + fillIn(" {0} at {1}", Values);
  Finding.Words.Headline = fillIn(Lead.Headline, Values);
  Finding.Words.FirstLabel = Lead.FirstLabel;
  Finding.Words.SecondLabel = HasSecond ? Lead.SecondLabel : "";
  Finding.Words.Note = Lead.Note;
}

void wordOutOfBounds(FindingTy &Finding, StringRef What, bool IsMapping) {
  FindingRecordTy &Record = Finding.Record;
  const std::string Used = Record.First.getLead().describe(),
                    Made = Record.Second.describe();
  Finding.Words.SecondLabel = IsMapping ? "mapped at" : "allocated";
  Record.Advice = fillIn("{0} more at {1}, or narrow the bounds at {2}",
                         {IsMapping ? "map" : "allocate", Made, Used});
  Record.Summary =
      fillIn("{0} at {1}, {2} at {3}",
             {What.str(), Used, IsMapping ? "mapped" : "allocated", Made});
}

void reportLead(FindingQueueTy &Findings, const LeadTy &Lead,
                const NameTy *Variable, const PlaceTy &First,
                const PlaceTy &Second, CallStackTy *Host) {
  FindingKeyTy Key = makeLeadKey(Lead, Variable, First, Second);
  Key.Host = Host;
  if (Lead.IsDoubt && !Findings.addDoubt(Key))
    return;
  Findings.add(Key, [&] {
    return [Lead, HasSecond = Second.Site](FindingTy &Finding) {
      describeLead(Finding, Lead, HasSecond);
    };
  });
}

} // namespace llvm::omp::target::force_sync
