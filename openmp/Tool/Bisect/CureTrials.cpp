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
      List += Cure.makeSelector(Cure.Selector) + "\n";
  return List;
}

static TrialTy makeTrial(const CureTrialTy &Cured) {
  TrialTy Trial{{}, {}, TrialKindTy::Cured};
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
      NeedsFile |=
          !Cure.Site.Line || File.find_first_of(",:@=\"") != StringRef::npos;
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

static Error findHostLines(TrialsTy &Trials, CureResultTy &Result) {
  json::Array Probes;
  for (const rt::CureRecordTy &Cure : Result.Cures)
    Probes.push_back(Cure.toJSON());
  TrialTy Trial{{}, {}, TrialKindTy::Probed};
  Trial.Settings[rt::ProbesVariable] =
      formatv("{0}", json::Value(json::Object{{"probes", std::move(Probes)}}));
  if (Error Err = Trials.run(Trial, {"looking for the host's statements", 0, 1})
                      .takeError())
    return Err;
  for (const auto &[Index, Line] : Trials.getLastRun().HostLines)
    if (Index < Result.HostLines.size())
      Result.HostLines[Index] = Line;
  return Error::success();
}

Expected<CureResultTy> findCures(TrialsTy &Trials, const JournalTy &Journal) {
  CureResultTy Result;
  std::optional<Error> Problem;
  auto Ask = [&](const CureTrialTy &Trial,
                 const ProgressTy &Progress) -> CureOutcomeTy {
    Expected<OutcomeTy> Outcome = Trials.run(makeTrial(Trial), Progress);
    if (!Outcome)
      Problem.emplace(Outcome.takeError());
    if (Problem || *Outcome == OutcomeTy::NotRun)
      return {OutcomeTy::NotRun};
    const RunRecordTy &Run = Trials.getLastRun();
    for (const std::string &Text : Run.CuresLeftOut)
      if (!is_contained(Result.LeftOut, Text))
        Result.LeftOut.push_back(Text);
    return {*Outcome, Run.Cures, Run.Failure};
  };
  static_cast<CureFindingTy &>(Result) = searchForCures(Ask);
  if (Problem)
    return std::move(*Problem);

  Result.HostLines.resize(Result.Cures.size());
  if (any_of(Result.Cures, std::mem_fn(&rt::CureRecordTy::isCopy)))
    if (Error Err = findHostLines(Trials, Result))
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
