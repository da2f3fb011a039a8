//===- HooksTest.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The hooks, driven from many threads as libomptarget drives them.
//
//===----------------------------------------------------------------------===//

#include "Patched/Hooks.h"
#include "Core/Options.h"
#include "Support/JSON.h"

#include <fstream>
#include <gtest/gtest.h>
#include <thread>

using namespace llvm;
using namespace llvm::omp::target::force_sync;

static void offloadOnce(const char *Source, bool Fails) {
  const IdentTy Ident{{}, Source};
  const ConstructScope Construct(&Ident, ConstructKindTy::Kernel, {});
  noteKernel("__omp_offloading_1_2_f_l7");
  void *Queue = nullptr;
  {
    OperationScope Launch(OperationKindTy::Kernel, 0, &Queue);
    if (!isSelected())
      Queue = static_cast<void *>(&Queue);
    if (Fails)
      noteError(createStringError("injected"));
    Launch.check(Fails);
  }
  const OperationScope Wait(OperationKindTy::Wait, 0, &Queue);
  Queue = nullptr;
}

/// Exits with 0 if the log has a whole line for each start, end and report.
static void offloadFromManyThreads(const std::string &LogPath) {
  constexpr int NumThreads = 64, NumRounds = 50;
  setenv(ModeVariable, "1", 1);
  setenv(getVariable(OptionIdTy::Sites), "bad.c,even.c", 1);
  setenv(getVariable(OptionIdTy::Log), LogPath.c_str(), 1);
  initialize();
  std::vector<std::thread> Threads;
  Threads.reserve(NumThreads);
  for (int Number = 0; Number < NumThreads; ++Number)
    Threads.emplace_back([Number] {
      for (int Round = 0; Round < NumRounds; ++Round)
        if (Number == 9 && Round == 25)
          offloadOnce(";bad.c;f;7;1;;", /*Fails=*/true);
        else
          offloadOnce(Round % 2 ? ";odd.c;f;7;1;;" : ";even.c;f;7;1;;",
                      /*Fails=*/false);
    });
  for (std::thread &Thread : Threads)
    Thread.join();
  std::ifstream Log(LogPath);
  int NumLines = 0;
  for (std::string Line; std::getline(Log, Line);)
    NumLines += !errorToBool(json::parse(Line).takeError());
  remove(LogPath.c_str());
  _exit(NumLines == 2 + 2 * NumThreads * NumRounds ? 0 : 1);
}

// In a child, since the mode cannot be turned off again.
TEST(RuntimeDeathTest, SixtyFourThreadsWhileOneFails) {
  const std::string LogPath =
      testing::TempDir() + "omp-sync-unit-" + std::to_string(getpid());
  EXPECT_EXIT(
      offloadFromManyThreads(LogPath), testing::ExitedWithCode(0),
      "error +injected.*SUMMARY: force-sync: [^\n]* at bad.c:7 on device 0\n$");
}
