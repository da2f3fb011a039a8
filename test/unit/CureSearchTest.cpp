//===- CureSearchTest.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search for cures, against simulated programs.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/CureSearch.h"

#include <gtest/gtest.h>
#include <random>

using namespace ompsync;
using rt::CureKindTy;

namespace {
struct CuredProgramTy {
  unsigned NumKernels = 8, NumArrays = 4;
  /// Each of these is a fault, which that cure or the CPU at its line removes.
  CuresTy Faults = {};
  /// Mirroring this variable makes it fail.
  std::string Harmed = {};
  std::vector<HintTy> Hints = {};
  double Rate = 1, UnrelatedRate = 0;
  unsigned OutageEnd = 0, Budget = 300;
  /// This counts the first run, which has failed.
  unsigned NumRuns = 1;

  static rt::CureRecordTy make(CureKindTy Kind, unsigned Line,
                               std::string Variable = "") {
    rt::CureRecordTy Cure;
    Cure.Kind = Kind;
    Cure.Site.Line = Line;
    Cure.Selector = std::to_string(Line);
    Cure.Variable = std::move(Variable);
    return Cure;
  }

  CuresTy listApplied(unsigned Flags) const {
    CuresTy Cures;
    for (const auto Kind :
         {CureKindTy::Zero, CureKindTy::Upload, CureKindTy::Download})
      for (unsigned Array = 0; Flags & getFlag(Kind) && Array < NumArrays;
           ++Array)
        Cures.push_back(make(Kind, 0, "a" + std::to_string(Array)));
    for (const auto Kind : {CureKindTy::Serial, CureKindTy::Host})
      for (unsigned Line = 0; Flags & getFlag(Kind) && Line < NumKernels;
           ++Line)
        Cures.push_back(make(Kind, Line));
    return Cures;
  }

  CureFindingTy run(unsigned Seed = 0) {
    std::mt19937 Random(Seed);
    auto Happens = [&](double Chance) {
      return std::bernoulli_distribution(Chance)(Random);
    };
    return searchForCures(
        {Hints},
        [&](const CureTrialTy &Trial, const ProgressTy &) -> CureOutcomeTy {
          if (NumRuns == Budget)
            return {OutcomeTy::NotRun};
          const CuresTy Cures =
              Trial.Everywhere ? listApplied(Trial.Everywhere) : Trial.Cures;
          const bool IsOpen =
              any_of(Faults, [&](const rt::CureRecordTy &Fault) {
                return none_of(Cures, [&](const rt::CureRecordTy &Cure) {
                  return Cure.getKey() == Fault.getKey() ||
                         (Cure.Kind == CureKindTy::Host &&
                          Cure.Selector == Fault.Selector && Harmed.empty());
                });
              });
          const bool IsHarmed =
              any_of(Cures, [&](const rt::CureRecordTy &Cure) {
                return Cure.isCopy() && Cure.Variable == Harmed;
              });
          const bool Fails = ++NumRuns < OutageEnd || IsHarmed ||
                             (IsOpen && Happens(Rate)) ||
                             Happens(UnrelatedRate);
          return {Fails ? OutcomeTy::Fail : OutcomeTy::Pass,
                  Trial.Everywhere || Trial.IsGuess ? Cures : CuresTy()};
        });
  }

  bool isRight(const CureFindingTy &Finding) const {
    return std::equal(Faults.begin(), Faults.end(), Finding.Cures.begin(),
                      Finding.Cures.end(), [](auto &A, auto &B) {
                        return A.getKey() == B.getKey();
                      });
  }
};
} // namespace

TEST(CureSearch, OneKernelAmongMany) {
  unsigned Most = 0;
  for (const auto Kind : {CureKindTy::Serial, CureKindTy::Host})
    for (const unsigned Line : {0, 37, 64, 127}) {
      CuredProgramTy Program{128, 4, {CuredProgramTy::make(Kind, Line)}};
      EXPECT_TRUE(Program.isRight(Program.run()));
      Most = std::max(Most, Program.NumRuns);
    }
  printf("at most %u runs\n", Most);
  EXPECT_LE(Most, 30U);
}

TEST(CureSearch, OneArrayAmongSixteen) {
  for (const auto Kind : {CureKindTy::Upload, CureKindTy::Download})
    for (const char *Array : {"a0", "a7", "a15"}) {
      CuredProgramTy Program{1, 16, {CuredProgramTy::make(Kind, 0, Array)}};
      EXPECT_TRUE(Program.isRight(Program.run()));
      // One more looks for the host's statement.
      EXPECT_LE(Program.NumRuns + 1, 25U);
    }
}

TEST(CureSearch, StartsFromTheHints) {
  const CuresTy Three = CuredProgramTy{3}.listApplied(SerialFlag);
  for (const bool IsLead : {false, true})
    for (const rt::CureRecordTy &Fault : Three)
      for (const CuresTy &Guess : {CuresTy{Fault}, Three}) {
        CuredProgramTy Program{128, 4, {Fault}, "", {{Guess, IsLead}}};
        EXPECT_TRUE(Program.isRight(Program.run()));
        EXPECT_LE(Program.NumRuns, IsLead || Guess.size() > 1 ? 12U : 8U);
      }
}

TEST(CureSearch, GoesOnWhenTheHintsFallShort) {
  const CuresTy Three = CuredProgramTy{3}.listApplied(SerialFlag);
  for (const CuresTy &Guess : {CuresTy{Three[0]}, CuresTy{Three[1]}, Three}) {
    CuredProgramTy Program{8, 4, {Three[1], Three[2]}, "", {{Guess}}};
    EXPECT_TRUE(Program.isRight(Program.run()));
  }
}

TEST(CureSearch, SeldomBlamesAHintForAnUnrelatedFailure) {
  for (const bool IsLead : {false, true})
    for (const double Rate : {0.3, 0.5}) {
      unsigned NumBlamed = 0;
      for (unsigned Seed = 0; Seed < 1000; ++Seed) {
        CuredProgramTy Program{
            3,
            2,
            {},
            "",
            {{{CuredProgramTy::make(CureKindTy::Serial, 1)}, IsLead}}};
        Program.UnrelatedRate = Rate;
        Program.Budget = 14;
        NumBlamed += !Program.run(Seed).Cures.empty();
      }
      printf("lead %d, rate %.1f: %u of 1000 blamed a line\n", IsLead, Rate,
             NumBlamed);
      EXPECT_LE(NumBlamed, IsLead ? 10U : 15U);
    }
}

TEST(CureSearch, FaultsOfTwoKinds) {
  CuredProgramTy Program{8,
                         4,
                         {CuredProgramTy::make(CureKindTy::Upload, 0, "a2"),
                          CuredProgramTy::make(CureKindTy::Serial, 5)}};
  EXPECT_TRUE(Program.isRight(Program.run()));
}

TEST(CureSearch, LeavesOutWhatAMirrorHarms) {
  CuredProgramTy Program{
      8, 4, {CuredProgramTy::make(CureKindTy::Upload, 0, "a2")}, "a1"};
  EXPECT_TRUE(Program.isRight(Program.run()));
}

TEST(CureSearch, NamesNothingWithoutEvidence) {
  CuredProgramTy Hopeless;
  Hopeless.UnrelatedRate = 1;
  EXPECT_EQ(Hopeless.run().Ending, CureFindingTy::NothingHelps);
  for (unsigned End = 1; End < 12; ++End) {
    CuredProgramTy Outage;
    Outage.OutageEnd = End;
    EXPECT_TRUE(Outage.run().Cures.empty()) << End;
  }
  CuredProgramTy Short{128, 4, {CuredProgramTy::make(CureKindTy::Serial, 9)}};
  Short.Budget = 12;
  const CureFindingTy Finding = Short.run();
  EXPECT_EQ(Finding.Ending, CureFindingTy::OutOfRuns);
  EXPECT_TRUE(Finding.Cures.empty());
}

TEST(CureSearch, FlakyFailures) {
  struct {
    unsigned NumKernels;
    double Rate, UnrelatedRate;
  } const Rows[] = {{32, 0.3, 0}, {32, 0.7, 0}, {3, 0.5, 0}, {32, 0.5, 0.05},
                    {32, 0, 0.3}, {32, 0, 0.6}, {3, 0, 0.5}, {3, 0, 0.8}};
  for (const auto &Row : Rows) {
    unsigned NumRight = 0, NumWrong = 0, NumRuns = 0;
    for (unsigned Seed = 0; Seed < 1000; ++Seed) {
      CuredProgramTy Program{Row.NumKernels, 2};
      if (Row.Rate > 0)
        Program.Faults = {
            CuredProgramTy::make(CureKindTy::Serial, Seed % Row.NumKernels)};
      Program.Rate = Row.Rate;
      Program.UnrelatedRate = Row.UnrelatedRate;
      const CureFindingTy Finding = Program.run(Seed);
      NumRuns += Program.NumRuns;
      NumRight += !Finding.Cures.empty() && Program.isRight(Finding);
      NumWrong += any_of(Finding.Cures, [&](const rt::CureRecordTy &Cure) {
        return Program.Faults.empty() || Cure.Kind < CureKindTy::Serial ||
               Cure.Selector != Program.Faults[0].Selector;
      });
    }
    printf("%u kernels, rate %.2f, unrelated %.2f: %u right, %u wrong, %u runs "
           "each\n",
           Row.NumKernels, Row.Rate, Row.UnrelatedRate, NumRight, NumWrong,
           NumRuns / 1000);
    EXPECT_LT(NumWrong, 5U);
    if (Row.UnrelatedRate == 0)
      EXPECT_GT(NumRight, 900U);
  }
}
