//===- Bisect.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// omp-sync bisect: finds the waits, or else the cures, that remove a failure.
//
//===----------------------------------------------------------------------===//

#include "Core/Options.h"
#include "Tool/Bisect/Conflicts.h"
#include "Tool/Bisect/Trials.h"
#include "Tool/Bisect/Verdict.h"
#include "Tool/Common/Binary.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Launch/Cluster.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace ompsync {

static cl::opt<std::string>
    JSONPath("json", cl::sub(BisectCommand), cl::value_desc("file"),
             cl::desc("Also write the verdict as JSON"));
static cl::opt<std::string>
    VerdictSARIFPath("sarif", cl::sub(BisectCommand), cl::value_desc("file"),
                     cl::desc("Also write the verdict as SARIF"));
static cl::opt<std::string>
    WorkFolder("work-dir", cl::sub(BisectCommand), cl::value_desc("dir"),
               cl::desc("Keep the search here, where all nodes see it "
                        "(default: omp-sync-bisect.N)"));
static cl::opt<bool> Resume(
    "resume", cl::sub(BisectCommand),
    cl::desc("Go on with the search in the work folder, if it holds one"));
static cl::opt<double> Timeout(
    "timeout", cl::sub(BisectCommand), cl::value_desc("s"),
    cl::desc(
        "A run this long fails (default: ten times the first run, plus 10 s)"));
static cl::opt<unsigned>
    MaxRuns("max-runs", cl::sub(BisectCommand), cl::value_desc("n"),
            cl::init(300),
            cl::desc("Give up after this many runs in all (default: 300)"));
static cl::opt<unsigned>
    MaxDelay("max-delay", cl::sub(BisectCommand), cl::value_desc("ms"),
             cl::init(1000),
             cl::desc("The longest delay with which to provoke a race "
                      "(default: 1000, if that does not take long)"));

static cl::opt<bool> NoCures(
    "no-cures", cl::sub(BisectCommand),
    cl::desc("Stop if it fails with everything synchronized, and try no cure"));

static Error checkUsage(const WordsTy &Command) {
  if (Command.empty())
    return createStringError(
        "no command to run; try `omp-sync bisect -- ./app`");
  if (!std::isfinite(Timeout) || Timeout < 0)
    return createStringError("--timeout takes seconds, such as 60 or 0.5");
  if (MaxRuns == 0)
    return createStringError("--max-runs must be at least 1");
  if (MaxDelay > rt::OptionsTy::MaxDelayMs)
    return createStringError("--max-delay can be at most " +
                             Twine(rt::OptionsTy::MaxDelayMs));
  if (Error Err = getReplayOptions().takeError())
    return Err;
  // Now, and not after an hour's search. The work folder is yet to be made.
  for (cl::opt<std::string> *Path : {&JSONPath, &VerdictSARIFPath})
    if (!Path->empty() && (WorkFolder.empty() || sys::fs::exists(WorkFolder) ||
                           sys::path::parent_path(*Path) != WorkFolder))
      if (Error Err = chooseJSONOutput(*Path).moveInto(Path->getValue()))
        return Err;
  if (!JSONPath.empty() && JSONPath == VerdictSARIFPath)
    return createStringError("--json and --sarif need a file each");
  return choosePatchOutput({JSONPath, VerdictSARIFPath});
}

/// What must be the same for the outcomes on record to hold.
static std::string getIdentity(const WordsTy &Command, const JudgeTy &Judge) {
  WordsTy Words = Command;
  append_range(Words, Judge.getOptions());
  Words.push_back(std::to_string(MaxDelay));
  Words.emplace_back(wantsHostQueues() ? "host-queues" : "");
  if (getRuntimeChoice() != rt::RuntimeChoiceTy::Auto)
    Words.push_back(getRuntimeFlags().back());
  append_range(Words, cantFail(getReplayOptions()));
  // Behind a launcher, the program can be any of the words.
  for (const std::string &Word : Command)
    if (sys::fs::can_execute(Word))
      Words.push_back(getFileStamp(Word));
  return quote(Words);
}

/// The same, of what format 1 did not hold.
static std::string getContext(const WordsTy &Command) {
  WordsTy Words{std::to_string(Timeout), JudgeTy::getTolerance()};
  for (const std::string &Word : Command)
    Words.push_back(getFileStamp(findProgram(Word)));
  return quote(Words);
}

static Error lacksLineTables(const rt::SiteRecordTy &Site) {
  return createStringError(
      "the search leads to code in " + quote(Site.Module) +
      " whose line is unknown; compile it with -gline-tables-only or -g" +
      (Site.IsCall ? ", and see that llvm-symbolizer is installed" : ""));
}

static Expected<ResultTy> find(TrialsTy &Trials, const JournalTy &Journal) {
  WaitResultTy Finding;
  std::map<unsigned, rt::FrameTy> Callers;
  auto GetResult = [&] {
    return ResultTy{Finding,
                    Journal.getNumRuns(),
                    Trials.getLastFailure(),
                    Trials.getFailedRuns(),
                    Callers,
                    Trials.getFirstRun()};
  };
  Expected<OutcomeTy> First = Trials.runFirst();
  if (!First)
    return First.takeError();
  if (*First != OutcomeTy::Pass) {
    Finding.Verdict = *First == OutcomeTy::Fail ? VerdictTy::FailsSynchronized
                                                : VerdictTy::Inconclusive;
    return GetResult();
  }
  const std::vector<rt::SiteRecordTy> &Sites = Journal.getSites();
  if (Sites.size() == 1 && !Sites.front().isKnown())
    return lacksLineTables(Sites.front());

  Error Problem = Error::success();
  size_t NumSites = 0;
  auto Ask = [&](const TrialTy &Trial, const ProgressTy &Progress) {
    // The program's own runtime has no waits in its plugin.
    if (Trial.Kind == TrialKindTy::PluginWaits && Sites.front().IsOwnRuntime)
      return OutcomeTy::Fail;
    if (Problem)
      return OutcomeTy::NotRun;
    Expected<OutcomeTy> Outcome = Trials.run(Trial, Progress);
    if (!Outcome)
      Problem = Outcome.takeError();
    return Problem || Sites.size() != NumSites ? OutcomeTy::NotRun : *Outcome;
  };
  auto HasTimeFor = [&](uint32_t DelayMs) {
    return Trials.hasTimeFor(DelayMs);
  };
  // What was learnt without a site does not hold with it.
  do {
    NumSites = Sites.size();
    ProblemTy Task{
        static_cast<unsigned>(NumSites), MaxDelay, {}, hasNowait(Journal)};
    if (!MaxDelay.getNumOccurrences())
      Task.HasTimeFor = HasTimeFor;
    for (unsigned Number = 0; Number < NumSites; ++Number)
      if (!findConflicts(Sites[Number], Journal).empty())
        Task.SeenRacing.push_back(Number);
    Finding = search(Task, Ask);
  } while (!Problem && Sites.size() != NumSites);
  if (Finding.Verdict == VerdictTy::Found)
    Callers = narrowToCallers(Finding, Journal, Ask);
  if (Problem)
    return std::move(Problem);
  for (unsigned Number : Finding.Sites)
    if (Finding.Verdict == VerdictTy::Found && !Sites[Number].isKnown())
      return lacksLineTables(Sites[Number]);
  if (Finding.Verdict == VerdictTy::FailsSynchronized && isMPIRank() &&
      Trials.getFailedRuns().size() + Trials.getFirstRun() ==
          Journal.getNumRuns())
    return createStringError(
        "each run but the first has failed, as it would if the program uses "
        "MPI, which starts only once in a "
        "rank. Put the search outside the launcher, as in `omp-sync bisect -- "
        "srun ./app`");
  return GetResult();
}

static Expected<ResultTy> findWaitsOrCures(TrialsTy &Trials,
                                           const JournalTy &Journal) {
  Expected<ResultTy> Result = find(Trials, Journal);
  // Where runs only disagree, nothing says which of them is right.
  if (!Result || Result->Finding.Verdict != VerdictTy::FailsSynchronized ||
      NoCures || StringRef(Result->Failure).starts_with(JudgeTy::Disagreement))
    return Result;
  if (Error Err = findCures(Trials, Journal).moveInto(Result->Cures))
    return std::move(Err);
  Result->NumRuns = Journal.getNumRuns();
  return Result;
}

/// Sets \p Interrupt if a signal has ended the search.
static Expected<ResultTy> runSearch(const WordsTy &Command, JudgeTy Judge,
                                    JournalTy &Journal, int &Interrupt) {
  // This comes first, since a run may have changed the program itself.
  UserFilesTy UserFiles(Journal);
  if (Error Err = UserFiles.open())
    return std::move(Err);
  Journal.removeScratch(rt::saved::ScratchPrefix);
  if (Error Err =
          Journal.load(getIdentity(Command, Judge), getContext(Command)))
    return std::move(Err);
  if (Journal.getNumRuns())
    printNote("resuming the search in " + quote(Journal.getFolder()) +
              " after " + countOf(Journal.getNumRuns(), "run"));

  const GuardianTy Guardian(
      Journal.getPath(rt::saved::ScratchPrefix), UserFiles.getLock(),
      [&] { consumeError(UserFiles.undoAbandonedRun(/*IsLate=*/false)); });
  SupervisorTy Supervisor(Guardian);
  TrialsTy Trials(Command, std::move(Judge), Timeout, MaxRuns, Journal,
                  Supervisor, UserFiles);
  Expected<ResultTy> Result = findWaitsOrCures(Trials, Journal);
  clearProgress();
  Interrupt = Supervisor.getInterrupt();
  if (const ReferenceTy *Reference = Trials.getJudge().getReference();
      Result && Reference)
    Result->Comparison = Reference->describe();
  return Result;
}

Expected<int> bisectMain(const WordsTy &Command) {
  if (Error Err = checkUsage(Command))
    return std::move(Err);
  Expected<JudgeTy> Judge = JudgeTy::create();
  if (!Judge)
    return Judge.takeError();
  JournalTy Journal;
  if (Error Err = Journal.open(WorkFolder, Resume))
    return std::move(Err);
  int Interrupt = 0;
  Expected<ResultTy> Result =
      runSearch(Command, std::move(*Judge), Journal, Interrupt);
  Journal.removeIfUnused();
  if (Interrupt) {
    if (Error Err =
            handleErrors(Result.takeError(), [](const InterruptTy &) {}))
      printError(toString(std::move(Err)));
    printNote("interrupted after " + countOf(Journal.getNumRuns(), "run") +
              (Journal.getNumRuns() ? "; to go on, add --resume --work-dir " +
                                          quote(Journal.getFolder())
                                    : ""));
    dieBy(Interrupt);
  }
  if (!Result)
    return Result.takeError();

  FixerTy Fixer(Journal.getSites(), Journal.getFindings(), Command);
  Result->Answers = findAnswers(Result->Finding, Result->Cures, Journal, Fixer);
  printVerdict(*Result, Journal);
  outs().flush();
  // A reader that has gone, such as head, is no reason to lose the JSON file.
  outs().clear_error();
  if (!JSONPath.empty())
    if (Error Err = writeFile(JSONPath, formatVerdict(*Result, Journal)))
      return std::move(Err);
  if (!VerdictSARIFPath.empty())
    if (Error Err =
            writeFile(VerdictSARIFPath, formatVerdictAsSARIF(*Result, Journal)))
      return std::move(Err);
  if (Error Err = Fixer.writePatch())
    return std::move(Err);
  return static_cast<int>(Result->Finding.Verdict);
}

} // namespace ompsync
