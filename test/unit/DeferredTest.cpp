//===- DeferredTest.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Delays, and outstanding tasks.
//
//===----------------------------------------------------------------------===//

#include "Force/Deferred.h"

#include <gtest/gtest.h>
#include <thread>

using namespace llvm::omp::target::force_sync;

TEST(Delay, FallsWithTheSiteAndIsNeverShort) {
  EXPECT_EQ(getDelayMs(70, 0, 1), 140U);
  EXPECT_EQ(getDelayMs(70, 1, 1), 130U);
  EXPECT_EQ(getDelayMs(70, 7, 1), 70U);
  EXPECT_EQ(getDelayMs(0, 0, 1), 0U);
}

TEST(Delay, MillionConstructsCostWhatTheManualSays) {
  for (uint32_t DelayMs : {1, 50, 5000}) {
    uint64_t Total = 0;
    for (uint64_t Occurrence = 1; Occurrence <= 1000000; ++Occurrence)
      Total += getDelayMs(DelayMs, 0, Occurrence);
    EXPECT_LE(Total, 2000 + 26 * uint64_t{DelayMs});
    EXPECT_GT(getDelayMs(DelayMs, 0, 65536), 0U);
  }
}

TEST(Delay, ManySitesShareOneBudget) {
  DeferredTasksTy Tasks(/*DelayMs=*/10, /*Seed=*/0);
  std::vector<SiteTy> Sites(100);
  uint64_t Total = 0;
  for (int Step = 0; Step < 200; ++Step)
    for (SiteTy &Site : Sites)
      Total += Tasks.add(Site);
  EXPECT_LE(Total, 10000 + Sites.size() * 26 * 10);
}

TEST(DeferredTasks, FinishingEndsTheDelaysAndIsBounded) {
  DeferredTasksTy Tasks(/*DelayMs=*/1000000, /*Seed=*/0);
  SiteTy Site;
  const uint64_t DelayMs = Tasks.add(Site);
  EXPECT_EQ(Tasks.getOutstanding(), (DeferredTasksTy::CountsTy{{&Site, 1}}));
  std::thread Task([&] { Tasks.delay(DelayMs), Tasks.remove(Site); });
  EXPECT_TRUE(Tasks.finishAll(std::chrono::seconds(60)));
  Task.join();
  Tasks.add(Site);
  EXPECT_FALSE(Tasks.finishAll(std::chrono::milliseconds(1)));
}
