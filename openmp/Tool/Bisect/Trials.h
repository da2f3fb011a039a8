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
  Expected<OutcomeTy> run(const TrialTy &Trial, const ProgressTy &Progress);

  /// Returns the command that runs the user's with \p Flags of `run`.
  std::string spellCommand(const WordsTy &Flags) const;

  const RunRecordTy &getLastRun() const { return LastRun; }
  /// Returns the number of the first run on the device.
  unsigned getFirstRun() const { return FirstRun; }
  const std::string &getLastFailure() const { return LastFailure; }
  /// Their numbers, from one.
  const std::vector<unsigned> &getFailedRuns() const { return FailedRuns; }

private:
  Expected<RunRecordTy> execute(const TrialTy &Trial, unsigned NumCrashes = 0);
  Error runAndJudge(const TrialTy &Trial, const JobTy &Job,
                    const RunFilesTy &Files, RunRecordTy &Run,
                    bool &MustRepeat);
  Error takeReferenceFromHost();
  Error judgeHostRun(const JobTy &Job, const RunRecordTy &Run) const;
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
  const JudgeTy Judge;
  const double Timeout;
  const unsigned MaxRuns;
  JournalTy &Journal;
  SupervisorTy &Supervisor;
  UserFilesTy &UserFiles;
  StdinReplayTy Input;
  /// The first counts the trials that have an outcome, from the record or not.
  unsigned NumTrials = 0, FirstRun = 0;
  RunRecordTy LastRun;
  double FirstSeconds = 0, TotalSeconds = 0;
  std::string LastFailure;
  std::vector<unsigned> FailedRuns;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_TRIALS_H
