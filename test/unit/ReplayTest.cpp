//===- ReplayTest.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The verdicts of a replay, with no process.
//
//===----------------------------------------------------------------------===//

#include "Replay/Verdicts/Race.h"
#include "Replay/Verdicts/Sampling.h"
#include "Replay/Verdicts/Spelling.h"
#include "Replay/Verdicts/Values.h"

#include "llvm/ADT/Twine.h"
#include "llvm/ADT/bit.h"

#include <cmath>
#include <gtest/gtest.h>

namespace llvm::omp::target::force_sync::replay {

namespace {
class ReplayRace : public testing::Test {
protected:
  /// Adds a turn of a thread. Its letters are r for a read, w for a write, and s
  /// for a write of the same value.
  void addTurn(uint32_t Team, uint32_t Thread, StringRef Letters,
               GuardKindTy Guard = GuardKindTy::None, LockSetTy Lock = 0) {
    ++Turn;
    for (const char Letter : Letters) {
      AccessTy &Access = Log.emplace_back();
      Access.Range = Watch.Range;
      Access.By = {Team, Thread, Phase, Turn, {}};
      Access.IsRead = Letter == 'r';
      Access.IsWrite = !Access.IsRead;
      Access.HasChanged = Letter == 'w';
      Access.Guard = Guard;
      Access.Acquired = Access.Released = Lock;
    }
  }

  /// Returns the cause, and whether it is certain. The next turns start anew.
  std::optional<std::pair<RaceCauseTy, bool>>
  judge(SpellingTy Spelling = SpellingTy::Plain) {
    const std::optional<RaceTy> Race =
        findRace(Watch, std::exchange(Log, {}),
                 [&](const AccessTy &) { return Spelling; });
    return Race ? std::optional(std::pair(Race->Cause, Race->IsCertain))
                : std::nullopt;
  }

  void addBoth(StringRef First, StringRef Second) {
    addTurn(0, 0, First);
    addTurn(0, 1, Second);
  }

  WatchTy Watch{{8, 16}};
  std::vector<AccessTy> Log;
  uint64_t Phase = 0, Turn = 0;
};
} // namespace

TEST_F(ReplayRace, AnUpdateIsLostEvenWithoutTheSource) {
  addBoth("rw", "rw");
  EXPECT_EQ(judge(SpellingTy::Unknown), std::pair(RaceCauseTy::Update, true));
  addBoth("wr", "wr");
  EXPECT_EQ(judge(), std::pair(RaceCauseTy::Scratch, true));
}

TEST_F(ReplayRace, AConflictAloneIsNone) {
  addBoth("w", "s");
  EXPECT_FALSE(judge());
  addBoth("w", "r");
  EXPECT_FALSE(judge());
  Watch.DoesOrderMatter = true;
  addBoth("w", "r");
  EXPECT_EQ(judge(), std::pair(RaceCauseTy::Order, true));
}

TEST_F(ReplayRace, TheSourceDecidesALoneStore) {
  Watch.DoesOrderMatter = true;
  addBoth("w", "w");
  EXPECT_FALSE(judge(SpellingTy::Atomic));
  addBoth("w", "w");
  EXPECT_EQ(judge(SpellingTy::Unknown),
            std::pair(RaceCauseTy::Overwrite, false));
}

TEST_F(ReplayRace, ABarrierOrdersOnlyItsOwnTeam) {
  for (const uint32_t Team : {0, 1}) {
    addTurn(0, 0, "rw");
    ++Phase;
    addTurn(Team, 1, "rw");
    EXPECT_EQ(judge().has_value(), Team == 1);
  }
  Watch.IsOfTeam = true;
  addTurn(0, 0, "rw");
  addTurn(1, 0, "rw");
  EXPECT_FALSE(judge());
}

TEST_F(ReplayRace, OnlyTheSameLockExcludes) {
  addTurn(0, 0, "rw", GuardKindTy::Lock, 2);
  addTurn(0, 1, "rw", GuardKindTy::Lock, 2);
  EXPECT_FALSE(judge());
  addTurn(0, 0, "rw", GuardKindTy::Lock, 2);
  addTurn(0, 1, "rw", GuardKindTy::Lock, 4);
  EXPECT_EQ(judge(), std::pair(RaceCauseTy::Locks, true));
}

TEST_F(ReplayRace, AReductionReachesAsFarAsItsConstruct) {
  for (const GuardKindTy Guard :
       {GuardKindTy::ReductionOfTeams, GuardKindTy::Atomic}) {
    addTurn(0, 0, "rw", Guard);
    addTurn(1, 0, "rw", Guard);
    EXPECT_FALSE(judge());
  }
  addTurn(0, 0, "rw", GuardKindTy::ReductionInTeam);
  addTurn(1, 0, "rw", GuardKindTy::ReductionInTeam);
  EXPECT_EQ(judge(), std::pair(RaceCauseTy::Teams, true));
}

TEST(ReplaySpelling, FindsAnActiveAtomic) {
  auto InC = [](StringRef Text, unsigned Column) {
    return findSpelling(Text, Text.count('\n') + 1, Column, false);
  };
  auto InFortran = [](StringRef Text) {
    return findSpelling(Text, Text.count('\n') + 1, 1, true);
  };
  EXPECT_EQ(InC("#pragma omp atomic write\r\n\r\n  X = 1;", 3),
            SpellingTy::Atomic);
  EXPECT_EQ(InC("// #pragma omp atomic write\n  X = 1;", 5), SpellingTy::Plain);
  EXPECT_EQ(InC("#if 0\n#pragma omp atomic write\n#endif\n  X = 1;", 5),
            SpellingTy::Plain);
  EXPECT_EQ(InC("  STORE(X, 1);", 3), SpellingTy::Unknown);
  EXPECT_EQ(findSpelling("", 3, 1, false), SpellingTy::Unknown);
  EXPECT_EQ(InFortran("!$OMP ATOMIC WRITE\nx = 1"), SpellingTy::Atomic);
  EXPECT_EQ(InFortran("! not atomic\nx = 1"), SpellingTy::Plain);
  EXPECT_EQ(InFortran("!$omp atomic\ny = y + 1\nx = 1"), SpellingTy::Plain);
}

TEST(ReplaySpelling, TellsWhichArrayAnAccessIsMeantFor) {
  auto InC = [](StringRef Kernel, unsigned Line, unsigned Column) {
    return isSubscriptOf("A",
                         ("#pragma omp target \\\r\n map(A)\n" + Kernel).str(),
                         1, Line + 2, Column, false);
  };
  EXPECT_TRUE(InC("B[I] = A[I + 1];\nfree(A);", 1, 8));
  EXPECT_FALSE(InC("B[I] = A[I + 1];", 1, 6));
  EXPECT_TRUE(InC("A[B[I]] += 1;", 1, 9));
  EXPECT_TRUE(InC("B[I] = A[I] + 1;", 1, 13));
  EXPECT_FALSE(InC("B[I] = (I ? A[I] : C[I]) + 1;", 1, 26));
  EXPECT_FALSE(InC("B[I] = AB[I];", 1, 8));
  EXPECT_FALSE(InC("for (;;) {\nB[I] = A[I];\nswap(A, B); }", 2, 8));
  EXPECT_FALSE(InC("B[I] = 0;\nB[I] = A[I];", 2, 8));
  EXPECT_FALSE(InC("B[I] = A[I];", 9, 8));
  auto InFortran = [](StringRef Kernel) {
    return isSubscriptOf("a", ("!$omp target\ndo i = 1, n\n" + Kernel).str(), 1,
                         3, 1, true);
  };
  EXPECT_TRUE(InFortran("B(I) = A (I + 1)\nend do\na => b"));
  EXPECT_FALSE(InFortran("b(i) = a(i)\na => b"));
  EXPECT_FALSE(InFortran("b(i) = merge(a(i), c(i), i > 1)"));
  EXPECT_EQ(getLastName("Grid->U[0:N[1]]"), "U");
  EXPECT_EQ(getLastName("grid%u(1:n)"), "u");
  EXPECT_EQ(getLastName("Rows[I][0:N]"), "");
}

TEST(ReplayValues, AllowsForRoundingAlone) {
  auto Agree = [](double OnCPU, double OnDevice, double Rounded) {
    return agrees({bit_cast<uint64_t>(OnCPU),
                   bit_cast<uint64_t>(OnDevice),
                   {bit_cast<uint64_t>(Rounded)}});
  };
  EXPECT_TRUE(Agree(0.1, std::nextafter(0.1, 1.0), 0.1));
  EXPECT_FALSE(Agree(4096, 4097, 4096));
  EXPECT_FALSE(Agree(0, 1e-17, 0));
  EXPECT_TRUE(Agree(0, 1e-17, 2e-17));
  // Integers have no rounding, whatever they look like.
  EXPECT_FALSE(agrees({5, 6, {}}));
  EXPECT_FALSE(agrees({~uint64_t{0}, ~uint64_t{1}, {}}));
  EXPECT_TRUE(agrees({0x7FFC00001000, 0x7F1200002000, {}}));
}

TEST(ReplaySampling, TakesWhatIsNewButNotACounter) {
  LaunchHistoryTy History;
  std::vector<uint64_t> Novel;
  char Steps[100], Flags[2];
  for (unsigned Step = 0; Step < std::size(Steps); ++Step)
    if (History.countLaunch(nullptr, 10, {&Steps[Step], &Flags[Step == 70]}) ==
        ClaimTy::Novel)
      Novel.push_back(Step);
  EXPECT_EQ(Novel, (std::vector<uint64_t>{1, 2, 70, 71}));
}

TEST(ReplaySampling, KeepsTimeForLateLaunchesOfAShortRun) {
  LaunchHistoryTy History;
  ReplayBudgetTy Budget;
  std::vector<uint64_t> Replayed;
  for (double Elapsed = 0; History.getCount() < 200;)
    if (const ClaimTy Claim = History.countLaunch(nullptr, 10, {});
        Budget.allow(Claim, Elapsed) > 0) {
      Replayed.push_back(History.getCount());
      Budget.charge(Claim, 0.02);
      Elapsed += 0.02;
    }
  EXPECT_EQ(Replayed, (std::vector<uint64_t>{2, 16, 128}));
}

TEST(ReplaySampling, StaysWithinItsBudgetAndServesFirstTurnsFirst) {
  ReplayBudgetTy Budget;
  Budget.charge(ClaimTy::Routine, 1);
  EXPECT_EQ(Budget.allow(ClaimTy::Novel, 2), 0);
  double Spent = 1;
  unsigned NumKernels = 0;
  // Each kernel takes five children, all of which use their time.
  for (double Seconds; (Seconds = 5 * Budget.allow(ClaimTy::Urgent, Spent)) > 0;
       Spent += Seconds, ++NumKernels)
    Budget.charge(ClaimTy::Urgent, Seconds);
  EXPECT_LT(Spent, 10);
  EXPECT_GT(NumKernels, 15U);
  EXPECT_GT(Budget.allow(ClaimTy::Routine, 100), 0);
}

} // namespace llvm::omp::target::force_sync::replay
