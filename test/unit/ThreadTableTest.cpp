//===- ThreadTableTest.cpp ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The table of what threads are doing.
//
//===----------------------------------------------------------------------===//

#include "Core/ThreadTable.h"

#include <gtest/gtest.h>
#include <thread>

using namespace llvm::omp::target::force_sync;

static OperationTy numbered(uint64_t Id) {
  OperationTy Operation;
  Operation.Kind = OperationKindTy::Kernel;
  Operation.Id = Id;
  Operation.Size = static_cast<int64_t>(Id);
  return Operation;
}

TEST(ThreadTable, ReaderNeverSeesHalfAnOperation) {
  SeqLockTy<OperationTy> Cell;
  constexpr uint64_t Last = 100000;
  std::thread Writer([&] {
    for (uint64_t Id = 1; Id <= Last; ++Id)
      Cell.store(numbered(Id));
  });
  int NumTorn = 0;
  for (OperationTy Seen; Seen.Id != Last; Seen = Cell.load())
    NumTorn += Seen.Id != static_cast<uint64_t>(Seen.Size);
  Writer.join();
  EXPECT_EQ(NumTorn, 0);
}

TEST(ThreadTable, RecentOperationsAreMergedOverThreads) {
  ThreadTableTy Threads;
  ThreadTy *Rows[] = {&Threads.claimThread(1), &Threads.claimThread(2),
                      &Threads.claimThread(3)};
  for (uint64_t Id = 1; Id <= 100; ++Id)
    Rows[Id % 3]->remember(numbered(Id));
  std::array<OperationTy, HistoryLength> Storage;
  uint64_t Expected = 85;
  for (const OperationTy &Operation : Threads.getRecent(Storage))
    EXPECT_EQ(Operation.Id, Expected++);
  EXPECT_EQ(Expected, 101U);
}

TEST(ThreadTable, RowsAreReused) {
  ThreadTableTy Threads;
  ThreadTy &First = Threads.claimThread(1);
  First.Current.store(numbered(1));
  ThreadTableTy::releaseThread(First);
  EXPECT_FALSE(First.Current.load());
  EXPECT_EQ(&Threads.claimThread(2), &First);
}

TEST(ThreadTable, UnsynchronizedTableIsBounded) {
  ThreadTableTy Threads;
  const int Queues[2] = {};
  for (uint64_t Id = 1; Id <= ThreadTableTy::MaxUnsynchronized; ++Id)
    ASSERT_FALSE(Threads.addUnsynchronized(&Queues[Id % 2], numbered(Id)));
  EXPECT_EQ(Threads.addUnsynchronized(&Queues[1], numbered(999)).Id, 1U);
  EXPECT_EQ(Threads.takeUnsynchronized(&Queues[1]).back().Id, 999U);
  EXPECT_EQ(Threads.takeUnsynchronized(&Queues[0]).size(),
            ThreadTableTy::MaxUnsynchronized / 2);
  EXPECT_FALSE(Threads.hasUnsynchronized());
}

TEST(SiteTable, ForgetsAddressesOfAClosedLibrary) {
  SiteTableTy Sites("", {});
  SiteTableTy::CacheTy Cache;
  char Source[] = ";a.c;f;1;1;;";
  const SiteTy &Old = Sites.getConstruct(Cache, Source);
  Source[1] = 'b';
  Sites.forgetAddresses();
  EXPECT_EQ(Sites.getConstruct(Cache, Source).Location.File, "b.c");
  EXPECT_EQ(Old.Location.File, "a.c");
}
