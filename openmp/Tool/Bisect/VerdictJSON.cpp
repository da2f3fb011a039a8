//===- VerdictJSON.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The result of a search as JSON.
//
//===----------------------------------------------------------------------===//

#include "Support/JSON.h"
#include "Tool/Bisect/Conflicts.h"
#include "Tool/Bisect/CureVerdict.h"
#include "Tool/Bisect/Verdict.h"
#include "Tool/Common/SARIF.h"

#include "llvm/Support/FormatVariadic.h"

namespace ompsync {

static json::Array listSites(const SiteSetTy &Numbers, const ResultTy &Result,
                             const JournalTy &Journal) {
  json::Array List;
  for (unsigned Number : Numbers) {
    const rt::SiteRecordTy &Site = Journal.getSites()[Number];
    json::Array Files;
    for (const std::string &Path : findSources(Site))
      Files.push_back(rt::toUTF8(Path));
    json::Object Entry{{"file", Files.front()},   {"line", Site.Line},
                       {"column", Site.Column},   {"function", Site.Function},
                       {"nowait", Site.IsNowait}, {"selector", Site.Selector}};
    if (Files.size() > 1)
      Entry["other_files"] = json::Array(drop_begin(Files));
    const auto Races = findConflicts(Site, Journal);
    if (const auto Caller = Result.Callers.find(Number);
        Caller != Result.Callers.end())
      Entry["caller"] = Caller->second.toJSON();
    json::Array Conflicts;
    for (const rt::FindingRecordTy *Race : Races) {
      json::Object Conflict = Race->Second.getLead().toJSON();
      Conflict["variable"] = Race->Variable;
      Conflicts.push_back(std::move(Conflict));
    }
    if (!Conflicts.empty())
      Entry["conflicts"] = std::move(Conflicts);
    List.push_back(std::move(Entry));
  }
  return List;
}

std::string formatVerdict(const ResultTy &Result, const JournalTy &Journal) {
  const WaitResultTy &Finding = Result.Finding;
  const bool IsFound = Finding.Verdict == VerdictTy::Found;
  json::Object Object{
      {"version", 1},
      {"verdict", getName(Finding.Verdict)},
      {"sites",
       listSites(IsFound ? Finding.Sites : SiteSetTy(), Result, Journal)},
      {"suspects", listSites(Finding.Suspects, Result, Journal)},
      {"unproved", listSites(Finding.Unproved, Result, Journal)},
      {"runs", Result.NumRuns},
      {"total_sites", Journal.getSites().size()},
      {"plugin_waits_suffice", Finding.DoPluginWaitsSuffice},
      {"failure", rt::toJSONText(Result.Failure)},
      {"work_dir", rt::toJSONText(Journal.getFolder())}};
  if (!Result.Comparison.empty())
    Object["comparison"] = Result.Comparison;
  addCures(Object, Result.Cures, Result.Answers.OfCures);
  json::Array Findings;
  for (const auto &[Found, Fix] : Result.Answers.Findings)
    if (!Found.LeadScore || Finding.Verdict == VerdictTy::FailsSynchronized)
      Findings.push_back(Found.toJSON());
  Object["findings"] = std::move(Findings);
  for (StringRef Name : {"failing", "passing"})
    if (std::string Command = getCommand(Journal, Name); !Command.empty())
      Object[(Name + "_command").str()] = std::move(Command);
  return formatv("{0:2}\n", json::Value(std::move(Object)));
}

std::string formatVerdictAsSARIF(const ResultTy &Result,
                                 const JournalTy &Journal) {
  SARIFTy Results(Journal.getSites());
  if (Result.Finding.Verdict == VerdictTy::Found)
    for (const unsigned Number : Result.Finding.Sites) {
      const rt::SiteRecordTy &Site = Journal.getSites()[Number];
      Results.add(
          "missing-wait", "error", "Waiting here makes the failure go away.",
          {findSources(Site).front(), Site.Function, Site.Line, Site.Column});
      if (const auto Fix = Result.Answers.OfSites.find(Number);
          Fix != Result.Answers.OfSites.end())
        Results.addFix(Fix->second.Advice, Fix->second.Edits);
    }
  addCures(Results, Result.Cures, Result.Answers.OfCures);
  for (const auto &[Found, Fix] : Result.Answers.Findings)
    if (!Found.LeadScore) {
      Results.add(Found);
      Results.addFix(Fix.Advice, Fix.Edits);
    }
  return Results.format(Result.Finding.Verdict != VerdictTy::Inconclusive &&
                        Result.Cures.Ending != CureFindingTy::OutOfRuns);
}

} // namespace ompsync
