//===- SearchTest.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search, against simulated programs.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Search.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>
#include <random>

using namespace ompsync;

namespace {
struct SimulationTy {
  unsigned NumSites = 128;
  /// It can fail if all the sites of any one of these are deferred.
  std::vector<SiteSetTy> Races;
  double Rate = 1, UnrelatedRate = 0;
  uint32_t NeededDelayMs = 0;
  /// Of each race but the first, as a share of Rate.
  double LaterRate = 1;
  bool IsPluginRace = false, IsOwnRuntimeBroken = false;

  SiteSetTy SeenRacing;
  /// It has a deadline that this delay trips, and fails before this run.
  uint32_t HarmfulDelayMs = UINT32_MAX;
  unsigned OutageEnd = 0;
  unsigned Budget = 300;
  /// With the run that collects the sites.
  unsigned NumRuns = 1;

  WaitResultTy run(unsigned Seed = 0) {
    std::mt19937 Random(Seed);
    auto Happens = [&](double Chance) {
      return std::bernoulli_distribution(Chance)(Random);
    };
    return search({NumSites, 1000, SeenRacing}, [&](const TrialTy &Trial,
                                                    const ProgressTy &) {
      if (NumRuns == Budget)
        return OutcomeTy::NotRun;
      ++NumRuns;
      if (Trial.Kind == TrialKindTy::Untouched)
        return IsOwnRuntimeBroken ||
                       (!Races.empty() && !NeededDelayMs && Happens(Rate))
                   ? OutcomeTy::Fail
                   : OutcomeTy::Pass;
      const bool IsOpen = llvm::any_of(Races, [&](const SiteSetTy &Race) {
        if (LaterRate < 1 && Race != Races.front() && !Happens(LaterRate))
          return false;
        return Trial.Kind == TrialKindTy::PluginWaits
                   ? !IsPluginRace
                   : std::includes(Trial.Deferred.begin(), Trial.Deferred.end(),
                                   Race.begin(), Race.end());
      });
      if (NumRuns < OutageEnd && !Trial.Deferred.empty())
        return OutcomeTy::Fail;
      if (Trial.Provocation.DelayMs >= HarmfulDelayMs &&
          llvm::is_contained(Trial.Deferred, 7))
        return OutcomeTy::Fail;
      const bool Races = IsOpen && Trial.Kind != TrialKindTy::Control &&
                         Trial.Provocation.DelayMs >= NeededDelayMs &&
                         Happens(Rate);
      return Races || Happens(UnrelatedRate) ? OutcomeTy::Fail
                                             : OutcomeTy::Pass;
    });
  }
};
} // namespace

static SimulationTy withRaces(std::vector<SiteSetTy> Races) {
  SimulationTy Simulation;
  Simulation.Races = std::move(Races);
  return Simulation;
}

/// The most runs that one missing wait takes, wherever it is.
static unsigned getWorstRuns(unsigned NumSites, uint32_t NeededDelayMs) {
  unsigned Worst = 0;
  for (unsigned Guilty = 0; Guilty < NumSites; ++Guilty) {
    SimulationTy Simulation = withRaces({{Guilty}});
    Simulation.NumSites = NumSites;
    Simulation.NeededDelayMs = NeededDelayMs;
    const WaitResultTy Finding = Simulation.run();
    EXPECT_TRUE(Finding.Verdict == VerdictTy::Found &&
                Finding.Sites == SiteSetTy{Guilty} &&
                !Finding.DoPluginWaitsSuffice);
    Worst = std::max(Worst, Simulation.NumRuns);
  }
  printf("%u sites, shows from %u ms: at most %u runs\n", NumSites,
         NeededDelayMs, Worst);
  return Worst;
}

TEST(Search, RunsGrowWithTheLogarithm) {
  getWorstRuns(1, 0);
  const unsigned Runs = getWorstRuns(128, 0);
  EXPECT_LE(Runs, 40U);
  EXPECT_LE(getWorstRuns(1280, 0), Runs + 8);
}

TEST(Search, RaisesTheDelayUntilTheRaceShows) {
  EXPECT_LE(getWorstRuns(128, 900), 40U);
}

TEST(Search, FindsSeveralMissingWaits) {
  EXPECT_EQ(withRaces({{3}, {100}}).run().Sites, (SiteSetTy{3, 100}));
  EXPECT_EQ(withRaces({{0}, {64}, {65}}).run().Sites, (SiteSetTy{0, 64, 65}));
}

TEST(Search, NamesOneOfTwoSitesThatRaceOnlyTogether) {
  EXPECT_EQ(withRaces({{10, 90}}).run().Sites, SiteSetTy{10});
}

TEST(Search, DropsAWaitThatAnotherMakesNeedless) {
  EXPECT_EQ(withRaces({{10, 20}, {20, 90}}).run().Sites, SiteSetTy{20});
}

TEST(Search, CopesWithAFlakyFailure) {
  unsigned NumRight = 0, NumWrong = 0, NumRuns = 0;
  for (unsigned Seed = 0; Seed < 1000; ++Seed) {
    SimulationTy Simulation = withRaces({{Seed % 128}});
    Simulation.Rate = 0.3;
    const WaitResultTy Finding = Simulation.run(Seed);
    if (Finding.Verdict == VerdictTy::Found)
      ++(Finding.Sites == SiteSetTy{Seed % 128} ? NumRight : NumWrong);
    NumRuns += Simulation.NumRuns;
  }
  printf("of 1000: %u right, %u wrong, %u runs on average\n", NumRight,
         NumWrong, NumRuns / 1000);
  EXPECT_GE(NumRight, 900U);
  EXPECT_LE(NumWrong, 10U);
}

TEST(Search, SeldomBlamesALineForAnUnrelatedFailure) {
  unsigned NumBlamed = 0;
  for (unsigned Seed = 0; Seed < 1000; ++Seed) {
    SimulationTy Simulation;
    Simulation.UnrelatedRate = 0.3;
    NumBlamed += Simulation.run(Seed).Verdict == VerdictTy::Found;
  }
  printf("of 1000: %u blamed a line\n", NumBlamed);
  EXPECT_LE(NumBlamed, 10U);
}

TEST(Search, BlamesNoLineAtEitherEnd) {
  EXPECT_EQ(SimulationTy().run().Verdict, VerdictTy::NotReproduced);
  const WaitResultTy Finding = withRaces({{}}).run();
  EXPECT_TRUE(Finding.Verdict == VerdictTy::FailsSynchronized &&
              Finding.Sites.empty());
}

TEST(Search, ShowsWhatWasNarrowedWhenOutOfRuns) {
  SimulationTy Simulation = withRaces({{77}});
  Simulation.Budget = 13;
  const WaitResultTy Finding = Simulation.run();
  EXPECT_EQ(Finding.Verdict, VerdictTy::Inconclusive);
  EXPECT_TRUE(llvm::is_contained(Finding.Suspects, 77) &&
              Finding.Suspects.size() <= 16);
}

TEST(Search, NoticesThatPluginWaitsSuffice) {
  SimulationTy Simulation = withRaces({{5}});
  Simulation.IsPluginRace = true;
  EXPECT_TRUE(Simulation.run().DoPluginWaitsSuffice);
}

TEST(Search, StartsFromTheHints) {
  for (const SiteSetTy &Guilty : {SiteSetTy{101}, SiteSetTy{17, 101}}) {
    SimulationTy Simulation = withRaces({{Guilty.front()}, {Guilty.back()}});
    Simulation.SeenRacing = Guilty;
    EXPECT_EQ(Simulation.run().Sites, Guilty);
    EXPECT_LE(Simulation.NumRuns, Guilty.size() == 1 ? 8U : 24U);
  }
}

TEST(Search, PicksOneOfSeveralHints) {
  for (const unsigned Guilty : {3, 40, 77, 90}) {
    SimulationTy Simulation = withRaces({{Guilty}});
    Simulation.SeenRacing = {3, 40, 77, 90};
    EXPECT_EQ(Simulation.run().Sites, SiteSetTy{Guilty});
    EXPECT_LE(Simulation.NumRuns, 10U);
  }
}

TEST(Search, SeldomBlamesAHintForAnUnrelatedFailure) {
  for (const double Rate : {0.2, 0.4, 0.7}) {
    unsigned NumBlamed = 0;
    for (unsigned Seed = 0; Seed < 1000; ++Seed) {
      SimulationTy Simulation;
      Simulation.SeenRacing = {5};
      Simulation.UnrelatedRate = Rate;
      Simulation.Budget = 12;
      NumBlamed += Simulation.run(Seed).Verdict == VerdictTy::Found;
    }
    printf("rate %.1f: %u of 1000 blamed a line\n", Rate, NumBlamed);
    EXPECT_LE(NumBlamed, 20U);
  }
}

TEST(Search, LeavesOutDelaysThatTakeTooLong) {
  auto IsShort = [](uint32_t DelayMs) { return DelayMs <= 10; };
  for (const bool FailsUntouched : {false, true}) {
    unsigned NumUntouched = 0;
    const WaitResultTy Finding =
        search({8, 1000, {}, true, IsShort},
               [&](const TrialTy &Trial, const ProgressTy &) {
                 return Trial.Kind == TrialKindTy::Untouched &&
                                FailsUntouched && !NumUntouched++
                            ? OutcomeTy::Fail
                            : OutcomeTy::Pass;
               });
    EXPECT_EQ(Finding.MaxDelayMs, FailsUntouched ? 1000U : 10U);
    EXPECT_EQ(Finding.HasSkippedDelays, !FailsUntouched);
  }
}

TEST(Search, GoesOnWhenTheHintsAreWrong) {
  SimulationTy Simulation = withRaces({{40}});
  Simulation.SeenRacing = {3, 90};
  EXPECT_EQ(Simulation.run().Sites, SiteSetTy{40});
}

TEST(Search, FindsARareFailureFromAHint) {
  unsigned NumRight = 0, NumWrong = 0;
  for (unsigned Seed = 0; Seed < 1000; ++Seed) {
    SimulationTy Simulation = withRaces({{Seed % 128}});
    Simulation.SeenRacing = Simulation.Races.front();
    Simulation.Rate = 0.1;
    if (const WaitResultTy Finding = Simulation.run(Seed);
        Finding.Verdict == VerdictTy::Found)
      ++(Finding.Sites == Simulation.SeenRacing ? NumRight : NumWrong);
  }
  std::printf("%u right, %u wrong\n", NumRight, NumWrong);
  EXPECT_GE(NumRight, 800U);
  EXPECT_LE(NumWrong, 1U);
}

TEST(Search, BlamesNoLineForItsOwnDelay) {
  SimulationTy Simulation;
  Simulation.HarmfulDelayMs = 200;
  const WaitResultTy Finding = Simulation.run();
  EXPECT_EQ(Finding.Verdict, VerdictTy::NotReproduced);
  EXPECT_EQ(Finding.HarmfulDelayMs, 250U);
}

TEST(Search, BlamesNoLineForAnOutage) {
  for (unsigned End = 3; End < 30; ++End) {
    SimulationTy Simulation;
    Simulation.OutageEnd = End;
    EXPECT_NE(Simulation.run().Verdict, VerdictTy::Found) << End;
  }
}

TEST(Search, OwnsUpToASecondRarerRace) {
  for (const SiteSetTy &SeenRacing : {SiteSetTy{17, 101}, SiteSetTy()}) {
    unsigned NumLeftOut = 0, NumWrong = 0;
    for (unsigned Seed = 0; Seed < 1000; ++Seed) {
      SimulationTy Simulation = withRaces({{17}, {101}});
      Simulation.SeenRacing = SeenRacing;
      Simulation.LaterRate = 0.1;
      const WaitResultTy Finding = Simulation.run(Seed);
      if (Finding.Verdict != VerdictTy::Found ||
          Finding.Sites == SiteSetTy{17, 101})
        continue;
      ++(Finding.Sites == SiteSetTy{17} ? NumLeftOut : NumWrong);
      EXPECT_EQ(Finding.Unproved,
                SeenRacing.empty() ? SeenRacing : SiteSetTy{101});
    }
    printf("of 1000: left out of %u, %u wrong\n", NumLeftOut, NumWrong);
    EXPECT_GT(NumLeftOut, 0U);
    EXPECT_LE(NumWrong, 1U);
  }
}

TEST(Search, StopsEarlyIfOnlyTheOwnRuntimeFails) {
  SimulationTy Simulation;
  Simulation.IsOwnRuntimeBroken = true;
  const WaitResultTy Finding = Simulation.run();
  EXPECT_TRUE(Finding.Verdict == VerdictTy::NotReproduced &&
              Finding.FailsOnlyUntouched);
  EXPECT_EQ(Simulation.NumRuns, 12U);

  Simulation = withRaces({{5}});
  Simulation.IsOwnRuntimeBroken = true;
  Simulation.NeededDelayMs = 900;
  EXPECT_EQ(Simulation.run().Sites, SiteSetTy{5});
}
