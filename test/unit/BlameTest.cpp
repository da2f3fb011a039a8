//===- BlameTest.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Blame, and the watchdog.
//
//===----------------------------------------------------------------------===//

#include "Report/Watchdog.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace llvm::omp::target::force_sync;

namespace {
class Reports : public testing::Test {
protected:
  ThreadTy &startKernel(const char *Source, int16_t Device = 0) {
    ThreadTy &Thread = Threads.claimThread(++LastThread);
    OperationTy Operation;
    Operation.Kind = OperationKindTy::Kernel;
    Operation.Id = Threads.takeId();
    Operation.Device = Device;
    Operation.Site = &Sites.getConstruct(Thread.Cache, Source);
    Thread.Current.store(Operation);
    return Thread;
  }

  /// The summaries of the reports that \p Step makes, a line each.
  std::string summarize(function_ref<void()> Step) {
    testing::internal::CaptureStderr();
    Step();
    Text = testing::internal::GetCapturedStderr();
    std::string Summaries;
    for (StringRef Rest = Text;
         !(Rest = Rest.split("SUMMARY: force-sync: ").second).empty();)
      Summaries += Rest.split('\n').first.str() + "\n";
    return Summaries;
  }

  ProcessTy Process{getenv};
  SiteTableTy Sites{"", {}};
  ThreadTableTy Threads;
  LogWriterTy Log;
  CensusWriterTy Census{Process, ""};
  BlameTy Blame{Process, Threads, Log, Census, {}};
  std::string Text;
  int LastThread = 0;
};
} // namespace

// The two abort paths of the AMDGPU plugin call reportDeviceFault.
TEST_F(Reports, DeviceFaultNamesTheOnlyKernel) {
  startKernel(";a.c;f;7;1;;");
  EXPECT_EQ(summarize([&] {
              Blame.reportDeviceFault("memory access fault");
              Blame.reportDeviceFault("error in queue");
            }),
            "kernel failed at a.c:7 on device 0\n");
  EXPECT_TRUE(StringRef(Text).contains("error      memory access fault\n"));
  EXPECT_FALSE(Blame.isConcernedBy({"SIGABRT", "", /*IsAbort=*/true, false}));
}

TEST_F(Reports, DeviceFaultAmongSeveralKernelsBlamesNone) {
  startKernel(";a.c;f;7;1;;");
  startKernel(";b.c;g;9;1;;", 1);
  EXPECT_EQ(summarize([&] { Blame.reportDeviceFault("fault"); }),
            "failure detected after kernel at b.c:9 on device 1\n");
  EXPECT_TRUE(
      StringRef(Text).contains("in flight  #1  kernel at a.c:7 on device 0"));
}

TEST_F(Reports, DeviceFaultWithNothingInFlight) {
  EXPECT_EQ(summarize([&] { Blame.reportDeviceFault("fault"); }),
            "device fault with no operation in flight\n");
}

TEST_F(Reports, WorkOnAnotherDeviceCastsDoubtOnAnError) {
  startKernel(";a.c;f;7;1;;", 1);
  ThreadTy &Thread = startKernel(";b.c;g;9;1;;");
  EXPECT_EQ(summarize([&] { Blame.reportError(Thread, "bad"); }),
            "failure detected after kernel at b.c:9 on device 0\n");
}

TEST_F(Reports, ErrorIsNewAgainAfterASuccess) {
  ThreadTy &Thread = startKernel(";a.c;f;7;1;;");
  auto Fail = [&] { Blame.reportError(Thread, "in call: bad"); };
  EXPECT_NE(summarize(Fail), "");
  EXPECT_EQ(summarize(Fail), "");
  Blame.noteSuccess();
  EXPECT_NE(summarize(Fail), "");
}

TEST_F(Reports, SummarySurvivesAnOverlongReport) {
  const std::string Source = ";" + std::string(5000, '\1') + ";f;7;1;;";
  for (int Count = 0; Count < 100; ++Count)
    startKernel(Source.c_str());
  EXPECT_TRUE(StringRef(summarize([&] {
                Blame.reportDeviceFault("fault");
              })).ends_with(":7 on device 0\n"));
}

TEST_F(Reports, WatchdogReportsEachOperationOnce) {
  WatchdogTy Watchdog(Threads, Blame, /*TimeoutSeconds=*/60,
                      /*MayInterrupt=*/false);
  auto Scan = [&](int Count) {
    return summarize([&] {
      for (; Count; --Count)
        Watchdog.scan();
    });
  };
  ThreadTy &Thread = startKernel(";a.c;f;7;1;;");
  EXPECT_EQ(Scan(60), "");
  Thread.Current.store(Thread.Current.load());
  EXPECT_EQ(Scan(60), "");
  EXPECT_EQ(Scan(500), "kernel timed out after 60 s at a.c:7 on device 0\n");
}

TEST_F(Reports, WatchdogNamesTheOldestAndListsTheRest) {
  WatchdogTy Watchdog(Threads, Blame, /*TimeoutSeconds=*/10,
                      /*MayInterrupt=*/false);
  startKernel(";a.c;f;7;1;;");
  Watchdog.scan();
  Watchdog.scan();
  startKernel(";b.c;g;9;1;;");
  startKernel(";c.c;h;3;1;;", 1);
  EXPECT_EQ(summarize([&] {
              for (int Count = 0; Count < 50; ++Count)
                Watchdog.scan();
            }),
            "kernel timed out after 10 s at a.c:7 on device 0\n"
            "kernel timed out after 10 s at c.c:3 on device 1\n");
  EXPECT_TRUE(StringRef(Text).contains(
      "also stuck: #2  kernel at b.c:9, perhaps behind #1  kernel at a.c:7\n"));
}
