//===- Verdict.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Telling the result of a search.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Verdict.h"
#include "Support/Text.h"
#include "Tool/Bisect/Conflicts.h"
#include "Tool/Bisect/CureVerdict.h"
#include "Tool/Bisect/Judge.h"
#include "Tool/Common/Binary.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Launch/Findings.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace ompsync {

StringRef getName(VerdictTy Verdict) {
  switch (Verdict) {
  case VerdictTy::Found:
    return "found";
  case VerdictTy::NotReproduced:
    return "not-reproduced";
  case VerdictTy::FailsSynchronized:
    return "fails-synchronized";
  case VerdictTy::Inconclusive:
    return "inconclusive";
  }
  llvm_unreachable("unknown verdict");
}

WordsTy findSources(const rt::SiteRecordTy &Site) {
  return Site.isKnown() ? findSources(Site.File, Site.Line, Site.Module)
                        : WordsTy{""};
}

std::string getPlace(const rt::SiteRecordTy &Site, StringRef Path) {
  if (!Site.isKnown())
    return "code without line tables in " + quote(Site.Module) + ":";
  return formatv("{0}:{1}:{2}:", rt::printable(Path, SIZE_MAX), Site.Line,
                 Site.Column);
}

/// Prints the site's line, its continuations, and one more.
static void printSource(const rt::SiteRecordTy &Site, StringRef Path) {
  const auto Source = readFile(Path);
  unsigned Number = 0, Last = Site.Line + 1;
  for (StringRef Line : split(Source->getBuffer().rtrim(), '\n')) {
    if (++Number < Site.Line)
      continue;
    if (Number > Last || Source->getBuffer().empty())
      break;
    Line = Line.rtrim();
    Last += Line.ends_with("\\") || Line.ends_with("&");
    outs() << formatv("{0,5} | ", Number)
           << rt::printable(join(split(Line, '\t'), "    ")) << '\n';
  }
}

void printAnswer(const rt::SiteRecordTy &Site, StringRef Path,
                 const Twine &Fault) {
  colored(outs(), raw_ostream::SAVEDCOLOR) << getPlace(Site, Path);
  outs() << ' ' << Fault << '\n';
  printSource(Site, Path);
}

rt::SiteRecordTy findSite(const rt::FrameTy &Frame, const JournalTy &Journal) {
  for (const rt::SiteRecordTy &Known : Journal.getSites())
    if (Known.Line == Frame.Line && Known.Column == Frame.Column &&
        Known.File == Frame.File)
      return Known;
  rt::SiteRecordTy Site;
  Site.File = Frame.File, Site.Line = Frame.Line, Site.Column = Frame.Column;
  return Site;
}

static void printSite(unsigned Number, const ResultTy &Result,
                      const JournalTy &Journal) {
  const rt::SiteRecordTy &Site = Journal.getSites()[Number];
  const bool IsRuntime = Result.Finding.DoPluginWaitsSuffice;
  for (auto [Index, Path] : enumerate(findSources(Site)))
    printAnswer(
        Site, Path,
        Index ? "or here, since both files were compiled as " + quote(Site.File)
        : IsRuntime
            ? "the runtime or the driver does not keep this work in order"
        : Site.IsCall ? "nothing waits for this call in time"
                      : "nothing waits for this nowait in time");
  if (IsRuntime)
    return;
  constexpr size_t MaxShown = 3;
  const auto Races = findConflicts(Site, Journal);
  printFix(Result.Answers.OfSites.at(Number));
  for (const rt::FindingRecordTy *Race : ArrayRef(Races).take_front(MaxShown))
    outs() << "  seen as    " << rt::Printable{Race->Summary, SIZE_MAX} << '\n';
}

static void printFound(const ResultTy &Result, const JournalTy &Journal) {
  const WaitResultTy &Finding = Result.Finding;
  const bool IsOne = Finding.Sites.size() == 1;
  for (unsigned Number : Finding.Sites)
    printSite(Number, Result, Journal);
  for (unsigned Number : Finding.Sites) {
    const rt::SiteRecordTy &Site = Journal.getSites()[Number];
    outs() << getPlace(Site, findSources(Site).front())
           << " waiting here makes the failure go away\n";
    if (const auto Caller = Result.Callers.find(Number);
        Caller != Result.Callers.end())
      outs() << "  Of its callers, only " << Caller->second.describe()
             << " needs the wait.\n";
  }
  outs() << formatv(
      "With a wait at {0} and at none of the other {1}, it passed {2};\n"
      "with {3} deferred it failed ({4}). Evidence, not proof.\n",
      IsOne ? "this site" : "these sites",
      Journal.getSites().size() - Finding.Sites.size(),
      countOf(Finding.NumConfirmations, "run"), IsOne ? "this site" : "any one",
      Result.Failure);
  for (unsigned Number : Finding.Unproved)
    outs() << "More may be missing, though this did not make it fail: "
           << rt::Printable{findConflicts(Journal.getSites()[Number], Journal)
                                .front()
                                ->Summary,
                            SIZE_MAX}
           << '\n';
  // The rate at which those runs would all have passed once in twenty times.
  outs() << formatv("Those runs can miss another race that shows in under "
                    "{0:p0} of runs, so search\nagain after the fix.\n",
                    1 - std::pow(0.05, 1.0 / Finding.NumConfirmations));
  if (Finding.DoPluginWaitsSuffice)
    outs()
        << "Plugin waits alone remove the failure, with every nowait still "
           "deferred. That\n"
           "points at the runtime or the driver, not at a missing taskwait.\n";
}

static void printLines(StringRef Text) {
  if (!Text.empty())
    for (StringRef Line : split(Text.rtrim('\n'), '\n'))
      outs() << rt::Printable{Line, SIZE_MAX} << '\n';
}

/// Leaves out the races of the sites in \p Shown.
static void printFindings(const ResultTy &Result, const JournalTy &Journal,
                          const SiteSetTy &Shown = {}) {
  for (const auto &Answer : Result.Answers.Findings)
    if (const rt::FindingRecordTy &Finding = Answer.first;
        !Finding.LeadScore && none_of(Shown, [&](unsigned Number) {
          return Finding.Kind == "race" &&
                 Finding.Selector == Journal.getSites()[Number].Selector;
        })) {
      printLines(Finding.Text);
      outs() << Answer.second.formatLines();
    }
}

/// Where nothing has been proved, what the check has found is the answer.
static void printUnproved(const ResultTy &Result, const JournalTy &Journal) {
  const auto Findings = Journal.getFindings();
  if (Findings.empty() || Findings.front().LeadScore)
    return;
  const rt::SiteRecordTy Site =
      findSite(Findings.front().First.getLead(), Journal);
  printAnswer(Site, findSources(Site).front(),
              rt::printable(Findings.front().Summary, SIZE_MAX));
  printFindings(Result, Journal);
}

static void printNotReproduced(const ResultTy &Result,
                               const JournalTy &Journal) {
  const WaitResultTy &Finding = Result.Finding;
  if (Finding.FailsOnlyUntouched)
    outs()
        << "It fails only without omp-sync (" << Result.Failure
        << "), so no line is blamed.\n"
        << (Journal.getSites().front().IsOwnRuntime
                ? "Under omp-sync it passes even with every nowait deferred.\n"
                : "Suspect its own runtime, which ours replaces; --runtime own "
                  "searches on that.\n");
  else if (!hasNowait(Journal))
    outs() << (Result.Comparison.empty() ? "No run failed"
                                         : "Each run agrees with the reference")
           << ". It reached no nowait and no asynchronous call, so none can "
              "lack a wait.\n";
  else if (Finding.HasFailureGone)
    outs() << "It failed for a while, but would not again at the end, so no "
              "line is blamed.\n";
  else if (Finding.HarmfulDelayMs)
    outs() << "A delay of " << Finding.HarmfulDelayMs
           << " ms makes it fail even with every wait in place, and\n"
              "with less it never failed, so no line is blamed.\n";
  else
    outs() << "It never failed"
           << (Result.Failure.empty() ? "" : " under omp-sync")
           << ", even with each nowait delayed by " << Finding.MaxDelayMs
           << " ms, so no run blames a line.\n"
           << (Finding.HasSkippedDelays
                   ? "Longer delays would take long here; to try them, add "
                     "--max-delay 1000.\n"
                   : "If the race is slower than that, raise --max-delay.\n");
  if (Result.Failure.empty() && Result.Comparison.empty())
    outs()
        << "If it exits 0 with wrong numbers, add --reference host, --compare, "
           "--fail-pattern or --check.\n";
}

static void printFailsSynchronized(const ResultTy &Result,
                                   const JournalTy &Journal) {
  const bool IsCured = !Result.Cures.Cures.empty();
  if (IsCured)
    printCures(Result.Cures, Result.Answers.OfCures, Journal);
  else
    printUnproved(Result, Journal);
  if (Result.Cures.Ending == CureFindingTy::OnlyRounding)
    printCures(Result.Cures, Result.Answers.OfCures, Journal);
  outs() << "It fails with everything synchronized (" << Result.Failure
         << "),\nso a missing wait "
         << (hasRace(Journal)
                 ? "after a nowait is not the whole cause, but a race was seen"
                 : "is not the cause")
         << ".\n";
  if (StringRef(Result.Failure).starts_with(JudgeTy::Disagreement))
    outs() << "Two synchronized runs already disagree; see --tolerance and "
              "--ignore-lines.\nTo search for a cure, give --reference in "
              "the place of --compare.\n";
  else if (Result.FailedRuns.empty() ||
           Result.FailedRuns.front() > Result.FirstRun)
    outs() << "The first such run passed, so the failure comes and goes.\n";
  if (Result.Failure == "timed out")
    outs() << "If it only needs more time, set --timeout.\n";
  printLines(readFile(Journal.getPath("failing.report"))->getBuffer());
  if (IsCured)
    return printFindings(Result, Journal);
  if (Result.Cures.Ending == CureFindingTy::OnlyRounding)
    return;
  for (const rt::FindingRecordTy &Finding : groupByCause(Journal.getFindings()))
    if (Finding.LeadScore)
      printLines(Finding.Text);
  printCures(Result.Cures, Result.Answers.OfCures, Journal);
}

static void printNarrowed(const ResultTy &Result, const JournalTy &Journal) {
  const WaitResultTy &Finding = Result.Finding;
  constexpr size_t MaxListed = 16;
  if (!Finding.RunsLeft) {
    outs() << "The runs ran out before one could be judged. Go on with "
              "--resume and a larger --max-runs.\n";
    return;
  }
  outs()
      << "The failure is too rare for the run budget, so no line is blamed.\n";
  if (const auto &Failed = Result.FailedRuns;
      !Failed.empty() && Failed.back() < Result.NumRuns / 4)
    outs() << "It has not failed since run " << Failed.back()
           << ", so that may have been an outage.\n";
  auto List = [&](ArrayRef<unsigned> Numbers, StringRef Remark) {
    for (unsigned Number : Numbers)
      for (const std::string &Path : findSources(Journal.getSites()[Number]))
        outs() << "  " << getPlace(Journal.getSites()[Number], Path) << Remark
               << '\n';
  };
  List(Finding.Sites, " a candidate, not confirmed");
  outs() << "Narrowed down to " << Finding.Suspects.size() << " of "
         << countOf(Journal.getSites().size(), "site") << ":\n";
  List(ArrayRef(Finding.Suspects).take_front(MaxListed), "");
  if (Finding.Suspects.size() > MaxListed)
    outs() << "  and " << Finding.Suspects.size() - MaxListed << " more\n";
  outs() << "Go on with --resume and a larger --max-runs; it may take about "
         << Finding.RunsLeft << " more.\n";
}

std::string getCommand(const JournalTy &Journal, StringRef Name) {
  return readFile(Journal.getPath(Name + ".command"))
      ->getBuffer()
      .rtrim()
      .str();
}

void printVerdict(const ResultTy &Result, const JournalTy &Journal) {
  const VerdictTy Verdict = Result.Finding.Verdict;
  switch (Verdict) {
  case VerdictTy::Found:
    printFound(Result, Journal);
    printFindings(Result, Journal, Result.Finding.Sites);
    break;
  case VerdictTy::NotReproduced:
    printUnproved(Result, Journal);
    printNotReproduced(Result, Journal);
    break;
  case VerdictTy::FailsSynchronized:
    printFailsSynchronized(Result, Journal);
    break;
  case VerdictTy::Inconclusive:
    printUnproved(Result, Journal);
    printNarrowed(Result, Journal);
    break;
  }
  if (const auto Rounding = readFile(Journal.getPath(JudgeTy::RoundingName));
      Rounding->getBufferSize())
    outs() << "Rounding was not taken for a failure, as in "
           << Rounding->getBuffer() << ".\nTo count it, add --tolerance 0.\n";
  if (const auto Varying = readFile(Journal.getPath(JudgeTy::VaryingName));
      Varying->getBufferSize())
    outs() << "A time, or what else varies by itself, was not taken for a "
              "failure, as in "
           << Varying->getBuffer() << ".\n";
  outs() << Result.Comparison;
  for (StringRef Name : {"failing", "passing"})
    if (std::string Command = getCommand(Journal, Name); !Command.empty())
      outs() << "A " << Name << " run is kept in "
             << quote(joinPath(Journal.getFolder(), Name))
             << ".{stdout,stderr,files}; repeat it with\n  " << Command << '\n';
  colored(outs(), Verdict == VerdictTy::Found || !Result.Cures.Cures.empty()
                      ? raw_ostream::GREEN
                      : raw_ostream::YELLOW)
      << getName(Verdict);
  outs() << " after " << countOf(Result.NumRuns, "run") << '\n';
}

} // namespace ompsync
