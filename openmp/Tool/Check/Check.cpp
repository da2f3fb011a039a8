//===- Check.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// omp-sync check: run a command once, and sum up what its processes have found.
//
//===----------------------------------------------------------------------===//

#include "Formats/SiteList.h"
#include "Support/Boolean.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Common/SARIF.h"
#include "Tool/Fix/Fixer.h"
#include "Tool/Launch/Findings.h"
#include "Tool/Launch/Foreground.h"
#include "Tool/Launch/InPlay.h"
#include "Tool/Launch/Run.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/wait.h>
#include <unistd.h>

namespace ompsync {

static cl::opt<std::string> FindingsPath(
    "json", cl::sub(CheckCommand), cl::value_desc("file"),
    cl::desc(
        "Write the findings as JSON; %p is the pid, %h the host, %r the rank"));
static cl::opt<bool>
    Strict("strict", cl::sub(CheckCommand),
           cl::desc("Show every lead, and fail on any finding or lead"));
static cl::opt<std::string> SARIFPath(
    "sarif", cl::sub(CheckCommand), cl::value_desc("file"),
    cl::desc("Write the findings as SARIF; the name is as for --json"));
namespace {
enum class LevelTy : uint8_t { Certain, Possible, Lead };
} // namespace
static cl::opt<LevelTy>
    FailOn("fail-on", cl::sub(CheckCommand), cl::value_desc("level"),
           cl::desc("The weakest that makes the exit status 1"),
           cl::init(LevelTy::Certain),
           cl::values(clEnumValN(LevelTy::Certain, "certain", "the default"),
                      clEnumValN(LevelTy::Possible, "possible",
                                 "possible findings too"),
                      clEnumValN(LevelTy::Lead, "lead", "leads too")));
static cl::list<std::string> SuppressPaths(
    "suppress", cl::sub(CheckCommand), cl::value_desc("file"),
    cl::desc("Count, and do not show, what is at or called from these sites; "
             "several files add up"));
static cl::opt<std::string>
    Pages("pages", cl::sub(CheckCommand), cl::value_desc("bool"),
          cl::desc("Protect the host's pages to see accesses (default: on)"));
static cl::opt<std::string>
    Guards("guards", cl::sub(CheckCommand), cl::value_desc("bool"),
           cl::desc("Pad device buffers to see overruns (default: on)"));

namespace {
struct TallyTy {
  size_t NumCertain = 0, NumPossible = 0, NumSuppressed = 0;
  size_t NumLeads = 0, NumHiddenLeads = 0;
};
} // namespace

/// Each file is read once, since it may be a pipe.
static Expected<std::vector<rt::SiteListTy>> readSuppressions() {
  std::vector<rt::SiteListTy> Lists;
  for (const std::string &Path : SuppressPaths)
    if (Error Err = rt::SiteListTy::fromSetting("@" + Path)
                        .moveInto(Lists.emplace_back()))
      return createStringError("--suppress: " + toString(std::move(Err)));
  return Lists;
}

static void warnOfUnmatched(MutableArrayRef<rt::SiteListTy> Lists,
                            ArrayRef<rt::FindingRecordTy> Findings) {
  for (auto [List, Path] : zip(Lists, SuppressPaths)) {
    for (const rt::FindingRecordTy &Finding : Findings)
      Finding.isMatchedBy(List);
    for (const StringRef Selector : List.getUnmatched())
      printWarning("'" + rt::printable(Selector) + "' in " + quote(Path) +
                   " matched no finding");
  }
}

static Error prepare(SettingsTy &Settings) {
  if (Error Err = addFlags(CheckCommand, Settings))
    return Err;
  for (const auto &[Flag, Variable] :
       {std::pair(&Pages, &*rt::PagesVariable),
        std::pair(&Guards, &*rt::GuardsVariable)}) {
    if (!Flag->getNumOccurrences())
      continue;
    if (!rt::parseBool(*Flag))
      return createStringError(
          "--" + Flag->ArgStr + "=" + quote(*Flag) +
          ": expected 1, true, on, yes, 0, false, off or no");
    Settings[Variable] = *Flag;
  }
  for (cl::opt<std::string> *Output : {&FindingsPath, &SARIFPath}) {
    if (!Output->getNumOccurrences())
      continue;
    if (Error Err = chooseJSONOutput(expandOutputName(*Output))
                        .moveInto(Output->getValue()))
      return Err;
  }
  if (!SARIFPath.empty() && SARIFPath == FindingsPath)
    return createStringError("--json and --sarif need a file each");
  if (Error Err = choosePatchOutput({FindingsPath, SARIFPath}))
    return Err;
  if (Strict && !FailOn.getNumOccurrences())
    FailOn = LevelTy::Lead;
  return addCheckSettings(Settings, /*IsQuiet=*/false);
}

static std::string describeOutcome(const rt::CoverageTy &Coverage,
                                   const TallyTy &Tally, int Status) {
  std::string Line =
      formatv("checked {0}: {1} certain and {2}",
              countOf(Coverage.NumTasks, "nowait task"), Tally.NumCertain,
              countOf(Tally.NumPossible, "possible finding"));
  if (Tally.NumSuppressed)
    Line += formatv(", and {0} suppressed", Tally.NumSuppressed);
  if (Tally.NumLeads)
    Line += "; " + countOf(Tally.NumLeads, "lead");
  if (Tally.NumHiddenLeads)
    Line += Tally.NumHiddenLeads == Tally.NumLeads
                ? " not shown (see --strict)"
                : formatv(", of which {0} not shown (see --strict)",
                          Tally.NumHiddenLeads)
                      .str();
  if (const rt::ReplayCountsTy &Counts = Coverage.Replay; Counts.NumKernels)
    Line +=
        formatv("; replayed {0} of {1}, in {2} of {3} launch{4}",
                Counts.NumKernelsReplayed, countOf(Counts.NumKernels, "kernel"),
                Counts.NumLaunchesReplayed, Counts.NumLaunches,
                Counts.NumLaunches == 1 ? "" : "es");
  if (Coverage.NumUnwatched)
    Line += "; to save time, the host's reads went unwatched after " +
            countOf(Coverage.NumUnwatched, "construct");
  if (WIFSIGNALED(Status))
    Line +=
        formatv("; the program died of signal {0} ({1}), so what would have "
                "followed was not checked",
                WTERMSIG(Status), strsignal(WTERMSIG(Status)));
  constexpr size_t NumShown = 4;
  const ArrayRef<std::string> Gaps = Coverage.Gaps;
  if (!Gaps.empty())
    Line += "; not watched in full: " + join(Gaps.take_front(NumShown), "; ");
  if (Gaps.size() > NumShown)
    Line += formatv("; and {0} more (see --json)", Gaps.size() - NumShown);
  if (!Coverage.NotChecked.empty())
    Line += "; not checked: " + join(Coverage.NotChecked, "; ");
  return Line;
}

static std::string formatFindings(ArrayRef<rt::FindingRecordTy> Findings,
                                  const rt::CoverageTy &Coverage,
                                  const TallyTy &Tally, bool IsChecked) {
  json::Array List;
  for (const rt::FindingRecordTy &Finding : Findings)
    List.push_back(Finding.toJSON());
  return formatv("{0:2}\n",
                 json::Value(json::Object{
                     {"version", rt::FindingsVersion},
                     {"findings", std::move(List)},
                     {"checked", IsChecked},
                     {"tasks", Coverage.NumTasks},
                     {"replay", Coverage.Replay.toJSON()},
                     {"unwatched_constructs", Coverage.NumUnwatched},
                     {"certain", Tally.NumCertain},
                     {"possible", Tally.NumPossible},
                     {"leads", Tally.NumLeads},
                     {"suppressed", Tally.NumSuppressed},
                     {"not_watched", json::Array(Coverage.Gaps)},
                     {"not_checked", json::Array(Coverage.NotChecked)}}));
}

static void printOthers(const rt::FindingRecordTy &Finding) {
  constexpr size_t NumShown = 12;
  WordsTy Lines;
  for (const auto &[Side, _] : ArrayRef(Finding.Others).take_front(NumShown))
    Lines.push_back(Side.getLead().describe());
  if (Finding.Others.size() > NumShown)
    Lines.push_back(
        formatv("{0} more (see --json)", Finding.Others.size() - NumShown));
  if (!Lines.empty())
    printNote(formatv("the {0} of {1} also has a side at {2}", Finding.Kind,
                      Finding.First.getLead().describe(), join(Lines, ", ")));
}

/// Counts, and returns what the user is shown.
static std::vector<rt::FindingRecordTy>
tallyFindings(ArrayRef<rt::FindingRecordTy> All, bool HasFailed,
              TallyTy &Tally) {
  std::vector<rt::FindingRecordTy> Findings =
      groupByCause(chooseFindings(All, /*WithLeads=*/true, SIZE_MAX));
  for (const rt::FindingRecordTy &Finding : Findings)
    ++(Finding.IsCertain   ? Tally.NumCertain
       : Finding.LeadScore ? Tally.NumLeads
                           : Tally.NumPossible);
  constexpr size_t BestFew = 3;
  if (!Strict)
    Tally.NumHiddenLeads =
        Tally.NumLeads -
        std::min(Tally.NumLeads,
                 HasFailed || FailOn == LevelTy::Lead ? BestFew : 0);
  Findings.resize(Findings.size() - Tally.NumHiddenLeads);
  Tally.NumSuppressed =
      count_if(All, std::mem_fn(&rt::FindingRecordTy::IsSuppressed));
  return Findings;
}

/// Prints what no process has. The finding gets the advice that its source
/// allows, which its process could not see.
static FixTy showFinding(rt::FindingRecordTy &Finding, FixerTy &Fixer) {
  FixTy Fix = Fixer.fix(Finding);
  const bool IsNew = !StringRef(Finding.Advice).starts_with(Fix.Advice);
  Fix.reword(Finding);
  // A lead, or one whose process died before it had shown it.
  if (!Finding.IsShown)
    rt::writeAll(STDERR_FILENO, Finding.Text);
  printOthers(Finding);
  if (!Fix.Edits.empty() || IsNew || (wantsPatch() && !Fix.WhyNone.empty()))
    printNote(
        formatv("to fix the {0} at {1}, {2}\n{3}",
                StringRef(Finding.Kind).ends_with("race") ? "race" : "finding",
                Finding.First.getLead().describe(), Fix.Advice,
                StringRef(Fix.formatLines()).rtrim('\n')));
  return Fix;
}

Expected<int> checkMain(const WordsTy &Command) {
  if (Command.empty())
    return createStringError(
        "no command to run; try `omp-sync check -- ./app`");
  SettingsTy Settings;
  if (Error Err = prepare(Settings))
    return std::move(Err);
  Expected<std::vector<rt::SiteListTy>> Suppressions = readSuppressions();
  if (!Suppressions)
    return Suppressions.takeError();
  ForegroundNeedsTy Needs{/*Stdout=*/!FindingsPath.empty() ||
                              !SARIFPath.empty() || wantsPatch(),
                          /*Census=*/true};
  for (const rt::SiteListTy &List : *Suppressions)
    Needs.Files[rt::SuppressVariable] += List.toFileText();
  Expected<ForegroundRunTy> Run = runInForeground(Command, Settings, Needs);
  if (!Run)
    return Run.takeError();

  const rt::CensusTy &Census = Run->Census;
  TallyTy Tally;
  std::vector<rt::FindingRecordTy> Findings =
      tallyFindings(Census.Findings, Run->Status != 0, Tally);
  FixerTy Fixer(Census.Sites, Census.Findings, Command);
  std::vector<FixTy> Fixes;
  Fixes.reserve(Findings.size());
  for (rt::FindingRecordTy &Finding : Findings)
    Fixes.push_back(showFinding(Finding, Fixer));

  std::optional<std::string> Reason =
      Census.Report.empty() && Census.Findings.empty() ? whyNotInPlay(Census)
                                                       : std::nullopt;
  if (!Reason && !Census.Unchecked.empty())
    Reason = Census.Unchecked;
  if (!Reason && !Census.HasChecked)
    Reason = std::string(rt::CheckVariable) +
             " did not reach the program; have its launcher forward that";
  const bool IsComplete =
      !Reason && Run->WhyCensusIsPartial.empty() && Census.Obstacle.empty();
  if (!Run->WhyCensusIsPartial.empty()) {
    printError("the result is not known in full, for a process " +
               Run->WhyCensusIsPartial);
  } else if (Reason) {
    printError("nothing was checked, for " + *Reason);
  } else if (!IsComplete) {
    printError("not all was checked, for " + Census.Obstacle);
  } else {
    warnOfUnmatched(*Suppressions, Census.Findings);
    printNote(describeOutcome(Census.Coverage, Tally, Run->Status));
  }
  if (!FindingsPath.empty())
    if (Error Err =
            writeFile(FindingsPath, formatFindings(Findings, Census.Coverage,
                                                   Tally, IsComplete)))
      return std::move(Err);
  if (!SARIFPath.empty()) {
    SARIFTy Results(Census.Sites, Command);
    for (const auto &[Finding, Fix] : zip(Findings, Fixes)) {
      Results.add(Finding);
      Results.addFix(Fix.Advice, Fix.Edits);
    }
    if (Error Err = writeFile(SARIFPath,
                              Results.format(IsComplete, Census.Coverage.Gaps)))
      return std::move(Err);
  }
  if (Error Err = Fixer.writePatch())
    return std::move(Err);
  if (Run->Status)
    return Run->passOn();
  if (!IsComplete)
    return UsageExit;
  return Tally.NumCertain ||
                 (FailOn >= LevelTy::Possible && Tally.NumPossible) ||
                 (FailOn == LevelTy::Lead && Tally.NumLeads)
             ? 1
             : 0;
}

} // namespace ompsync
