//===- Search.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search for the waits that remove a failure.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Search.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace ompsync {

namespace {
class SearchTy {
public:
  SearchTy(const ProblemTy &Problem, OracleTy Oracle)
      : Problem(Problem), Oracle(Oracle), All(Problem.NumSites) {
    const uint32_t NumSites = Problem.NumSites, MaxDelayMs = Problem.MaxDelayMs;
    std::iota(All.begin(), All.end(), 0);
    Finding.Suspects = All;
    // With many sites even a short delay at each adds up.
    for (uint64_t Delay = std::clamp(1280 / std::max(NumSites, 1U), 1U, 10U);
         Delay < MaxDelayMs; Delay *= 5)
      Delays.push_back(Delay);
    if (MaxDelayMs)
      Delays.push_back(MaxDelayMs);
  }

  WaitResultTy run() {
    const VerdictTy Verdict = decide();
    Finding.Provocation = Current;
    Finding.Verdict = Finding.HasFailureGone ? VerdictTy::NotReproduced
                      : IsStopped            ? VerdictTy::Inconclusive
                                             : Verdict;
    if (Finding.Verdict != VerdictTy::Inconclusive)
      Finding.Suspects.clear();
    if (Finding.Verdict == VerdictTy::FailsSynchronized ||
        Finding.Verdict == VerdictTy::NotReproduced)
      Finding.Sites.clear();
    if (Finding.Verdict == VerdictTy::Found)
      Finding.Unproved = subtract(Problem.SeenRacing, Finding.Sites);
    return Finding;
  }

private:
  /// Half of the runtime's cycle of delays, which turns the most pairs around.
  static constexpr uint32_t OtherSeed = 4;
  static constexpr unsigned NumUntouched = 4;

  VerdictTy decide();
  std::optional<SiteSetTy> provoke();
  unsigned countFailuresUntouched();
  bool proveSeenRace();
  void measure(const SiteSetTy &Sites);
  bool isRarerThanThought(const SiteSetTy &Sites);
  SiteSetTy narrow(SiteSetTy Sites, const SiteSetTy &Context);
  const SiteSetTy *pickFailing(const SiteSetTy &A, const SiteSetTy &B,
                               const SiteSetTy &Context);
  bool confirm(const SiteSetTy &Waits);
  std::optional<VerdictTy> tryDelayAlone(const SiteSetTy &Guilty);
  std::optional<VerdictTy> findOtherCause(const SiteSetTy &Guilty);

  bool fails(const TrialTy &Trial) {
    if (IsStopped)
      return false;
    const unsigned RunsToNarrow =
        llvm::Log2_64_Ceil(std::max<size_t>(Finding.Suspects.size(), 1)) * 3 *
        (NumFailures + NumPasses + 1) / (NumFailures + 1) / 2;
    // Until it has failed twice there is no rate to go by.
    const unsigned UsualRunsToConfirm = Problem.SeenRacing.empty() ? 15 : 5;
    Finding.RunsLeft = RunsToNarrow + (NumFailures < 2 && NumPasses == 0
                                           ? UsualRunsToConfirm
                                           : getRepeats(RiskOfWrongVerdict));
    const OutcomeTy Outcome =
        Oracle(Trial, {Phase, Finding.Suspects.size(), Finding.RunsLeft});
    IsStopped = Outcome == OutcomeTy::NotRun;
    Finding.MaxDelayMs =
        std::max(Finding.MaxDelayMs, Trial.Provocation.DelayMs);
    return Outcome == OutcomeTy::Fail;
  }

  bool failsWithin(unsigned Repeats, const TrialTy &Trial) {
    for (; Repeats && !IsStopped; --Repeats)
      if (fails(Trial))
        return true;
    return false;
  }

  unsigned getRepeats(double Risk) const {
    return countRepeats(Risk, NumFailures, NumPasses);
  }

  size_t getDelayIndex() const {
    return llvm::find(Delays, Current.DelayMs) - Delays.begin();
  }
  uint32_t getDelay(size_t Index) const {
    return Delays[std::min(Index, Delays.size() - 1)];
  }

  const ProblemTy &Problem;
  OracleTy Oracle;
  SiteSetTy All;
  std::vector<uint32_t> Delays{0};
  /// What last made it fail.
  ProvocationTy Current;
  /// Of the trials whose set is known to be able to fail.
  unsigned NumFailures = 0, NumPasses = 0;
  const char *Phase = "";
  bool IsStopped = false, HasFailedAtOnce = false;
  /// Whether each wait so far is one that the check asked for too.
  bool WasEachSeenRacing = false;
  WaitResultTy Finding;
};
} // namespace

/// Raises the delay until the failure shows. A short delay comes before none,
/// since without one a wait at an innocent site can hide a race.
/// Returns the sites that were deferred.
std::optional<SiteSetTy> SearchTy::provoke() {
  // Enough to miss a failure of one run in three less than once in a thousand.
  constexpr size_t MinAttempts = 20;
  std::vector<ProvocationTy> Plan{
      {getDelay(1), 0}, {0, 0}, {getDelay(1), OtherSeed}};
  for (const uint32_t Seed : {0U, OtherSeed})
    for (size_t Index = 2; Index < Delays.size(); ++Index)
      Plan.push_back({Delays[Index], Seed});
  for (uint32_t Seed = 1; Plan.size() < MinAttempts; ++Seed)
    Plan.push_back({getDelay(Seed % 3), Seed});
  // A race that was seen is worth more patience: this misses a failure of one
  // run in ten about once in twenty.
  constexpr size_t MinAttemptsIfSeen = 28;
  for (uint32_t Seed = 1;
       !Problem.SeenRacing.empty() && Plan.size() < MinAttemptsIfSeen; ++Seed)
    Plan.push_back({getDelay(1), Seed});
  // With nothing to delay, only the plugin's waits are in question.
  if (!Problem.HasNowait)
    Plan.resize(4);
  Current = Plan.front();
  HasFailedAtOnce =
      !Problem.SeenRacing.empty() && fails({Problem.SeenRacing, Current});
  if (HasFailedAtOnce)
    return Finding.Suspects = Problem.SeenRacing;
  constexpr size_t NumQuickAttempts = 3;
  unsigned NumFailuresUntouched = 0;
  for (const auto [Number, Next] : llvm::enumerate(Plan)) {
    if (Number == NumQuickAttempts && Problem.SeenRacing.empty())
      NumFailuresUntouched = countFailuresUntouched();
    if (NumFailuresUntouched == NumUntouched) {
      // A race would show on our runtime too, with no delay or the longest.
      for (const uint32_t DelayMs : {0U, 0U, 0U, Delays.back()}) {
        Current = {DelayMs, 0};
        if (fails({All, Current}))
          return All;
      }
      Finding.FailsOnlyUntouched = true;
      break;
    }
    if (Problem.HasTimeFor && Problem.SeenRacing.empty() &&
        !NumFailuresUntouched && !Problem.HasTimeFor(Next.DelayMs)) {
      Finding.HasSkippedDelays |= Next.DelayMs > Finding.MaxDelayMs;
      continue;
    }
    Current = Next;
    if (fails({All, Current}))
      return All;
  }
  return std::nullopt;
}

/// Stops at the first run that passes.
unsigned SearchTy::countFailuresUntouched() {
  unsigned Count = 0;
  while (Count < NumUntouched && fails({{}, {}, TrialKindTy::Untouched}))
    ++Count;
  return Count;
}

/// Takes the failure to be steady, and one of the races that were seen to be
/// its cause. Runs that must pass and runs that must fail take turns, and this
/// gives up at the first surprise. A failure with another cause gets through
/// less than once in fifty times.
bool SearchTy::proveSeenRace() {
  Phase = "proving the race that was seen";
  SiteSetTy Guilty = Problem.SeenRacing;
  while (Guilty.size() > 1) {
    const auto [Low, High] = halve(Guilty);
    Guilty = fails({Low, Current}) ? Low : High;
  }
  const SiteSetTy Rest = subtract(All, Guilty);
  const std::pair<TrialTy, bool> Steps[] = {
      {{Rest, Current}, false},
      {{Guilty, Current}, true},
      {{Rest, {Current.DelayMs, Current.Seed + OtherSeed}}, false},
      {{Guilty, {Current.DelayMs * 3 / 2, Current.Seed}, TrialKindTy::Control},
       false},
      {{Rest, {getDelay(getDelayIndex() + 1), Current.Seed}}, false},
      {{{}, Current, TrialKindTy::PluginWaits}, true}};
  for (const auto &[Trial, MustFail] : Steps)
    if (fails(Trial) != MustFail || IsStopped)
      return false;
  Finding.Sites = Guilty;
  Finding.NumConfirmations = 3;
  return true;
}

void SearchTy::measure(const SiteSetTy &Sites) {
  while (NumFailures < 2 && NumPasses < 20 && !IsStopped)
    ++(fails({Sites, Current}) ? NumFailures : NumPasses);
}

/// Measures anew. The rate so far may be that of a race which has been cured,
/// and by it a rarer one would seem to need sites that it does not.
bool SearchTy::isRarerThanThought(const SiteSetTy &Sites) {
  const unsigned Repeats = getRepeats(RiskOfMoreRuns);
  NumFailures = NumPasses = 0;
  while (NumFailures < 4 && NumPasses < 40 && !IsStopped)
    ++(fails({Sites, Current}) ? NumFailures : NumPasses);
  Finding.HasFailureGone = !NumFailures && !IsStopped && Finding.Sites.empty();
  IsStopped |= Finding.HasFailureGone;
  return NumPasses && getRepeats(RiskOfMoreRuns) > Repeats;
}

/// Tries the two in turn until one fails, with other delays if neither does.
const SiteSetTy *SearchTy::pickFailing(const SiteSetTy &A, const SiteSetTy &B,
                                       const SiteSetTy &Context) {
  for (size_t Step = 0; Step < Delays.size(); ++Step) {
    const ProvocationTy Next{Delays[(getDelayIndex() + Step) % Delays.size()],
                             Current.Seed};
    for (unsigned Round = 0, Rounds = getRepeats(RiskOfMoreRuns);
         Round < Rounds; ++Round)
      for (const SiteSetTy *Half : {&A, &B})
        if (fails({unite(*Half, Context), Next})) {
          Current = Next;
          NumPasses += Round;
          ++NumFailures;
          return Half;
        }
  }
  return nullptr;
}

/// Delta debugging: a minimal part of \p Sites that fails when it is deferred
/// along with \p Context.
SiteSetTy SearchTy::narrow(SiteSetTy Sites, const SiteSetTy &Context) {
  while (Sites.size() > 1 && !IsStopped) {
    const auto [Low, High] = halve(Sites);
    const SiteSetTy *Half = pickFailing(Low, High, Context);
    if (!Half && isRarerThanThought(unite(Sites, Context)))
      continue;
    if (!Half) {
      // The race takes a site of each half.
      const SiteSetTy NeededLow = narrow(Low, unite(Context, High));
      return unite(NeededLow, narrow(High, unite(Context, NeededLow)));
    }
    Sites = *Half;
    Finding.Suspects = unite(Sites, Context);
  }
  return Sites;
}

/// Whether waiting at \p Waits alone keeps passing, also when provoked in other
/// ways than the one that has worked.
bool SearchTy::confirm(const SiteSetTy &Waits) {
  const SiteSetTy Rest = subtract(All, Waits);
  const unsigned Repeats =
      getRepeats(WasEachSeenRacing ? RiskOfMoreRuns : RiskOfWrongVerdict);
  if (failsWithin(Repeats, {Rest, Current}))
    return false;
  const ProvocationTy Others[] = {
      {Current.DelayMs, Current.Seed + OtherSeed},
      {getDelay(getDelayIndex() + 1), Current.Seed}};
  for (ProvocationTy Other : Others)
    if (fails({Rest, Other})) {
      Current = Other;
      return false;
    }
  Finding.NumConfirmations = Repeats + std::size(Others);
  return true;
}

/// If delaying \p Guilty does harm by itself, the verdict with shorter delays.
std::optional<VerdictTy> SearchTy::tryDelayAlone(const SiteSetTy &Guilty) {
  Phase = "delaying with the waits in place";
  constexpr double Even = 0.5;
  // A delay that only just trips a deadline could pass by luck.
  const ProvocationTy Longer{Current.DelayMs * 3 / 2, Current.Seed};
  if (Current.DelayMs &&
      failsWithin(getRepeats(Even), {Guilty, Longer, TrialKindTy::Control})) {
    // Start again, with shorter delays.
    Delays.resize(getDelayIndex());
    Finding = {};
    Finding.HarmfulDelayMs = Current.DelayMs;
    NumFailures = NumPasses = 0;
    return decide();
  }
  return std::nullopt;
}

/// The verdict, if the failure has another cause than that \p Guilty is
/// deferred.
std::optional<VerdictTy> SearchTy::findOtherCause(const SiteSetTy &Guilty) {
  if (const std::optional<VerdictTy> Other = tryDelayAlone(Guilty))
    return Other;
  Phase = "bringing the failure back";
  Finding.HasFailureGone =
      !failsWithin(getRepeats(RiskOfWrongVerdict), {Guilty, Current}) &&
      !IsStopped;
  if (Finding.HasFailureGone)
    return VerdictTy::NotReproduced;
  return std::nullopt;
}

VerdictTy SearchTy::decide() {
  Phase = "provoking the failure";
  const std::optional<SiteSetTy> Failing = provoke();
  if (!Failing)
    return VerdictTy::NotReproduced;
  if (HasFailedAtOnce && proveSeenRace())
    return VerdictTy::Found;
  // Now too if it took a long delay, at which narrowing would be slow.
  if (getDelayIndex() > 2 && Problem.SeenRacing.empty())
    if (const std::optional<VerdictTy> Other = tryDelayAlone(*Failing))
      return *Other;
  Phase = "measuring how often it fails";
  measure(*Failing);

  SiteSetTy &Waits = Finding.Sites;
  SiteSetTy Guilty;
  do {
    Finding.Suspects = subtract(All, Waits);
    Phase = "checking with every site synchronized";
    const SiteSetTy SeenRacing = subtract(Problem.SeenRacing, Waits);
    if (Finding.Suspects.empty() ||
        ((Waits.empty() || SeenRacing.empty()) &&
         failsWithin(getRepeats(RiskOfMoreRuns), {})))
      return VerdictTy::FailsSynchronized;
    Phase = "narrowing";
    if (!SeenRacing.empty() &&
        ((Waits.empty() && *Failing == SeenRacing) ||
         failsWithin(getRepeats(RiskOfMoreRuns), {SeenRacing, Current})))
      Finding.Suspects = SeenRacing;
    const SiteSetTy Race = narrow(Finding.Suspects, {});
    if (IsStopped)
      return VerdictTy::Inconclusive;
    // Of sites that fail only together, a wait at any will do.
    Waits = unite(Waits, {Race.front()});
    Guilty = unite(Guilty, Race);
    WasEachSeenRacing = subtract(Waits, Problem.SeenRacing).empty();
    Phase = "confirming";
  } while (!confirm(Waits));

  for (unsigned Site : SiteSetTy(Waits))
    if (SiteSetTy Fewer = subtract(Waits, {Site});
        !Fewer.empty() && confirm(Fewer) && !IsStopped)
      Waits = Fewer;

  if (const std::optional<VerdictTy> Other = findOtherCause(Guilty))
    return *Other;
  if (IsStopped)
    return VerdictTy::Inconclusive;

  Phase = "trying plugin waits alone";
  Finding.DoPluginWaitsSuffice =
      !failsWithin(getRepeats(RiskOfWrongVerdict),
                   {{}, Current, TrialKindTy::PluginWaits}) &&
      !IsStopped;
  // The answer stands even if this last question had to be left open.
  IsStopped = false;
  return VerdictTy::Found;
}

WaitResultTy search(const ProblemTy &Problem, OracleTy Oracle) {
  return SearchTy(Problem, Oracle).run();
}

} // namespace ompsync
