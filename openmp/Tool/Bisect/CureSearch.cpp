//===- CureSearch.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search for the smallest set of cures that removes a failure.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/CureSearch.h"

#include "llvm/ADT/bit.h"

#include <numeric>

namespace ompsync {

CureFlagTy getFlag(rt::CureKindTy Kind) {
  constexpr CureFlagTy Flags[] = {ZeroFlag, MirrorFlag, MirrorFlag, SerialFlag,
                                  OnHostFlag};
  return Flags[static_cast<size_t>(Kind)];
}

namespace {

class CureSearchTy {
public:
  CureSearchTy(const CureProblemTy &Problem, CureOracleTy Oracle)
      : Problem(Problem), Oracle(Oracle) {}
  CureFindingTy run();

private:
  bool measure();
  bool tryHint(const HintTy &Hint);
  bool proveSteadily(bool IsLead);
  bool tryEverywhere(unsigned Flags);
  bool tryInParts(CuresTy Applied);
  bool tryToNarrow(CuresTy NewCandidates);
  std::optional<SiteSetTy> narrow(SiteSetTy Left, const SiteSetTy &Context);
  bool confirm(const SiteSetTy &Needed);
  bool isEnough(const SiteSetTy &Cured);

  CureOutcomeTy ask(const CureTrialTy &Trial) {
    if (IsStopped)
      return {OutcomeTy::NotRun};
    constexpr unsigned UsualRunsToProve = 5;
    const unsigned RunsLeft =
        Log2_64_Ceil(std::max<size_t>(NumLeft, 1)) * 3 / 2 +
        (NumFailures ? getRepeats(RiskOfWrongVerdict) : UsualRunsToProve);
    ++NumRuns;
    CureOutcomeTy Result = Oracle(Trial, {Phase, NumLeft, RunsLeft});
    IsStopped = Result.Outcome == OutcomeTy::NotRun;
    return Result;
  }
  void setCandidates(CuresTy New) {
    Candidates = std::move(New);
    All.resize(Candidates.size());
    std::iota(All.begin(), All.end(), 0);
  }
  CuresTy pick(const SiteSetTy &Numbers) const {
    CuresTy Cures;
    for (const unsigned Number : Numbers)
      Cures.push_back(Candidates[Number]);
    return Cures;
  }
  bool failsWithin(unsigned Repeats, const CureTrialTy &Trial) {
    for (; Repeats && !IsStopped; --Repeats)
      if (ask(Trial).Outcome == OutcomeTy::Fail)
        return true;
    return false;
  }
  bool failsWith(const SiteSetTy &Cured, unsigned Repeats = 1) {
    return failsWithin(Repeats, {0, pick(Cured)});
  }
  unsigned getRepeats(double Risk) const {
    // The narrowing stops at the first half that fails, which overstates a
    // rate.
    return countRepeats(Risk, NumFailures + (IsFlaky ? 0 : NumHalvings),
                        NumPasses);
  }
  void count(bool HasFailed) {
    ++(HasFailed ? NumFailures : NumPasses);
    IsFlaky |= !HasFailed;
  }

  const CureProblemTy &Problem;
  CureOracleTy Oracle;
  int NumRuns = static_cast<int>(Problem.NumRuns);
  CureFindingTy Finding;
  CuresTy Candidates;
  SiteSetTy All;
  /// These are the cures that each flag has applied by itself.
  std::map<unsigned, CuresTy> AppliedByFlag;
  /// These are of the runs with no cure.
  unsigned NumFailures = 0, NumPasses = 0;
  unsigned NumHalvings = 0, NumConfirmationsBegun = 0;
  /// A trial has passed that is known to be able to fail.
  bool IsFlaky = false;
  const char *Phase = "";
  size_t NumLeft = 0;
  bool IsStopped = false, HasFailureGone = false;
};

} // namespace

/// Runs with no cure until it has failed twice. Returns false if it does not.
bool CureSearchTy::measure() {
  Phase = "measuring how often it fails with no cure";
  const unsigned Before = NumFailures;
  const unsigned MaxPasses = NumPasses + 20;
  while (NumFailures < Before + (IsFlaky ? 4 : 2) && NumPasses < MaxPasses &&
         !IsStopped)
    count(failsWith({}));
  HasFailureGone = NumFailures == Before && !IsStopped;
  return !HasFailureGone && !IsStopped;
}

/// Delta debugging: a minimal part of \p Left that fails when it is left out
/// along with \p Context. There is none if not even the whole fails.
std::optional<SiteSetTy> CureSearchTy::narrow(SiteSetTy Left,
                                              const SiteSetTy &Context) {
  Phase = "narrowing the cures";
  auto FailsWithout = [&](const SiteSetTy &Part, unsigned Repeats) {
    return failsWith(subtract(All, unite(Part, Context)), Repeats);
  };
  while (Left.size() > 1) {
    NumLeft = Left.size();
    const auto [Low, High] = halve(Left);
    const SiteSetTy *Half = nullptr;
    unsigned Round = 0;
    for (const unsigned Rounds = getRepeats(RiskOfMoreRuns);
         !Half && Round < Rounds; ++Round)
      Half = FailsWithout(Low, 1)    ? &Low
             : FailsWithout(High, 1) ? &High
                                     : nullptr;
    if (Half) {
      IsFlaky |= Round > 1;
      ++NumHalvings;
      Left = *Half;
      continue;
    }
    if (!FailsWithout(Left, getRepeats(RiskOfMoreRuns)))
      return std::nullopt;
    // A cure of either half is enough, and the earlier ones are the lighter.
    return narrow(Low, unite(Context, High));
  }
  return Left;
}

/// The runs with no cure lie among those with, so that a failure which has
/// stopped by itself, or is rarer than it seemed, is not taken to be cured.
bool CureSearchTy::confirm(const SiteSetTy &Needed) {
  NumLeft = Needed.size();
  Phase = "confirming the cures";
  const unsigned First = getRepeats(RiskOfMoreRuns);
  if (failsWith(Needed, First) || !measure())
    return false;
  Phase = "confirming the cures";
  // Each further attempt is another chance for luck, and so gets less of it.
  const double Attempt = ++NumConfirmationsBegun + (IsFlaky ? 1 : 0);
  Finding.NumConfirmations =
      std::max(First + 1, getRepeats(RiskOfWrongVerdict / (Attempt * Attempt)));
  return !failsWith(Needed, Finding.NumConfirmations - First) && !IsStopped;
}

/// One failure may have another cause, and would then keep an innocent cure.
bool CureSearchTy::isEnough(const SiteSetTy &Cured) {
  const unsigned NumWanted = IsFlaky ? 5 : 2;
  for (unsigned NumInARow = 0; NumInARow < NumWanted && !IsStopped;) {
    const unsigned Soon = getRepeats(RiskOfMoreRuns);
    if (failsWith(Cured, Soon))
      ++NumInARow;
    else if (failsWith(Cured, getRepeats(RiskOfWrongVerdict) - Soon))
      NumInARow = 0;
    else
      return true;
  }
  return false;
}

/// \p NewCandidates have passed together once.
bool CureSearchTy::tryToNarrow(CuresTy NewCandidates) {
  setCandidates(std::move(NewCandidates));
  SiteSetTy Needed;
  do {
    NumLeft = All.size() - Needed.size();
    Phase = "checking that those cures hold";
    if (!NumLeft || HasFailureGone || IsStopped ||
        ((IsFlaky || !Needed.empty()) &&
         failsWith(All, getRepeats(RiskOfMoreRuns)))) {
      IsFlaky = true;
      return false;
    }
    const std::optional<SiteSetTy> Guilty = narrow(subtract(All, Needed), {});
    if (!Guilty || IsStopped) {
      IsFlaky = true;
      measure();
      return false;
    }
    Needed = unite(Needed, *Guilty);
  } while (!confirm(Needed));

  Phase = "dropping cures that are not needed";
  for (const unsigned Number : SiteSetTy(Needed))
    if (const SiteSetTy Fewer = subtract(Needed, {Number});
        !Fewer.empty() && isEnough(Fewer))
      Needed = Fewer;
  if (!IsStopped)
    Finding.Cures = pick(Needed);
  return !IsStopped;
}

/// Takes the failure to be steady, and one of the candidates, which have passed
/// together, to be enough. Runs with and without it take turns, and this gives
/// up at the first surprise. A failure with another cause must fit each turn by
/// luck, and so must the runs on the host.
bool CureSearchTy::proveSteadily(bool IsLead) {
  Phase = "proving what the check has found";
  SiteSetTy Needed = All;
  // The runs that choose a candidate could go either way, so they are no
  // evidence.
  constexpr int MinTurns = 4, UsualRuns = 8, RunsForLead = 11, MaxRuns = 12;
  const int NumWanted = (IsLead ? RunsForLead : UsualRuns) - NumRuns;
  unsigned NumPassesWith = 1;
  while (Needed.size() > 1) {
    NumLeft = Needed.size();
    const auto [Low, High] = halve(Needed);
    NumPassesWith = !failsWith(Low);
    Needed = NumPassesWith ? Low : High;
  }
  NumLeft = 1;
  for (int Turn = std::max(MinTurns, std::min(NumWanted, MaxRuns - NumRuns));
       Turn > 0; --Turn) {
    const bool IsCured = Turn % 2;
    if (failsWithin(
            1, IsCured ? CureTrialTy{0, pick(Needed)}
                       : CureTrialTy{0,
                                     {},
                                     false,
                                     Turn == 2 ? pick(Needed) : CuresTy()}) ==
            IsCured ||
        IsStopped) {
      // If it has never passed, it may only need a second cure.
      IsFlaky |= !IsCured || NumPassesWith;
      NumPasses += !IsCured;
      return false;
    }
    ++(IsCured ? NumPassesWith : NumFailures);
  }
  Finding.Cures = pick(Needed);
  Finding.NumConfirmations = NumPassesWith;
  return true;
}

bool CureSearchTy::tryHint(const HintTy &Hint) {
  Phase = "curing what the check has found";
  NumLeft = 0;
  CureOutcomeTy Result = ask({0, Hint.Cures, /*IsGuess=*/true});
  if (Result.Outcome != OutcomeTy::Pass)
    return false;
  if (Result.Applied.empty()) {
    count(/*HasFailed=*/false);
    return false;
  }
  setCandidates(Result.Applied);
  return (!Problem.IsFlaky && !IsFlaky && proveSteadily(Hint.IsLead)) ||
         (measure() && tryToNarrow(std::move(Result.Applied)));
}

bool CureSearchTy::tryEverywhere(unsigned Flags) {
  constexpr const char *Phases[] = {"trying --zero all", "trying --mirror all",
                                    "trying --serial all",
                                    "trying --on-host all"};
  Phase = has_single_bit(Flags) ? Phases[Log2_32(Flags)]
                                : "trying several cures together";
  NumLeft = 0;
  CureOutcomeTy Result = ask({Flags, {}});
  if (IsStopped)
    return false;
  Finding.Attempts.push_back({Flags, Result.Applied.size(), Result.Failure});
  if (Result.Applied.empty()) {
    count(Result.Outcome == OutcomeTy::Fail);
    return false;
  }
  if (has_single_bit(Flags))
    AppliedByFlag[Flags] = Result.Applied;
  if (Result.Outcome == OutcomeTy::Fail)
    return false;
  if (tryToNarrow(std::move(Result.Applied)))
    return true;
  Phase = "checking that those cures hold";
  if (!HasFailureGone && !Finding.OnlyEverywhere &&
      !failsWithin(2 * getRepeats(RiskOfWrongVerdict), {Flags, {}}) &&
      measure())
    Finding.OnlyEverywhere = Flags;
  return false;
}

/// A cure can harm a program that relies on two copies, or on its threads. This
/// tries one flag's cures without those that may have done so.
bool CureSearchTy::tryInParts(CuresTy Applied) {
  constexpr size_t MaxGroups = 16;
  auto GetGroup = [](const rt::CureRecordTy &Cure) {
    return Cure.isCopy() ? Cure.Variable : Cure.Selector;
  };
  std::vector<CuresTy> Parts;
  auto AddPart = [&](function_ref<bool(const rt::CureRecordTy &)> IsIn) {
    CuresTy Part;
    copy_if(Applied, std::back_inserter(Part), IsIn);
    auto IsSame = [&](const CuresTy &Other) {
      return std::equal(
          Part.begin(), Part.end(), Other.begin(), Other.end(),
          [](auto &A, auto &B) { return A.getKey() == B.getKey(); });
    };
    if (!Part.empty() && !IsSame(Applied) && none_of(Parts, IsSame))
      Parts.push_back(std::move(Part));
  };
  for (const auto Kind : {rt::CureKindTy::Upload, rt::CureKindTy::Download})
    AddPart([&](const rt::CureRecordTy &Cure) { return Cure.Kind == Kind; });
  WordsTy Groups;
  for (const rt::CureRecordTy &Cure : Applied)
    if (Groups.size() < MaxGroups && !is_contained(Groups, GetGroup(Cure)))
      Groups.push_back(GetGroup(Cure));
  for (const bool IsAlone : {true, false})
    for (const std::string &Group : Groups)
      AddPart([&](const rt::CureRecordTy &Cure) {
        return (GetGroup(Cure) == Group) == IsAlone;
      });
  return any_of(Parts, [&](const CuresTy &Part) {
    Phase = "trying a part of the cures";
    NumLeft = Part.size();
    return !HasFailureGone && !failsWithin(1, {0, Part}) && tryToNarrow(Part);
  });
}

CureFindingTy CureSearchTy::run() {
  // The CPU hides the most, so the others are tried together before it.
  constexpr unsigned Light = ZeroFlag | MirrorFlag | SerialFlag;
  const unsigned Plan[] = {ZeroFlag, MirrorFlag, SerialFlag,
                           Light,    OnHostFlag, Light | OnHostFlag};
  auto IsWorthTrying = [&](unsigned Flags) {
    const auto NumOfUse = count_if(
        AppliedByFlag, [&](const auto &Entry) { return Entry.first & Flags; });
    return has_single_bit(Flags) ||
           (NumOfUse > 1 &&
            (Flags == Light || AppliedByFlag.count(OnHostFlag)));
  };
  bool IsFound = any_of(Problem.Hints, [&](const HintTy &Hint) {
    return !HasFailureGone && tryHint(Hint);
  });
  if (!IsFound && !HasFailureGone && measure())
    IsFound = any_of(Plan,
                     [&](unsigned Flags) {
                       return !HasFailureGone && IsWorthTrying(Flags) &&
                              tryEverywhere(Flags);
                     }) ||
              any_of(AppliedByFlag, [&](const auto &Entry) {
                return Entry.first != ZeroFlag && tryInParts(Entry.second);
              });
  Finding.Ending = IsFound          ? CureFindingTy::Found
                   : IsStopped      ? CureFindingTy::OutOfRuns
                   : HasFailureGone ? CureFindingTy::FailureIsGone
                                    : CureFindingTy::NothingHelps;
  return Finding;
}

CureFindingTy searchForCures(const CureProblemTy &Problem,
                             CureOracleTy Oracle) {
  return CureSearchTy(Problem, Oracle).run();
}

} // namespace ompsync
