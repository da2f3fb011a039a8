//===- HostRuns.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The first run is plain, and the second has its clocks skewed and its rounding
// changed. A third, with only its clocks skewed, is made if the two causes
// cannot be told apart.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/HostRuns.h"
#include "Support/Text.h"
#include "Tool/Common/Files.h"

namespace ompsync {

std::string nameHostRun(unsigned Changes) {
  return std::string(JudgeTy::isReferenceTheHost() ? "expected" : "host") +
         (Changes & OneThread ? "-serial" : "") +
         (Changes & SkewedClocks ? "-skewed" : "") +
         (Changes & RoundingUp ? "-rounded" : "") +
         (Changes & Repeated ? "-again" : "");
}

/// Any exit status may be a result, but for those of a shell whose command
/// could not be run or was killed.
static bool hasEnded(const KeptRunTy &Run) {
  constexpr unsigned CannotRun = 126, LastSignal = 128 + 31;
  unsigned Status = 0;
  StringRef Ending = Run.Ending;
  return Ending.empty() || (Ending.consume_front("exit status ") &&
                            !Ending.getAsInteger(10, Status) &&
                            (Status < CannotRun || Status > LastSignal));
}

Expected<LearntTy> learnFromHost(TrialsTy &Trials, JudgeTy &Judge,
                                 const JournalTy &Journal, bool OnOneThread) {
  Error Problem = Error::success();
  bool IsStopped = false;
  auto Run = [&](unsigned Changes, const char *Phase) -> KeptRunTy {
    constexpr unsigned UsualRunsLeft = 7;
    TrialTy Trial{{}, {}, TrialKindTy::OnHostAlone};
    Trial.HostChanges = Changes | (OnOneThread ? OneThread : 0);
    OutcomeTy Outcome = OutcomeTy::NotRun;
    if (!Problem && !IsStopped)
      if (Error Err = Trials.runOnce(Trial, {Phase, 0, UsualRunsLeft})
                          .moveInto(Outcome))
        Problem = std::move(Err);
    IsStopped = Outcome == OutcomeTy::NotRun;
    return {Journal.getPath(nameHostRun(Trial.HostChanges)),
            IsStopped ? "not run" : Trials.getLastRun().Failure};
  };
  // A reference that is already there stays, if these runs are of no use.
  auto GiveUp = [&](const KeptRunTy &Last,
                    const Twine &Why) -> Expected<LearntTy> {
    if (Problem)
      return std::move(Problem);
    if (!Judge.getReference()) {
      const auto Said = readFile(Last.Stem + ".stderr");
      return quoteCommand("--reference host: " + Why +
                              ", so that is no reference",
                          Said->getBuffer());
    }
    if (IsStopped || JudgeTy::isReferenceTheHost())
      return IsStopped ? LearntTy::OutOfRuns : LearntTy::NothingNew;
    Judge.setReference(std::nullopt, /*HasSkew=*/false);
    return LearntTy::NewReference;
  };

  HostRunsTy Runs{Run(0, OnOneThread
                             ? "running with offload disabled, on one thread"
                             : "running with offload disabled"),
                  {},
                  {}};
  if (!hasEnded(Runs.Plain))
    return GiveUp(Runs.Plain, "it fails with offload disabled too (" +
                                  Runs.Plain.Ending + ")");
  if (const ReferenceTy *Old = Judge.getReference();
      Old && JudgeTy::isReferenceTheHost() && !Old->hasSkewedRun() &&
      Old->compare(Runs.Plain, /*HasSeveralWriters=*/true).Failure.empty())
    return LearntTy::NothingNew;
  // The user's tolerance takes the place of what is learnt of rounding.
  bool HasVaried = !JudgeTy::hasTolerance();
  if (HasVaried) {
    Runs.Varied = Run(SkewedClocks | RoundingUp,
                      "learning what varies with time and rounding");
    HasVaried = hasEnded(Runs.Varied);
  }
  if (HasVaried) {
    Judge.setReference(Runs);
    if (const ReferenceTy *Reference = Judge.getReference();
        Reference && !Reference->isAmbiguous())
      return LearntTy::NewReference;
  }
  // A program may give up when its time seems to be over.
  Runs.Skewed = Run(SkewedClocks, "learning what varies with time");
  const bool HasSkew = Runs.Skewed->Ending == Runs.Plain.Ending;
  if (!HasSkew)
    Runs.Skewed = Run(Repeated, "checking that the host's output repeats");
  if (!HasSkew || !HasVaried)
    Runs.Varied = *Runs.Skewed;
  if (Problem)
    return std::move(Problem);
  if (IsStopped)
    return LearntTy::OutOfRuns;
  Judge.setReference(Runs, HasSkew);
  return LearntTy::NewReference;
}

} // namespace ompsync
