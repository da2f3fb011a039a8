//===- JournalTest.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The record of a search, and the words that the tool prints.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Journal.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/Support/FileSystem.h"

#include <fstream>
#include <gtest/gtest.h>

using namespace ompsync;

namespace {
class Journals : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(sys::fs::createUniqueDirectory("omp-sync-unit", Folder));
    JournalTy Journal;
    cantFail(Journal.open(Folder, /*Resume=*/false, "./app"));
    cantFail(Journal.recordSites(
        {{"=a.c:1:2", "a.c", "f", "app", 1, 2, true, false, false, {}}}));
    cantFail(Journal.record({"first", "exit status 1", 0.5}));
  }
  void TearDown() override {
    ASSERT_FALSE(sys::fs::remove_directories(Folder));
  }

  void append(const char *Text) {
    std::ofstream(joinPath(Folder, "journal.jsonl"), std::ios::app) << Text;
  }
  bool isRefused(bool Resume, const char *Identity, StringRef Why) {
    return StringRef(toString(JournalTy().open(Folder, Resume, Identity)))
        .contains(Why);
  }

  SmallString<128> Folder;
};
} // namespace

TEST_F(Journals, ResumeAfterALineWasCutOff) {
  append("{\"event\":\"ru");
  for (size_t Expected : {1, 2}) {
    JournalTy Journal;
    cantFail(Journal.open(Folder, /*Resume=*/true, "./app"));
    EXPECT_EQ(Journal.getNumRecorded(), Expected);
    EXPECT_TRUE(Journal.getSites().at(0).IsNowait);
    EXPECT_EQ(cantFail(Journal.replay("first")).value_or(RunRecordTy()).Failure,
              "exit status 1");
    cantFail(Journal.record({"second", "", 1}));
  }
}

TEST_F(Journals, AreNeverOverwrittenOrMisapplied) {
  EXPECT_TRUE(isRefused(false, "./app", "add --resume"));
  EXPECT_TRUE(isRefused(true, "./other", "another command"));
  {
    JournalTy Running;
    cantFail(Running.open(Folder, /*Resume=*/true, "./app"));
    EXPECT_TRUE(isRefused(true, "./app", "another search is running"));
    EXPECT_TRUE(errorToBool(Running.replay("other").takeError()));
  }
  append("rubbish\n");
  EXPECT_TRUE(
      isRefused(true, "./app", "journal.jsonl:4: the journal is damaged"));
}

TEST_F(Journals, FormatOneKeepsOpeningWhole) {
  cantFail(writeFile(joinPath(Folder, "journal.jsonl"),
                     R"({"event":"search","identity":"./app","version":1}
{"call":true,"column":2,"event":"site","file":"a.c","function":"f","kind":"nowait","line":7,"module":"app","selector":"=a.c:7:2"}
{"event":"run","failure":"timed out","key":"first","seconds":0.5}
)"));
  JournalTy Journal;
  cantFail(Journal.open(Folder, /*Resume=*/true, "./app"));
  const rt::SiteRecordTy &Site = Journal.getSites().at(0);
  EXPECT_TRUE(Site.Selector == "=a.c:7:2" && Site.Line == 7 && Site.IsCall &&
              Site.IsNowait);
  EXPECT_EQ(cantFail(Journal.replay("first")).value_or(RunRecordTy()).Failure,
            "timed out");
}

TEST(Console, QuotesForAShell) {
  EXPECT_EQ(quote(WordsTy{"./a", "", "b c", "it's", "$x", "\x1B'\\"}),
            R"(./a '' 'b c' 'it'\''s' '$x' $'\x1B\'\\')");
}

TEST(Files, DeepNestingIsNoObject) {
  EXPECT_FALSE(parseObject(std::string(1000000, '[')));
}
