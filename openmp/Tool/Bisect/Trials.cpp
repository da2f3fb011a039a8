//===- Trials.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search's oracle.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Trials.h"
#include "Support/Text.h"
#include "Tool/Bisect/Conflicts.h"
#include "Tool/Bisect/Hints.h"
#include "Tool/Bisect/HostRuns.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Launch/Cluster.h"
#include "Tool/Launch/Findings.h"
#include "Tool/Launch/InPlay.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

#include <sys/wait.h>

namespace ompsync {

static bool curesEverywhere(const TrialTy &Trial) {
  return is_contained(make_second_range(Trial.Settings), "all\n");
}

static std::string getKey(const TrialTy &Trial) {
  if (Trial.Kind == TrialKindTy::Untouched)
    return "untouched";
  if (Trial.Kind == TrialKindTy::OnHostAlone)
    return Trial.HostChanges ? "host/" + std::to_string(Trial.HostChanges)
                             : "host";
  if (Trial.Kind > TrialKindTy::OnHostAlone) {
    std::string Settings;
    for (const auto &[Variable, Value] : Trial.Settings)
      Settings += formatv("{0}={1}\n", Variable, Value);
    return formatv("cures/{0:x-}{1}", xxh3_64bits(Settings),
                   Trial.ListsCures && !curesEverywhere(Trial) ? "/guess" : "");
  }
  const std::string Sites =
      formatv("{0}", make_range(Trial.Deferred.begin(), Trial.Deferred.end()));
  return formatv("{0:x-}/{1}/{2}/{3}{4}", xxh3_64bits(Sites),
                 Trial.Provocation.DelayMs, Trial.Provocation.Seed,
                 Trial.Kind == TrialKindTy::PluginWaits,
                 Trial.Kind == TrialKindTy::Control ? "/control"
                                                    : join(Trial.Callers, "/"));
}

static std::string describeTime(double Seconds) {
  return Seconds < 100 ? formatv("{0:f0} s", std::max(Seconds, 1.0)).str()
                       : formatv("{0:f0} min", Seconds / 60).str();
}

static bool isMakingProgress(const std::string &Census) {
  return any_of(listFolder(Census), [](const std::string &Path) {
    sys::fs::file_status Status;
    return !sys::fs::status(Path, Status) &&
           std::chrono::system_clock::now() - Status.getLastModificationTime() <
               std::chrono::seconds(5);
  });
}

bool TrialsTy::isOverdue(const TrialTy &Trial, const std::string &CensusPath,
                         double Seconds) const {
  // Nothing says yet how long a run takes, so go by the runtime's watchdog.
  if (Timeout == 0 && !FirstRun && !Trial.HostChanges)
    return rt::CensusTy::read(CensusPath).HasTimeout;
  const double Limit =
      Timeout > 0
          ? Timeout
          : 10 * std::max(FirstSeconds, Trial.HostChanges ? HostSeconds : 0) +
                10;
  // Handing tasks to other threads can be that slow, where cores are scarce.
  constexpr double MaxSlowdown = 20;
  // So can one thread be in the place of a GPU, unless the failure is a hang.
  const bool IsSlowed = Trial.Kind == TrialKindTy::Cured &&
                        !Trial.Settings.empty() && LastFailure != "timed out";
  if (Timeout == 0 && Seconds > Limit && Seconds < MaxSlowdown * Limit &&
      (isMakingProgress(CensusPath) ||
       (IsSlowed && !rt::CensusTy::read(CensusPath).HasTimeout)))
    return false;
  // Our own delays are no sign of a hang.
  return Seconds > Limit &&
         Seconds > Limit + static_cast<double>(
                               rt::CensusTy::read(CensusPath).DelayMs) /
                               1000;
}

Error quoteCommand(const Twine &Problem, StringRef Said) {
  Said = Said.trim();
  return createStringError(
      Problem +
      (Said.empty() ? "" : ". The command said: " + rt::printable(Said)));
}

/// A failure is no evidence if the launcher or the scheduler caused it.
Error TrialsTy::checkLaunch(const JobTy &Job, bool HasStarted) const {
  const auto Errors = readFile(Job.ErrorPath);
  const std::optional<StringRef> Line = findCancellation(Errors->getBuffer());
  if (!Line && HasStarted)
    return Error::success();
  return quoteCommand(
      formatv("run {0} {1}, so it does not count; to go on, add --resume "
              "--work-dir {2}",
              Journal.getNumRuns() + 1,
              Line ? "was ended by Slurm" : "failed before the program started",
              quote(Journal.getFolder())),
      Line.value_or(Errors->getBuffer()));
}

Error TrialsTy::takeCensus(const JobTy &Job, const rt::CensusTy &Census) {
  if (std::optional<std::string> Reason = whyNotInPlay(Census))
    return quoteCommand(*Reason, readFile(Job.ErrorPath)->getBuffer());
  if (!Census.Obstacle.empty())
    return createStringError("no search is possible: " + Census.Obstacle);
  if (Census.HasUnpatchedLibomp)
    return createStringError(
        "the program loads a libomp that is not ours, so no nowait can be "
        "waited for; try --runtime own");
  if (Census.HasProcessWithoutDevice)
    printWarning("some processes found no device and fell back to the host");
  if (std::error_code Failure = sys::fs::copy_file(
          Job.OutputPath, Journal.getPath("reference.stdout")))
    return fileError("copy", Job.OutputPath, Failure);
  if (Error Err = Journal.recordFindings(
          chooseFindings(Census.Findings, /*WithLeads=*/true)))
    return Err;
  return Journal.recordSites(Census.Sites);
}

/// A site that is on no list is deferred in every trial, and its fault would be
/// laid on another.
Error TrialsTy::takeNewSites(const rt::CensusTy &Census) {
  StringSet<> Known;
  for (const rt::SiteRecordTy &Site : Journal.getSites())
    Known.insert(Site.Selector);
  for (const rt::SiteRecordTy &Site : Census.Sites)
    if (Site.IsNowait && Site.isKnown() && !Known.contains(Site.Selector))
      if (Error Err = Journal.recordSites(Site))
        return Err;
  return Error::success();
}

/// Keeps the run's output as NAME.*, with the command that repeats it.
Error TrialsTy::keep(const TrialTy &Trial, const RunFilesTy &Files,
                     StringRef Name) {
  for (const char *Suffix :
       {".stdout", ".stderr", ".sites", ".report", ".files"})
    Files.keep(Name, Suffix);
  WordsTy Words;
  if (!Trial.Deferred.empty())
    Words.push_back("--sites=@" +
                    joinPath(Journal.getFolder(), Name + ".sites"));
  if (Trial.Provocation.DelayMs)
    Words.push_back("--delay=" + std::to_string(Trial.Provocation.DelayMs));
  if (Trial.Provocation.DelayMs && Trial.Provocation.Seed)
    Words.push_back("--seed=" + std::to_string(Trial.Provocation.Seed));
  return writeFile(Journal.getPath(Name + ".command"),
                   spellCommand(Words) + "\n");
}

std::string TrialsTy::spellCommand(const WordsTy &Flags) const {
  WordsTy Words{getOwnName(), "run"};
  append_range(Words, getRuntimeFlags());
  append_range(Words, Flags);
  Words.emplace_back("--");
  append_range(Words, Command);
  return quote(Words) +
         (Input.isEmpty()
              ? ""
              : " < " + quote(joinPath(Journal.getFolder(), "stdin")));
}

static void takeCures(const TrialTy &Trial, rt::CensusTy &Census,
                      RunRecordTy &Run) {
  if (Trial.ListsCures) {
    Run.Cures = std::move(Census.Cures);
    Run.CuresLeftOut = std::move(Census.CuresLeftOut);
  }
  Run.HostLines = std::move(Census.HostLines);
}

/// This is the part of a run during which its changes to files are in place.
Error TrialsTy::runAndJudge(const TrialTy &Trial, const JobTy &Job,
                            const RunFilesTy &Files, RunRecordTy &Run,
                            JudgingTy &Judging) {
  Expected<EndingTy> Ending = Supervisor.run(Job, [&](double Seconds) {
    return !UserFiles.continueRun() ||
           isOverdue(Trial, Files.getCensus(), Seconds);
  });
  if (!Ending || !UserFiles.continueRun())
    return Ending.takeError();
  Run.Failure = Ending->describeFailure();
  Run.Seconds = Ending->Seconds;
  rt::CensusTy Census = rt::CensusTy::read(Files.getCensus());
  Run.DelayMs = Census.DelayMs;
  const bool IsUntouched = Trial.Kind == TrialKindTy::Untouched,
             IsOnHost = Trial.Kind == TrialKindTy::OnHostAlone;
  if (Ending->Status)
    if (Error Err = checkLaunch(Job, Census.HasStarted || !FirstRun ||
                                         IsUntouched || IsOnHost))
      return Err;
  if (IsOnHost)
    return Error::success();
  // A stock libomp can crash when it is handed a task while a deferred host
  // kernel has a team. Any wait makes that rarer, and none is missing.
  Judging.MustRepeat = Census.HasLibompCrash && !Trial.Deferred.empty();
  if (Judging.MustRepeat)
    return Error::success();
  if (!Census.Report.empty())
    if (Error Err = writeFile(Files.getPath(".report"), Census.Report))
      return Err;
  if (Error Err = isFirst(Trial)                    ? takeCensus(Job, Census)
                  : Trial.Kind < TrialKindTy::Cured ? takeNewSites(Census)
                                                    : Error::success())
    return Err;
  takeCures(Trial, Census, Run);
  // The loader may find no runtime without ours, and a run that is only slow
  // gives no sign of life.
  if (IsUntouched && (Ending->Status == W_EXITCODE(127, 0) ||
                      (Ending->HasTimedOut && Timeout == 0))) {
    Run.Failure.clear();
    return Error::success();
  }
  if (Ending->HasTimedOut || WIFSIGNALED(Ending->Status))
    return Error::success();
  const std::string Status = std::exchange(Run.Failure, "");
  if (Judge.expects(Status))
    if (Error Err = Judge
                        .judge(Job, Files, Journal, Supervisor, Timeout,
                               /*IsCured=*/Trial.Kind >= TrialKindTy::Cured)
                        .moveInto(Run.Failure))
      return Err;
  if (Run.Failure.empty())
    Judging.Ending = Status;
  Judging.HasSeveralProcesses =
      Census.NumProcesses > 1 || mayReachOtherNodes(Command);
  return Error::success();
}

Expected<RunRecordTy> TrialsTy::execute(const TrialTy &Trial,
                                        unsigned NumCrashes) {
  const RunFilesTy Files(Journal);
  Expected<JobTy> Job =
      makeJob(Command, Trial, Files, Journal, isFirst(Trial), Timeout);
  if (!Job)
    return Job.takeError();
  Job->Input = &Input;
  if (Error Err = UserFiles.beginRun(Files.getCensus()))
    return std::move(Err);
  RunRecordTy Run{getKey(Trial), ""};
  JudgingTy Judging;
  Error Problem = runAndJudge(Trial, *Job, Files, Run, Judging);
  if (Error Err = joinErrors(std::move(Problem),
                             UserFiles.endRun(Files.getPath(".files"))))
    return std::move(Err);
  if (constexpr unsigned MaxCrashes = 4; Judging.MustRepeat) {
    if (++NumCrashes < MaxCrashes)
      return execute(Trial, NumCrashes);
    return createStringError(
        "with a nowait deferred, the program's own libomp crashed in " +
        countOf(NumCrashes, "run") +
        " in a row. It does so when kernels on the host device fork teams, "
        "whether or not a wait is missing, so no line is "
        "blamed; run on a GPU, or build with clang 19 for the patched libomp");
  }
  if (Judging.Ending)
    if (Error Err = Judge
                        .compare({Files.getCensus(), *Judging.Ending},
                                 Judging.HasSeveralProcesses, Journal)
                        .moveInto(Run.Failure))
      return std::move(Err);
  if (Trial.Kind == TrialKindTy::OnHostAlone)
    for (const char *Suffix : {".stdout", ".stderr", ".files"})
      Files.keep(nameHostRun(Trial.HostChanges), Suffix);
  if (Trial.isKept())
    if (Error Err =
            keep(Trial, Files, Run.Failure.empty() ? "passing" : "failing"))
      return std::move(Err);
  if (Error Err = Journal.record(Run))
    return std::move(Err);
  return Run;
}

Expected<OutcomeTy> TrialsTy::runOnce(const TrialTy &Trial,
                                      const ProgressTy &Progress) {
  std::optional<RunRecordTy> Run = Journal.takeStored(getKey(Trial));
  if (!Run) {
    if (FirstRun && Journal.getNumRuns() >= MaxRuns)
      return OutcomeTy::NotRun;
    std::string Line =
        formatv("run {0}: {1}", Journal.getNumRuns() + 1, Progress.Phase);
    if (Progress.SitesLeft)
      Line += ", " +
              countOf(Progress.SitesLeft,
                      Trial.Kind == TrialKindTy::Cured ? "cure" : "site") +
              " left";
    if (Progress.RunsLeft && NumTrials)
      Line += ", about " +
              describeTime(TotalSeconds / NumTrials * Progress.RunsLeft);
    printProgress(Line);
    if (Error Err = execute(Trial).moveInto(Run))
      return std::move(Err);
  }
  account(Trial, *Run);
  LastRun = std::move(*Run);
  return LastRun.Failure.empty() ? OutcomeTy::Pass : OutcomeTy::Fail;
}

void TrialsTy::account(const TrialTy &Trial, const RunRecordTy &Run) {
  HasPassedUnchecked |=
      Trial.isKept() && !isFirst(Trial) && Run.Failure.empty();
  if (isFirst(Trial))
    FirstRun = Run.Number, FirstSeconds = Run.Seconds;
  if (Trial.Kind == TrialKindTy::OnHostAlone &&
      !(Trial.HostChanges & ~OneThread))
    HostSeconds = Run.Seconds;
  ++NumTrials;
  TotalSeconds += Run.Seconds;
  const double Delayed =
      std::min(Run.Seconds, static_cast<double>(Run.DelayMs) / 1000);
  DelaySeconds += Delayed;
  if (Trial.Provocation.DelayMs >= LongestDelayMs)
    LongestDelayMs = Trial.Provocation.DelayMs, LongestDelaySeconds = Delayed;
  if (!Run.Failure.empty() &&
      (Trial.isKept() || Trial.Kind == TrialKindTy::Untouched))
    LastFailure = Run.Failure;
  if (!Run.Failure.empty() && Trial.isKept())
    FailedRuns.push_back(Run.Number);
}

double TrialsTy::getDelayBudget() const {
  return std::max(20.0, 10 * FirstSeconds);
}

bool TrialsTy::hasTimeFor(uint32_t DelayMs) const {
  // A shorter delay makes more tasks late, so it may take as long.
  const double Seconds =
      LongestDelaySeconds *
      std::max(1.0, DelayMs / std::max<double>(LongestDelayMs, 1));
  return !DelayMs || DelaySeconds + Seconds <= getDelayBudget();
}

Expected<OutcomeTy> TrialsTy::run(const TrialTy &Trial,
                                  const ProgressTy &Progress) {
  const unsigned NumRunsBefore = Journal.getNumRuns();
  const bool IsFirst = isFirst(Trial);
  Expected<OutcomeTy> Outcome = runOnce(Trial, Progress);
  if (!Outcome || *Outcome == OutcomeTy::NotRun || !Judge.getReference())
    return Outcome;
  // The threads of a kernel race on the host too, where that may have made the
  // reference wrong, or hidden the failure as something that varies.
  const bool HasRacingKernel =
      any_of(Journal.getFindings(), [](const rt::FindingRecordTy &Finding) {
        return Finding.Kind == "kernel-race" && !Finding.LeadScore;
      });
  // A saved output costs no such runs until it has to be doubted.
  const bool IsInDoubt =
      JudgeTy::isReferenceTheHost()
          ? IsFirst && HasRacingKernel
          : !HasLearnt &&
                StringRef(LastRun.Failure).starts_with(ReferenceTy::Mismatch);
  if (!IsInDoubt)
    return Outcome;
  const bool WasMade = Journal.getNumRuns() > NumRunsBefore;
  HasLearnt = true;
  Expected<LearntTy> Learnt =
      learnFromHost(*this, Judge, Journal, HasRacingKernel);
  if (!Learnt)
    return Learnt.takeError();
  if (*Learnt == LearntTy::NothingNew)
    return Outcome;
  // The run has been misjudged, perhaps.
  Journal.removeScratch(JudgeTy::RoundingName);
  Journal.removeScratch(JudgeTy::VaryingName);
  if (Trial.isKept() && WasMade)
    Journal.removeScratch(*Outcome == OutcomeTy::Fail ? "failing."
                                                      : "passing.");
  if (Trial.isKept() && *Outcome == OutcomeTy::Fail)
    FailedRuns.pop_back(), LastFailure.clear();
  if (*Learnt == LearntTy::OutOfRuns)
    return OutcomeTy::NotRun;
  Outcome = runOnce(Trial, Progress);
  if (IsFirst)
    FirstRun = LastRun.Number, HasPassedUnchecked = false;
  return Outcome;
}

void TrialsTy::printEstimate(bool HasFailed) const {
  const bool HasHint =
      HasFailed ? !makeHints(Journal).empty() : hasRace(Journal);
  const bool IsProvoked = !HasFailed && hasNowait(Journal);
  const unsigned NumRuns = !HasHint && (HasFailed || IsProvoked) ? 20 : 6;
  const double Delays = IsProvoked && !HasHint ? getDelayBudget() : 0;
  printNote(formatv("run {0}: took {1:f1} s, so the search is likely to take "
                    "about {2} more runs, or {3}",
                    FirstRun, FirstSeconds, NumRuns,
                    describeTime(NumRuns * FirstSeconds + Delays)));
}

Expected<OutcomeTy> TrialsTy::runFirst() {
  if (Error Err = Input.open(Journal.getPath("stdin")))
    return std::move(Err);
  if (Error Err =
          JudgeTy::isReferenceTheHost()
              ? learnFromHost(*this, Judge, Journal, /*OnOneThread=*/false)
                    .takeError()
              : Judge.takeSavedOutput(Journal))
    return std::move(Err);
  const unsigned NumRunsBefore = Journal.getNumRuns();
  Expected<OutcomeTy> Outcome =
      run({}, {"checking, with every site synchronized"});
  if (Outcome && Journal.getNumRuns() > NumRunsBefore)
    printEstimate(*Outcome == OutcomeTy::Fail);
  return Outcome;
}

} // namespace ompsync
