//===- SiteListTest.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which sites a list selects.
//
//===----------------------------------------------------------------------===//

#include "Formats/SiteList.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace llvm::omp::target::force_sync;

static bool selects(StringRef Setting, StringRef File) {
  return cantFail(SiteListTy::fromSetting(Setting)).match({File, "f", 42, 3});
}

TEST(SiteFilter, MatchesWholeTrailingComponents) {
  for (const char *Good : {"a.c", "src/a.c:42", "/w/src/a.c:42:3",
                           "./a.c:42:", "x.c, a.c", "src//a.c", "\"a.c:42\""})
    EXPECT_TRUE(selects(Good, "/w/src/a.c")) << Good;
  for (const char *Bad :
       {"rc/a.c", "a.c:4", "a.c:42:1", "/src/a.c", "src", "none", "=a.c:42:3"})
    EXPECT_FALSE(selects(Bad, "/w/src/a.c")) << Bad;
}

TEST(SiteFilter, AbsoluteSelectorFindsRelativeSite) {
  EXPECT_TRUE(selects("/w/src/a.c:42", "./src/a.c"));
  EXPECT_TRUE(selects("/w/src/a.c:42", "../src/a.c"));
  EXPECT_FALSE(selects("/w/lib/a.c:42", "src/a.c"));
}

TEST(SiteFilter, ColonInAFolder) {
  EXPECT_TRUE(selects("run:1/a.c:42", "/w/run:1/a.c"));
}

TEST(SiteFilter, RefusesWhatIsNoSite) {
  for (const char *Bad : {"a.c:x", "a.c:0", "a.c:0:1", "a.c:1:2:3", ":4",
                          "a.c::4", "src/", "a.c:-1", "a.c:99999999999", ","})
    EXPECT_TRUE(errorToBool(SiteListTy::fromSetting(Bad).takeError())) << Bad;
}

TEST(SiteFilter, ListsAsPeopleSaveThem) {
  using namespace std::string_literals;
  for (const std::string &Text :
       {"b.c\na.c:42\n"s,
        "\xEF\xBB\xBF"
        "a.c:42\r\n"s,
        "b.c\ra.c:42\r"s, "\n# note\n\t a.c : 42\t# why\n\n"s,
        "a.c:42\xC2\xA0\n"s,
        "\xFF\xFE"
        "a\0.\0c\0\r\0\n\0"s})
    EXPECT_TRUE(cantFail(SiteListTy::fromFileText(Text, "list"))
                    .match({"a.c", "f", 42, 3}))
        << Text;
}

TEST(SiteFilter, NamesTheBadLine) {
  EXPECT_EQ(
      toString(
          SiteListTy::fromFileText("a.c\r\n\r\nb.c:x\r\n", "list").takeError()),
      "list:3: 'b.c:x' is not a site");
}

TEST(SiteFilter, KnowsWhatNeverMatched) {
  SiteListTy Filter =
      cantFail(SiteListTy::fromSetting("z.c,a.c,a.c:42,./a.c,b.c:1"));
  Filter.match({"a.c", "f", 42, 3});
  EXPECT_EQ(Filter.getUnmatched(), (std::vector<StringRef>{"z.c", "b.c:1"}));
}
