//===- CureTrials.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs the search for cures on the user's command.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/CureTrials.h"
#include "Core/Options.h"
#include "Tool/Bisect/Hints.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace ompsync {

static constexpr std::pair<CureFlagTy, rt::OptionIdTy> CureOptions[] = {
    {ZeroFlag, rt::OptionIdTy::Zero},
    {MirrorFlag, rt::OptionIdTy::Mirror},
    {SerialFlag, rt::OptionIdTy::Serial},
    {OnHostFlag, rt::OptionIdTy::OnHost}};

static std::string spellFlag(rt::OptionIdTy Id) {
  return std::string("--") + rt::OptionTable[static_cast<size_t>(Id)].Flag;
}

WordsTy spellEverywhere(unsigned Flags) {
  WordsTy Words;
  for (const auto &[Flag, Id] : CureOptions)
    if (Flags & Flag)
      Words.insert(Words.end(), {spellFlag(Id), "all"});
  return Words;
}

static std::string listExactly(const CuresTy &Cures, CureFlagTy Flag) {
  std::string List;
  for (const rt::CureRecordTy &Cure : Cures)
    if (getFlag(Cure.Kind) == Flag)
      List +=
          (StringRef(Cure.makeSelector(Cure.Selector)).rtrim('@') + "\n").str();
  return List;
}

static TrialTy makeTrial(const CureTrialTy &Cured) {
  TrialTy Trial{{}, {}, TrialKindTy::Cured};
  Trial.ListsCures = Cured.Everywhere || Cured.IsGuess;
  for (const auto &[Flag, Id] : CureOptions)
    if (std::string List =
            Cured.Everywhere & Flag ? "all\n" : listExactly(Cured.Cures, Flag);
        !List.empty())
      Trial.Settings[rt::getVariable(Id)] = std::move(List);
  return Trial;
}

/// A site is spelled as a user would, unless that takes a file of selectors.
static Expected<WordsTy> spellCures(const CuresTy &Cures,
                                    const JournalTy &Journal) {
  WordsTy Words;
  for (const auto &[Flag, Id] : CureOptions) {
    WordsTy Selectors;
    bool NeedsFile = false;
    for (const rt::CureRecordTy &Cure : Cures) {
      if (getFlag(Cure.Kind) != Flag)
        continue;
      const StringRef File = sys::path::filename(Cure.Site.File);
      NeedsFile |= !Cure.Site.Line ||
                   File.find_first_of(",:@=\"") != StringRef::npos ||
                   File != File.trim();
      Selectors.push_back(
          Cure.makeSelector((File + ":" + Twine(Cure.Site.Line)).str()));
    }
    if (Selectors.empty())
      continue;
    const std::string Name = spellFlag(Id).substr(2) + ".cures";
    if (NeedsFile)
      if (Error Err =
              writeFile(Journal.getPath(Name), listExactly(Cures, Flag)))
        return std::move(Err);
    Words.insert(Words.end(),
                 {spellFlag(Id), NeedsFile
                                     ? "@" + joinPath(Journal.getFolder(), Name)
                                     : join(Selectors, ",")});
  }
  return Words;
}

namespace {
class CureRunnerTy {
public:
  CureRunnerTy(TrialsTy &Trials, CureResultTy &Result)
      : Trials(Trials), Result(Result) {}
  Expected<CureOutcomeTy> run(const CureTrialTy &Trial,
                              const ProgressTy &Progress);
  /// Looks for the host's statements of \p Cures, unless the last such run has.
  /// Returns whether that has taken a run which failed.
  Expected<bool> findHostLines(const CuresTy &Cures,
                               const ProgressTy &Progress);

private:
  TrialsTy &Trials;
  CureResultTy &Result;
  std::string LastProbes;
};
} // namespace

Expected<bool> CureRunnerTy::findHostLines(const CuresTy &Cures,
                                           const ProgressTy &Progress) {
  json::Array List;
  for (const rt::CureRecordTy &Cure : Cures)
    List.push_back(Cure.toJSON());
  const std::string Probes =
      formatv("{0}", json::Value(json::Object{{"probes", std::move(List)}}));
  if (std::exchange(LastProbes, Probes) == Probes)
    return false;
  Result.HostLines.assign(Cures.size(), std::nullopt);
  if (none_of(Cures, std::mem_fn(&rt::CureRecordTy::isCopy)))
    return false;
  TrialTy Trial{{}, {}, TrialKindTy::Probed};
  Trial.Settings[rt::ProbesVariable] = Probes;
  Expected<OutcomeTy> Outcome = Trials.run(Trial, Progress);
  if (!Outcome)
    return Outcome.takeError();
  for (const auto &[Index, Line] : Trials.getLastRun().HostLines)
    if (Index < Cures.size())
      Result.HostLines[Index] = Line;
  return *Outcome == OutcomeTy::Fail;
}

Expected<CureOutcomeTy> CureRunnerTy::run(const CureTrialTy &Trial,
                                          const ProgressTy &Progress) {
  // A check can hide a failure, so its pass is no outcome.
  bool HasFailed = false;
  if (!Trial.Probed.empty())
    if (Error Err = findHostLines(Trial.Probed, Progress).moveInto(HasFailed))
      return std::move(Err);
  OutcomeTy Outcome = OutcomeTy::Fail;
  if (!HasFailed)
    if (Error Err = Trials.run(makeTrial(Trial), Progress).moveInto(Outcome))
      return std::move(Err);
  if (Outcome == OutcomeTy::NotRun)
    return CureOutcomeTy{Outcome};
  const RunRecordTy &Run = Trials.getLastRun();
  for (const std::string &Text : Run.CuresLeftOut)
    if (!is_contained(Result.LeftOut, Text))
      Result.LeftOut.push_back(Text);
  return CureOutcomeTy{Outcome, Run.Cures, Run.Failure};
}

/// One thread or the CPU only changes the rounding of a kernel in which the
/// check has found no fault.
static bool isOnlyRounding(const CuresTy &Cures, const TrialsTy &Trials,
                           const JournalTy &Journal) {
  return StringRef(Trials.getLastFailure())
             .ends_with(JudgeTy::LikeOtherRounding) &&
         !Cures.empty() && all_of(Cures, [&](const rt::CureRecordTy &Cure) {
           return Cure.Kind >= rt::CureKindTy::Serial &&
                  !findCause(Cure, Journal);
         });
}

Expected<CureResultTy> findCures(TrialsTy &Trials, const JournalTy &Journal) {
  CureResultTy Result;
  CureRunnerTy Runner(Trials, Result);
  Error Problem = Error::success();
  auto Ask = [&](const CureTrialTy &Trial,
                 const ProgressTy &Progress) -> CureOutcomeTy {
    Expected<CureOutcomeTy> Outcome = Runner.run(Trial, Progress);
    if (Outcome)
      return std::move(*Outcome);
    Problem = joinErrors(std::move(Problem), Outcome.takeError());
    return {OutcomeTy::NotRun};
  };
  static_cast<CureFindingTy &>(Result) = searchForCures(
      {makeHints(Journal), Trials.hasPassedUnchecked(), Trials.getNumTrials()},
      Ask);
  if (Problem)
    return std::move(Problem);
  if (isOnlyRounding(Result.Cures, Trials, Journal)) {
    Result.Ending = CureFindingTy::OnlyRounding;
    Result.Cures.clear();
  }
  if (Error Err =
          Runner
              .findHostLines(Result.Cures,
                             {"looking for the host's statements", 0, 1})
              .takeError())
    return std::move(Err);
  WordsTy Flags = spellEverywhere(Result.OnlyEverywhere);
  if (!Result.Cures.empty())
    if (Error Err = spellCures(Result.Cures, Journal).moveInto(Flags))
      return std::move(Err);
  if (!Flags.empty())
    Result.Command = Trials.spellCommand(Flags);
  return Result;
}

} // namespace ompsync
