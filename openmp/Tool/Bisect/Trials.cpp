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

static std::string getKey(const TrialTy &Trial) {
  if (Trial.Kind == TrialKindTy::Untouched)
    return "untouched";
  if (Trial.Kind == TrialKindTy::OnHostAlone)
    return "host";
  if (Trial.Kind > TrialKindTy::OnHostAlone) {
    std::string Settings;
    for (const auto &[Variable, Value] : Trial.Settings)
      Settings += formatv("{0}={1}\n", Variable, Value);
    return formatv("cures/{0:x-}", xxh3_64bits(Settings));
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

static bool curesEverywhere(const TrialTy &Trial) {
  return is_contained(make_second_range(Trial.Settings), "all\n");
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
  if (Timeout == 0 && !FirstRun)
    return rt::CensusTy::read(CensusPath).HasTimeout;
  const double Limit = Timeout > 0 ? Timeout : 10 * FirstSeconds + 10;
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

static Error quoteCommand(const Twine &Problem, StringRef Said) {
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

/// The first run's output becomes the reference, and the second must repeat it.
Error TrialsTy::judgeHostRun(const JobTy &Job, const RunRecordTy &Run) const {
  if (!Run.Failure.empty())
    return quoteCommand(
        "--reference host: it fails with offload disabled too (" + Run.Failure +
            "), so that is no reference",
        readFile(Job.ErrorPath)->getBuffer());
  const auto Output = readFile(Job.OutputPath);
  if (NumTrials == 0)
    return writeFile(Journal.getPath(JudgeTy::ExpectedName),
                     Output->getBuffer());
  if (const std::string Difference = Judge.compareWithExpected(Job, Journal);
      !Difference.empty())
    return createStringError(
        "--reference host: two runs with offload disabled differ (" +
        Difference + "); see --ignore-lines and --tolerance");
  return Error::success();
}

static void takeCures(const TrialTy &Trial, rt::CensusTy &Census,
                      RunRecordTy &Run) {
  if (curesEverywhere(Trial)) {
    Run.Cures = std::move(Census.Cures);
    Run.CuresLeftOut = std::move(Census.CuresLeftOut);
  }
  for (const rt::FindingRecordTy &Finding : Census.Findings)
    for (const uint64_t Occurrence : Finding.Occurrences)
      if (Occurrence >= rt::FirstProbeOccurrence && Finding.Second.Line)
        Run.HostLines.emplace(Occurrence - rt::FirstProbeOccurrence,
                              Finding.Second.getLead());
}

/// This is the part of a run during which its changes to files are in place.
Error TrialsTy::runAndJudge(const TrialTy &Trial, const JobTy &Job,
                            const RunFilesTy &Files, RunRecordTy &Run,
                            bool &MustRepeat) {
  Expected<EndingTy> Ending = Supervisor.run(Job, [&](double Seconds) {
    return !UserFiles.continueRun() ||
           isOverdue(Trial, Files.getCensus(), Seconds);
  });
  if (!Ending || !UserFiles.continueRun())
    return Ending.takeError();
  Run.Failure = Ending->describeFailure();
  Run.Seconds = Ending->Seconds;
  rt::CensusTy Census = rt::CensusTy::read(Files.getCensus());
  const bool IsUntouched = Trial.Kind == TrialKindTy::Untouched;
  if (Ending->Status)
    if (Error Err =
            checkLaunch(Job, Census.HasStarted || !FirstRun || IsUntouched))
      return Err;
  if (Trial.Kind == TrialKindTy::OnHostAlone)
    return judgeHostRun(Job, Run);
  // A stock libomp can crash when it is handed a task while a deferred host
  // kernel has a team. Any wait makes that rarer, and none is missing.
  MustRepeat = Census.HasLibompCrash && !Trial.Deferred.empty();
  if (MustRepeat)
    return Error::success();
  if (!Census.Report.empty())
    if (Error Err = writeFile(Files.getPath(".report"), Census.Report))
      return Err;
  if (Error Err = isFirst(Trial)                    ? takeCensus(Job, Census)
                  : Trial.Kind < TrialKindTy::Cured ? takeNewSites(Census)
                                                    : Error::success())
    return Err;
  takeCures(Trial, Census, Run);
  if (Run.Failure.empty() && Trial.Kind != TrialKindTy::Probed)
    if (Error Err = Judge
                        .judge(Job, Files, Journal, Supervisor, Timeout,
                               /*IsCured=*/Trial.Kind == TrialKindTy::Cured)
                        .moveInto(Run.Failure))
      return Err;
  // The loader may find no runtime without ours, and a run that is only slow
  // gives no sign of life.
  if (IsUntouched && (Ending->Status == W_EXITCODE(127, 0) ||
                      (Ending->HasTimedOut && Timeout == 0)))
    Run.Failure.clear();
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
  bool MustRepeat = false;
  Error Problem = runAndJudge(Trial, *Job, Files, Run, MustRepeat);
  if (Error Err = joinErrors(std::move(Problem),
                             UserFiles.endRun(Files.getPath(".files"))))
    return std::move(Err);
  if (constexpr unsigned MaxCrashes = 4; MustRepeat) {
    if (++NumCrashes < MaxCrashes)
      return execute(Trial, NumCrashes);
    return createStringError(
        "with a nowait deferred, the program's own libomp crashed in " +
        countOf(NumCrashes, "run") +
        " in a row. It does so when kernels on the host device fork teams, "
        "whether or not a wait is missing, so no line is "
        "blamed; run on a GPU, or build with clang 19 for the patched libomp");
  }
  if (Trial.isKept())
    if (Error Err =
            keep(Trial, Files, Run.Failure.empty() ? "passing" : "failing"))
      return std::move(Err);
  if (Error Err = Journal.record(Run))
    return std::move(Err);
  return Run;
}

Expected<OutcomeTy> TrialsTy::run(const TrialTy &Trial,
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
    if (Progress.RunsLeft)
      Line += ", about " +
              describeTime(TotalSeconds / NumTrials * Progress.RunsLeft);
    printProgress(Line);
    if (Error Err = execute(Trial).moveInto(Run))
      return std::move(Err);
  }
  if (isFirst(Trial))
    FirstRun = Run->Number, FirstSeconds = Run->Seconds;
  ++NumTrials;
  TotalSeconds += Run->Seconds;
  if (!Run->Failure.empty() && Trial.isKept()) {
    LastFailure = Run->Failure;
    FailedRuns.push_back(Run->Number);
  } else if (!Run->Failure.empty() && Trial.Kind == TrialKindTy::Untouched) {
    LastFailure = Run->Failure;
  }
  LastRun = std::move(*Run);
  return LastRun.Failure.empty() ? OutcomeTy::Pass : OutcomeTy::Fail;
}

Error TrialsTy::takeReferenceFromHost() {
  for (const char *Phase : {"running with offload disabled",
                            "checking that the host's output repeats"})
    if (Error Err =
            run({{}, {}, TrialKindTy::OnHostAlone}, {Phase}).takeError())
      return Err;
  return Error::success();
}

Expected<OutcomeTy> TrialsTy::runFirst() {
  if (Error Err = Input.open(Journal.getPath("stdin")))
    return std::move(Err);
  if (Error Err = Judge.wantsHostRuns() ? takeReferenceFromHost()
                                        : Judge.storeExpected(Journal))
    return std::move(Err);
  return run({}, {"collecting the sites, with every one synchronized"});
}

} // namespace ompsync
