//===- Trials.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search's oracle: runs the user's command once for each trial.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_TRIALS_H
#define OMPSYNC_TOOL_BISECT_TRIALS_H

#include "Tool/Bisect/Journal.h"
#include "Tool/Bisect/Judge.h"
#include "Tool/Bisect/Search.h"
#include "Tool/Bisect/UserFiles.h"

namespace ompsync {

/// Returns an error that ends with what the command has \p Said.
Error quoteCommand(const Twine &Problem, StringRef Said);

class TrialsTy {
public:
  /// With a \p Timeout of 0, the limit follows from the first run.
  TrialsTy(WordsTy Command, JudgeTy Judge, double Timeout, unsigned MaxRuns,
           JournalTy &Journal, SupervisorTy &Supervisor, UserFilesTy &UserFiles)
      : Command(std::move(Command)), Judge(std::move(Judge)), Timeout(Timeout),
        MaxRuns(MaxRuns), Journal(Journal), Supervisor(Supervisor),
        UserFiles(UserFiles) {}

  /// Runs with everything synchronized, which also collects the sites. Returns
  /// an error if the runtime was not in play.
  Expected<OutcomeTy> runFirst();

  /// The trial is not run if it is not on record and the runs have run out.
  /// If the judge turns out to need runs with offload disabled, they are made,
  /// and the trial is run again.
  Expected<OutcomeTy> run(const TrialTy &Trial, const ProgressTy &Progress);
  Expected<OutcomeTy> runOnce(const TrialTy &Trial, const ProgressTy &Progress);

  /// Returns whether a run with \p DelayMs is likely to keep all the time that
  /// is spent on delays within bounds.
  bool hasTimeFor(uint32_t DelayMs) const;

  /// Returns the command that runs the user's with \p Flags of `run`.
  std::string spellCommand(const WordsTy &Flags) const;

  const RunRecordTy &getLastRun() const { return LastRun; }
  /// Returns the number of the first run on the device.
  unsigned getFirstRun() const { return FirstRun; }
  /// Returns whether a run has passed with no check and no cure.
  bool hasPassedUnchecked() const { return HasPassedUnchecked; }
  unsigned getNumTrials() const { return NumTrials; }
  const JudgeTy &getJudge() const { return Judge; }
  const std::string &getLastFailure() const { return LastFailure; }
  /// Their numbers, from one.
  const std::vector<unsigned> &getFailedRuns() const { return FailedRuns; }

private:
  /// This is what is left to do once a run has been undone.
  struct JudgingTy {
    bool MustRepeat = false;
    /// If it is set, the run is still to be compared with the reference.
    std::optional<std::string> Ending;
    bool HasSeveralProcesses = false;
  };

  Expected<RunRecordTy> execute(const TrialTy &Trial, unsigned NumCrashes = 0);
  Error runAndJudge(const TrialTy &Trial, const JobTy &Job,
                    const RunFilesTy &Files, RunRecordTy &Run,
                    JudgingTy &Judging);
  void account(const TrialTy &Trial, const RunRecordTy &Run);
  double getDelayBudget() const;
  void printEstimate(bool HasFailed) const;
  bool isFirst(const TrialTy &Trial) const {
    return !FirstRun && Trial.Kind == TrialKindTy::Plain;
  }
  bool isOverdue(const TrialTy &Trial, const std::string &Census,
                 double Seconds) const;
  Error checkLaunch(const JobTy &Job, bool HasStarted) const;
  Error takeCensus(const JobTy &Job, const rt::CensusTy &Census);
  Error takeNewSites(const rt::CensusTy &Census);
  Error keep(const TrialTy &Trial, const RunFilesTy &Files, StringRef Name);

  const WordsTy Command;
  JudgeTy Judge;
  const double Timeout;
  const unsigned MaxRuns;
  JournalTy &Journal;
  SupervisorTy &Supervisor;
  UserFilesTy &UserFiles;
  StdinReplayTy Input;
  /// The first counts the trials that have an outcome, from the record or not.
  unsigned NumTrials = 0, FirstRun = 0;
  RunRecordTy LastRun;
  double FirstSeconds = 0, HostSeconds = 0, TotalSeconds = 0;
  /// These are the seconds that all delays have taken, and those of the run
  /// with the longest.
  double DelaySeconds = 0, LongestDelaySeconds = 0;
  uint32_t LongestDelayMs = 0;
  bool HasLearnt = false, HasPassedUnchecked = false;
  std::string LastFailure;
  std::vector<unsigned> FailedRuns;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_TRIALS_H
