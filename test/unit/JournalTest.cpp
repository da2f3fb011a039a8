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
    cantFail(open(Journal, /*Resume=*/false));
    cantFail(Journal.recordSites(
        {{"=a.c:1:2", "a.c", "f", "app", 1, 2, true, false, false, {}}}));
    record(Journal, "first", "exit status 1");
  }
  void TearDown() override {
    ASSERT_FALSE(sys::fs::remove_directories(Folder));
  }

  Error open(JournalTy &Journal, bool Resume = true,
             const char *Identity = "./app") {
    Error Err = Journal.open(Folder, Resume);
    return Err ? std::move(Err) : Journal.load(Identity);
  }
  static void record(JournalTy &Journal, const char *Key, const char *Failure) {
    RunRecordTy Run{Key, Failure};
    cantFail(Journal.record(Run));
  }
  static std::string take(JournalTy &Journal, const char *Key) {
    return Journal.takeStored(Key).value_or(RunRecordTy{"", "none"}).Failure;
  }
  void append(const char *Text) {
    std::ofstream(joinPath(Folder, "journal.jsonl"), std::ios::app) << Text;
  }
  bool isRefused(bool Resume, const char *Identity, StringRef Why) {
    JournalTy Journal;
    return StringRef(toString(open(Journal, Resume, Identity))).contains(Why);
  }

  SmallString<128> Folder;
};
} // namespace

TEST_F(Journals, ResumeAfterALineWasCutOff) {
  append("{\"event\":\"ru");
  for (size_t Expected : {1, 2}) {
    JournalTy Journal;
    cantFail(open(Journal));
    EXPECT_EQ(Journal.getNumRuns(), Expected);
    EXPECT_TRUE(Journal.getSites().at(0).IsNowait);
    EXPECT_EQ(take(Journal, "first"), "exit status 1");
    record(Journal, "second", "");
  }
}

TEST_F(Journals, GiveEachOutcomeOnceInAnyOrder) {
  {
    JournalTy Journal;
    cantFail(open(Journal));
    record(Journal, "before", "");
    cantFail(Journal.recordSites(rt::SiteRecordTy()));
    record(Journal, "before", "");
    record(Journal, "a", "1"), record(Journal, "b", "2"),
        record(Journal, "a", "3");
  }
  JournalTy Journal;
  cantFail(open(Journal));
  std::string Taken;
  for (const char *Key : {"b", "a", "a", "a", "before", "first"})
    Taken += take(Journal, Key) + ",";
  // What was run before the last site was known does not hold, but it counts.
  EXPECT_EQ(Taken, "2,1,3,none,none,exit status 1,");
  EXPECT_EQ(Journal.getNumRuns(), 6U);
}

TEST_F(Journals, AreNeverOverwrittenOrMisapplied) {
  EXPECT_TRUE(isRefused(false, "./app", "add --resume"));
  EXPECT_TRUE(isRefused(true, "./other", "another command"));
  {
    JournalTy Running;
    cantFail(open(Running));
    EXPECT_TRUE(isRefused(true, "./app", "another search is running"));
    EXPECT_EQ(take(Running, "other"), "none");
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
  cantFail(open(Journal));
  const rt::SiteRecordTy &Site = Journal.getSites().at(0);
  EXPECT_TRUE(Site.Selector == "=a.c:7:2" && Site.Line == 7 && Site.IsCall &&
              Site.IsNowait);
  EXPECT_EQ(take(Journal, "first"), "timed out");
}

TEST(Console, QuotesForAShell) {
  EXPECT_EQ(quote(WordsTy{"./a", "", "b c", "it's", "$x", "\x1B'\\"}),
            R"(./a '' 'b c' 'it'\''s' '$x' $'\x1B\'\\')");
}

TEST(Files, DeepNestingIsNoObject) {
  EXPECT_FALSE(parseObject(std::string(1000000, '[')));
}
