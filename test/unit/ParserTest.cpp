//===- ParserTest.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Locations, kernel names, options and printable text.
//
//===----------------------------------------------------------------------===//

#include "Core/CompilerNames.h"
#include "Core/Options.h"
#include "Formats/Log.h"
#include "Properties.h"
#include "Support/Text.h"

#include <gtest/gtest.h>
#include <random>

using namespace llvm;
using namespace llvm::omp::target::force_sync;

TEST(Parsers, PropertiesHoldForSeededInputs) {
  const std::vector<std::string> Pieces{";",
                                        ";;",
                                        ":",
                                        "/",
                                        "./",
                                        "../",
                                        ",",
                                        "#",
                                        " ",
                                        "=",
                                        "\"",
                                        "%",
                                        "%p",
                                        "_",
                                        "_l",
                                        "0",
                                        "7",
                                        "1.5",
                                        "4294967296",
                                        "a.c",
                                        "kernel",
                                        "none",
                                        "\r",
                                        "\n",
                                        "\x1B",
                                        "\xFF\xFE",
                                        "\xC3\xA9",
                                        "\xC2",
                                        "\xEF\xBB\xBF",
                                        std::string(1, '\0')};
  std::mt19937 Random(1);
  for (int Round = 0; Round < 5000; ++Round) {
    std::string Input;
    for (unsigned Count = Random() % 10; Count; --Count)
      Input += Pieces[Random() % Pieces.size()];
    for (const PropertyTy &Property : getProperties())
      ASSERT_TRUE(Property.Holds(Input))
          << Property.Parser << ": " << printable(Input);
  }
}

TEST(Parsers, UnknownLocations) {
  for (const char *Text : {"", ";unknown;unknown;0;0;;", ";a.c;f;x;1;;",
                           "a.c;f;1;1;;", ";;;", ";1;1;;"})
    EXPECT_FALSE(parseSourceLocation(Text).isKnown()) << Text;
}

TEST(Parsers, VariableNames) {
  EXPECT_EQ(parseVariableName(";u[0:n];a;b.c;2;3;;"), "u[0:n]");
  EXPECT_EQ(parseVariableName(";grid.u;grid.c;2;3;;"), "grid.u");
  EXPECT_EQ(parseVariableName(";/src/heat.F90;flux;5;11;;"), "flux");
  EXPECT_EQ(parseVariableName(";heat.F90;unknown;5;11;;"), "");
  EXPECT_EQ(describeFunction("_QMheatPstep..omp_par"), "step");
  EXPECT_EQ(parseVariableName("global"), "global");
  EXPECT_EQ(parseVariableName(";unknown;unknown;0;0;;"), "");
}

TEST(Parsers, PartsOfKernels) {
  const std::string Kernel = "__omp_offloading_1_2_solve_l2_l40";
  const KernelNameTy Part =
      parseKernelName(
          StringRef("__omp_offloading_1_2_solve_l2_l40_debug__.omp_outlined"))
          .value_or(KernelNameTy());
  EXPECT_EQ(Part.Function, "solve_l2");
  EXPECT_EQ(Part.Line, 40U);
  EXPECT_TRUE(isPartOfKernel(Kernel + ".omp_outlined", Kernel));
  EXPECT_FALSE(isPartOfKernel(Kernel + "1", Kernel));
  EXPECT_FALSE(parseKernelName("main"));
}

TEST(Parsers, OptionValues) {
  OptionsTy Options;
  auto Accepts = [&](OptionIdTy Id, StringRef Value) {
    return !errorToBool(Options.set(OptionTable[static_cast<int>(Id)], Value));
  };
  EXPECT_TRUE(Accepts(OptionIdTy::Kinds, "Copy, NOWAIT,"));
  EXPECT_EQ(Options.Kinds, unsigned{WaitCopy | WaitNowait});
  EXPECT_TRUE(Accepts(OptionIdTy::Timeout, "0.25"));
  EXPECT_EQ(Options.TimeoutSeconds, 0.25);
  for (const char *Bad : {"-1", "nan", "inf", "1e9", "1,5", ".", "1.2.3"})
    EXPECT_FALSE(Accepts(OptionIdTy::Timeout, Bad)) << Bad;
  EXPECT_FALSE(Accepts(OptionIdTy::Kinds, ","));
  EXPECT_FALSE(Accepts(OptionIdTy::Delay, "3600001"));
  EXPECT_EQ(expandLogPattern("%h/%r-%p.%%p", 12, "node", 3), "node/3-12.%p");
}

TEST(Text, Sizes) {
  std::string Text;
  raw_string_ostream(Text) << ByteCount{1} << ' ' << ByteCount{1023} << ' '
                           << ByteCount{1536} << ' ' << ByteCount{8 << 20}
                           << ' ' << ByteCount{UINT64_MAX};
  EXPECT_EQ(Text, "1 byte 1023 bytes 1.5 KiB 8 MiB 15.9 EiB");
}

TEST(Text, LongTextKeepsBothEnds) {
  EXPECT_EQ(printable("abcdefghij", 4), "ab...ij");
}

TEST(Text, FullStreamDropsWholeWrites) {
  FixedStream<4> OS;
  OS << "abc" << "\xC3\xA9";
  EXPECT_EQ(OS.str(), "abc");
}
