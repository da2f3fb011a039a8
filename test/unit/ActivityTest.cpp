//===- ActivityTest.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The table of what threads are doing.
//
//===----------------------------------------------------------------------===//

#include "ForceSync/Activity.h"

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

TEST(Activity, ReaderNeverSeesHalfAnOperation) {
  PublishedTy<OperationTy> Cell;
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

TEST(Activity, RecentOperationsAreMergedOverThreads) {
  ActivityTy Activity;
  ThreadTy *Threads[] = {&Activity.claimThread(1), &Activity.claimThread(2),
                         &Activity.claimThread(3)};
  for (uint64_t Id = 1; Id <= 100; ++Id)
    Threads[Id % 3]->remember(numbered(Id));
  std::array<OperationTy, HistoryLength> Storage;
  uint64_t Expected = 85;
  for (const OperationTy &Operation : Activity.getRecent(Storage))
    EXPECT_EQ(Operation.Id, Expected++);
  EXPECT_EQ(Expected, 101U);
}

TEST(Activity, RowsAreReused) {
  ActivityTy Activity;
  ThreadTy &First = Activity.claimThread(1);
  First.Current.store(numbered(1));
  ActivityTy::releaseThread(First);
  EXPECT_FALSE(First.Current.load());
  EXPECT_EQ(&Activity.claimThread(2), &First);
}

TEST(Activity, UnsynchronizedTableIsBounded) {
  ActivityTy Activity;
  const int Queues[2] = {};
  for (uint64_t Id = 1; Id <= ActivityTy::MaxUnsynchronized; ++Id)
    ASSERT_FALSE(Activity.addUnsynchronized(&Queues[Id % 2], numbered(Id)));
  EXPECT_EQ(Activity.addUnsynchronized(&Queues[1], numbered(999)).Id, 1U);
  EXPECT_EQ(Activity.takeUnsynchronized(&Queues[1]).back().Id, 999U);
  EXPECT_EQ(Activity.takeUnsynchronized(&Queues[0]).size(),
            ActivityTy::MaxUnsynchronized / 2);
  EXPECT_FALSE(Activity.hasUnsynchronized());
}

TEST(Registry, ForgetsAddressesOfAClosedLibrary) {
  RegistryTy Registry("");
  RegistryTy::CacheTy Cache;
  char Source[] = ";a.c;f;1;1;;";
  const SiteTy &Old = Registry.getConstruct(Cache, Source);
  Source[1] = 'b';
  Registry.forgetAddresses();
  EXPECT_EQ(Registry.getConstruct(Cache, Source).Location.File, "b.c");
  EXPECT_EQ(Old.Location.File, "a.c");
}
