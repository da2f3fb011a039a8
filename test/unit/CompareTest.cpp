//===- CompareTest.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What is taken for a time, for rounding, and for a wrong result.
//
//===----------------------------------------------------------------------===//

#include "Tool/Compare/Expectation.h"

#include <cmath>
#include <gtest/gtest.h>

using namespace ompsync;

namespace {
struct OutputsTy {
  std::string Plain, Varied = Plain;
  std::optional<std::string> Skewed = {};
  RulesTy Rules = {};

  std::unique_ptr<ExpectationTy> learn() const {
    const SamplesTy Samples{Plain, Varied, Skewed};
    return isText(Plain) ? expectText(Plain, Samples, Rules)
                         : expectData(Samples, Rules);
  }
  bool isAmbiguous() const { return learn()->Variation.IsAmbiguous; }
  bool passes(StringRef Output, bool HasSeveralWriters = false) const {
    return learn()->compare(Output, HasSeveralWriters).Failure.empty();
  }
};
} // namespace

TEST(Compare, LetsATimeVaryAndNotItsNeighbour) {
  const OutputsTy Runs{"sum 3.0 in 0.0 s", "sum 3.0 in 1.1 s"};
  EXPECT_FALSE(Runs.isAmbiguous());
  EXPECT_TRUE(Runs.passes("sum 3.0 in  977.5 s"));
  EXPECT_TRUE(Runs.passes("sum 3.0 in ***** s"));
  EXPECT_FALSE(Runs.passes("sum 3.1 in 0.0 s"));
  EXPECT_FALSE(Runs.passes("sum nan in 0.0 s"));
  EXPECT_EQ(Runs.learn()->Variation.Free, WordsTy{"'sum 3.0 in [0.0] s'"});
  EXPECT_TRUE(
      (OutputsTy{"flops 170,109", "flops 98"}.passes("flops 1,234,567")));
  EXPECT_TRUE(OutputsTy{"Elapsed (s): 0.5"}.passes("Elapsed (s): 0.6"));
  EXPECT_FALSE(OutputsTy{"time 0.5"}.passes("time 0.6"));
}

TEST(Compare, AsksForAnotherRunOfWhatHasNoLabel) {
  OutputsTy Runs{"Copy 9000.1 57 3.0e-4", "Copy 0.1 58 5.0e-4"};
  EXPECT_TRUE(Runs.isAmbiguous());
  Runs.Skewed = "Copy 0.1 57 3.0e-4";
  EXPECT_TRUE(Runs.passes("Copy inf 56 7.0e-4"));
  EXPECT_FALSE(Runs.passes("Copy 9000.1 99 3.0e-4"));
  EXPECT_FALSE(Runs.passes("Copy 9000.1 57 3.0e-2"));
}

TEST(Compare, IsAsLooseAsRoundingMoves) {
  const OutputsTy Runs{"r 1.1D-16 q 1.6e-19 n 1000000.0 z 0",
                       "r 2.2D-16 q 1.6e-19 n 1000000.0 z 0"};
  EXPECT_FALSE(Runs.isAmbiguous());
  EXPECT_TRUE(Runs.passes("r -9.0D-16 q 1.6e-19 n 1000000.0 z 1.0-300"));
  EXPECT_FALSE(Runs.passes("r 1.1D-09 q 1.6e-19 n 1000000.0 z 0"));
  EXPECT_FALSE(Runs.passes("r 1.1D-16 q 0.0e+00 n 1000000.0 z 0"));
  EXPECT_FALSE(Runs.passes("r 1.1D-16 q 1.6e-19 n 1000001.0 z 0"));
  EXPECT_TRUE(OutputsTy{"1.2345"}.passes("1.2346"));
  EXPECT_FALSE(OutputsTy{"1.2345"}.passes("1.2347"));
  EXPECT_FALSE(
      OutputsTy{"18446744073709551615"}.passes("18446744073709551614"));
}

TEST(Compare, TakesTheUsersTolerance) {
  OutputsTy Runs{"a 100 t 1.0 s", "a 100 t 2.0 s", "a 100 t 2.0 s"};
  Runs.Rules.Tolerance = 0.02;
  EXPECT_TRUE(Runs.passes("a 101 t 9.0 s"));
  EXPECT_FALSE(Runs.passes("a 103 t 1.0 s"));
}

TEST(Compare, KnowsDatesUnitsAndProgress) {
  const char *Later = "Sat Nov 3 01:02:03 2025\ntick 1\ntick 2\nPASS in 2 s\n";
  const OutputsTy Runs{"Tue Dec 29 19:02:03 2026\nPASS in 3 ms\n", Later,
                       Later};
  EXPECT_TRUE(Runs.passes("Wed Dec 30 00:00:00 2026\ntick 7\nPASS in 9 us\n"));
  EXPECT_FALSE(Runs.passes("Tue Dec 29 19:02:03 2026\nFAIL in 3 ms\n"));
}

TEST(Compare, ExcusesNoWordForRounding) {
  const OutputsTy Runs{"it 1\nit 2\nPASS", "it 1\nit 2\nit 3\nFAIL",
                       "it 1\nit 2\nPASS"};
  EXPECT_TRUE(Runs.passes("it 1\nPASS"));
  EXPECT_FALSE(Runs.passes("it 1\nit 2\nFAIL"));
  EXPECT_FALSE(Runs.passes("it 1\nit 2\n"));
  EXPECT_FALSE(Runs.passes("it 1\nit 2\nPASS\nbad"));
}

TEST(Compare, LetsOnlySeveralWritersChangePlaces) {
  const OutputsTy Runs{"rank 0: 1.5\nrank 1: 2.5\nend"};
  EXPECT_TRUE(Runs.passes("end\nrank 1: 2.5\nrank 0: 1.5", true));
  EXPECT_FALSE(Runs.passes("rank 1: 1.5\nrank 0: 2.5\nend", true));
  EXPECT_FALSE(Runs.passes("rank 1: 2.5\nrank 0: 1.5\nend"));
  EXPECT_FALSE(Runs.passes("end\nrank 0: 1.5\nrank 1: 2.5"));
}

TEST(Compare, LetsAProgramSayWhereItRuns) {
  EXPECT_TRUE(OutputsTy{"Number of devices: 0\non the host"}.passes(
      "Number of devices: 4\non the GPU"));
  EXPECT_TRUE(
      OutputsTy{"NOTE - Kernel ran on the host!"}.passes("Running on GPU 0"));
  EXPECT_FALSE(
      OutputsTy{"ran 8 steps on the host"}.passes("ran 7 steps on the device"));
  EXPECT_FALSE(OutputsTy{"test ran on the host: passed"}.passes(
      "test ran on the device: failed"));
  EXPECT_FALSE(OutputsTy{"sum over threads: 8"}.passes("sum over threads: 4"));
}

/// Returns a header of \p Shift bytes, and a wave that starts near zero.
template <typename Ty>
static std::string makeData(size_t Shift, double Noise, size_t Wrong = SIZE_MAX,
                            bool IsSwapped = false) {
  std::string Bytes(Shift, '\1');
  for (size_t Index = 0; Index < 200; ++Index) {
    const Ty Value = std::sin(0.1 * static_cast<double>(Index)) + Noise +
                     (Index == Wrong ? 0.01 : 0);
    Bytes.append(reinterpret_cast<const char *>(&Value), sizeof(Value));
    if (IsSwapped)
      std::reverse(Bytes.end() - sizeof(Value), Bytes.end());
  }
  return Bytes;
}

template <typename Ty> static void checkData(double Noise) {
  for (const size_t Shift : {0, 4, 13})
    for (const bool IsSwapped : {false, true}) {
      const OutputsTy Runs{makeData<Ty>(Shift, 0, SIZE_MAX, IsSwapped),
                           makeData<Ty>(Shift, Noise, SIZE_MAX, IsSwapped)};
      const auto Expectation = Runs.learn();
      EXPECT_FALSE(Expectation->Variation.IsAmbiguous);
      EXPECT_EQ(
          Expectation
              ->compare(makeData<Ty>(Shift, -Noise, SIZE_MAX, IsSwapped), false)
              .Failure,
          "");
      for (size_t Wrong = 0; Wrong < 200; Wrong += Wrong < 4 ? 1 : 15)
        EXPECT_NE(Expectation
                      ->compare(makeData<Ty>(Shift, 0, Wrong, IsSwapped), false)
                      .Failure,
                  "")
            << Shift << " " << Wrong;
    }
}

TEST(Compare, FindsTheNumbersInData) {
  checkData<double>(3e-16);
  checkData<float>(1e-7);
}

TEST(Compare, TakesIntegersExactlyAndLetsAStampVary) {
  auto Make = [](int Stamp, int Last) {
    const int Words[] = {Stamp, 0, 0, 5, 100000, 7, 8, Last};
    return std::string(reinterpret_cast<const char *>(Words), sizeof(Words));
  };
  OutputsTy Runs{Make(1798000000, 20000000), Make(1763000000, 20000000)};
  EXPECT_TRUE(Runs.isAmbiguous());
  Runs.Skewed = Runs.Varied;
  EXPECT_TRUE(Runs.passes(Make(1798000077, 20000000)));
  EXPECT_FALSE(Runs.passes(Make(1798000000, 20000001)));
  EXPECT_FALSE(Runs.passes(Runs.Plain + "x"));
}

TEST(Compare, TakesNumbersThatAreNotNormalForZero) {
  EXPECT_TRUE(OutputsTy{"radius 6.94E-310"}.passes("radius 4.6E-310"));
  EXPECT_FALSE(OutputsTy{"radius 6.94E-300"}.passes("radius 4.6E-300"));
}

TEST(Compare, ComparesTheStartOfDataWhoseSizeTurnsOnRounding) {
  const std::string Record = makeData<double>(0, 0);
  const OutputsTy Runs{Record + Record, makeData<double>(0, 1e-15)};
  ASSERT_TRUE(Runs.learn());
  EXPECT_TRUE(Runs.passes(Record + Record + Record));
  EXPECT_FALSE(Runs.passes(makeData<double>(0, 0, 50) + Record));
  EXPECT_FALSE(Runs.passes(Record.substr(0, 800)));
  EXPECT_EQ(Runs.learn()->Variation.NumFree, Record.size());
  EXPECT_TRUE((OutputsTy{"\1\2\3\4\5", "\6\3\1\2"}.passes("\4\4\4\4")));
}

TEST(Compare, ComparesDataThatOtherRoundingLeavesUnwritten) {
  const OutputsTy Runs{makeData<double>(0, 0), ""};
  EXPECT_TRUE(Runs.passes(makeData<double>(0, 0)));
  EXPECT_FALSE(Runs.passes(makeData<double>(0, 0, 50)));
}
