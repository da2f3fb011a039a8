//===- HostQueueTest.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The queues of the host device.
//
//===----------------------------------------------------------------------===//

#include "HostQueue/HostQueue.h"

#include <gtest/gtest.h>
#include <thread>

using llvm::omp::target::HostQueuesTy;

TEST(HostQueue, QueryIsPendingOnce) {
  HostQueuesTy Queues;
  void *Queue = nullptr;
  int From = 1, Device = 0, To = 0;
  Queues.enqueueUpload(Queue, &Device, &From, sizeof(int));
  From = 2;
  Queues.enqueueDownload(Queue, &To, &Device, sizeof(int));
  Queues.query(Queue);
  EXPECT_TRUE(Queue && To == 0);
  Queues.query(Queue);
  EXPECT_TRUE(!Queue && To == 1);
}

TEST(HostQueue, EventRunsTheOtherQueueOnlyUpToItself) {
  HostQueuesTy Queues;
  void *First = nullptr, *Second = nullptr,
       *Event = HostQueuesTy::createEvent();
  std::string Order;
  Queues.enqueue(First, [&] { Order += 'a'; });
  HostQueuesTy::recordEvent(Event, First);
  Queues.enqueue(First, [&] { Order += 'c'; });
  Queues.waitEvent(Event, Second);
  HostQueuesTy::destroyEvent(Event);
  Queues.enqueue(Second, [&] { Order += 'b'; });
  Queues.synchronize(Second);
  Queues.synchronize(First);
  EXPECT_EQ(Order, "abc");
}

TEST(HostQueue, DrainFromWithinWorkDoesNotWaitForItself) {
  HostQueuesTy Queues;
  void *Queue = nullptr;
  bool HasRun = false;
  Queues.enqueue(Queue, [&] { Queues.drain(), HasRun = true; });
  Queues.drain();
  EXPECT_TRUE(HasRun);
}

TEST(HostQueue, EachPieceRunsOnceWhoeverRunsIt) {
  HostQueuesTy Queues;
  std::vector<int> Counts(8);
  std::vector<std::thread> Threads;
  Threads.reserve(Counts.size());
  for (int &Count : Counts)
    Threads.emplace_back([&] {
      for (int Round = 0; Round < 200; ++Round) {
        void *Queue = nullptr;
        Queues.enqueue(Queue, [&] { ++Count; });
        Queues.drain();
        Queues.synchronize(Queue);
      }
    });
  for (std::thread &Thread : Threads)
    Thread.join();
  EXPECT_EQ(Counts, std::vector<int>(8, 200));
}
