//===- TaskTrackerTest.cpp ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Drives the task tracker with seeded random sequences of OMPT events, as
// libomp sends them: with regions that are nested or of one thread, kernels on
// the host device, hidden helpers, threads that end, and data that is stale or
// unset.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/TaskTracker.h"

#include <gtest/gtest.h>
#include <list>
#include <random>

using namespace llvm::omp::target::force_sync;

namespace {
class RandomEventsTy {
public:
  explicit RandomEventsTy(unsigned Seed) : Random(Seed) {}

  void run() {
    // The helpers sit in a region of their own until the end.
    ThreadTasksTy &HelperRoot = startThread(/*IsProgramsOwn=*/false);
    ompt::DataTy HelperRegion = makeGarbage();
    Tracker.parallelBegan(HelperRoot, HelperRegion, false);
    Tracker.implicitTaskBegan(HelperRoot, HelperRegion, false);
    Tracker.implicitTaskBegan(Helper, HelperRegion, false);
    for (int Round = 0; Round < 3; ++Round) {
      ThreadTasksTy &Thread = startThread(/*IsProgramsOwn=*/true);
      ScopeTy Initial;
      runBody(Thread, {}, Initial, 0);
      EXPECT_FALSE(HelperRoot.isRunning() || Helper.isRunning());
      // libomp's own end of the thread may come before ours or after it.
      if (Random() % 2)
        Tracker.implicitTaskEnded(Thread);
      Tracker.threadEnded(Thread);
      Tracker.implicitTaskEnded(Thread);
      complete(Initial.All);
    }
    Tracker.implicitTaskEnded(HelperRoot);
    Tracker.parallelEnded(HelperRoot, HelperRegion, false);
    for (ThreadTasksTy &Thread : Threads)
      Tracker.threadEnded(Thread);
    Tracker.threadEnded(Helper);
  }

private:
  struct NowaitTy {
    TaskRefTy Task;
    bool IsOver = false;
  };
  using NowaitsTy = std::vector<NowaitTy *>;
  /// These are the nowaits that a taskwait, and that a barrier, would wait for.
  struct ScopeTy {
    NowaitsTy Children, All;
  };

  ThreadTasksTy &startThread(bool IsProgramsOwn) {
    ThreadTasksTy &Thread = Threads.emplace_back();
    Thread.IsProgramsOwn = IsProgramsOwn;
    Tracker.implicitTaskBegan(Thread, {}, false);
    return Thread;
  }

  /// Returns what a team that is reused may still hold.
  ompt::DataTy makeGarbage() {
    if (!OldRegions.empty() && Random() % 2)
      return OldRegions[Random() % OldRegions.size()];
    return {Random() % 2 ? Random() % 4 : uint64_t{Random()} << 12};
  }

  void complete(const NowaitsTy &Waited) {
    for (NowaitTy *Nowait : Waited)
      Nowait->IsOver = true;
    for (const NowaitTy &Nowait : Nowaits)
      ASSERT_EQ(Nowait.Task->Stamp.isOver(), Nowait.IsOver);
  }

  void runKernel(ThreadTasksTy &Thread, bool IsInConstruct, int Depth = 0) {
    const TaskTy *Before = Thread.getCurrent();
    ompt::DataTy Region = makeGarbage();
    Tracker.parallelBegan(Thread, Region, IsInConstruct);
    OldRegions.push_back(Region);
    const bool IsOfOne = Random() % 2;
    Tracker.implicitTaskBegan(Thread, IsOfOne ? makeGarbage() : Region,
                              IsInConstruct);
    EXPECT_FALSE(Thread.isRunning());
    if (Depth < 2 && Random() % 2)
      runKernel(Thread, IsInConstruct, Depth + 1);
    if (!IsOfOne) {
      ThreadTasksTy &Worker = takeWorker();
      Tracker.implicitTaskBegan(Worker, Region, false);
      if (Depth < 2 && Random() % 2)
        runKernel(Worker, false, Depth + 1);
      IdleWorkers.push_back(&Worker);
    }
    Tracker.implicitTaskEnded(Thread);
    Tracker.parallelEnded(Thread, IsOfOne ? makeGarbage() : Region,
                          IsInConstruct);
    EXPECT_EQ(Thread.getCurrent(), Before);
  }

  /// A worker hears of the end of its last region only when it is needed again.
  ThreadTasksTy &takeWorker() {
    if (IdleWorkers.empty())
      return Threads.emplace_back();
    ThreadTasksTy &Worker = *IdleWorkers.back();
    IdleWorkers.pop_back();
    if (!Worker.KernelDepth)
      Tracker.syncRegionEnded(Worker, ImplicitBarrier, /*EndsRegion=*/true);
    EXPECT_FALSE(Worker.isRunning());
    Tracker.implicitTaskEnded(Worker);
    return Worker;
  }

  void runNowait(ThreadTasksTy &Thread, ompt::DataTy &Current, ScopeTy &Scope) {
    NowaitTy &Nowait = Nowaits.emplace_back();
    {
      const GuardTy Guard(ModelLock);
      Nowait.Task = Model->Graph.createTask(Tracker.getTask(Thread), {}, true);
    }
    Scope.Children.push_back(&Nowait);
    Scope.All.push_back(&Nowait);
    Thread.getCurrent()->IsSubmitting = true;
    ompt::DataTy Carrier{}, Idle{};
    ASSERT_TRUE(TaskTrackerTy::skipCreation(Thread, Carrier));
    if (Random() % 2) {
      ASSERT_TRUE(TaskTrackerTy::skipSwitch(Thread, &Current, &Carrier));
      runKernel(Thread, /*IsInConstruct=*/true);
      ASSERT_TRUE(TaskTrackerTy::skipSwitch(Thread, &Carrier, &Current));
    } else {
      Tracker.taskScheduled(Helper, &Idle, Switch, &Carrier);
      runKernel(Helper, /*IsInConstruct=*/true);
      Tracker.taskScheduled(Helper, &Carrier, ompt::TaskComplete, &Idle);
    }
    Thread.getCurrent()->IsSubmitting = false;
  }

  void runRegion(ThreadTasksTy &Thread, int Depth) {
    ompt::DataTy Region = makeGarbage();
    Tracker.parallelBegan(Thread, Region, false);
    std::vector<ThreadTasksTy *> Team{&Thread};
    for (unsigned Count = Random() % 3; Count; --Count)
      Team.push_back(&takeWorker());
    const bool IsOfOne = Team.size() == 1;
    OldRegions.push_back(Region);
    NowaitsTy All;
    for (ThreadTasksTy *Member : Team) {
      Tracker.implicitTaskBegan(*Member, IsOfOne ? makeGarbage() : Region,
                                false);
      ScopeTy Scope;
      runBody(*Member, makeGarbage(), Scope, Depth + 1);
      llvm::append_range(All, Scope.All);
      if (!IsOfOne)
        Tracker.syncRegionBegan(*Member, ImplicitBarrier);
      EXPECT_TRUE(IsOfOne || !Member->isRunning());
    }
    if (!IsOfOne)
      Tracker.syncRegionEnded(Thread, ImplicitBarrier, /*EndsRegion=*/true);
    Tracker.implicitTaskEnded(Thread);
    Tracker.parallelEnded(
        Thread, IsOfOne && Random() % 2 ? ompt::DataTy{2} : Region, false);
    IdleWorkers.insert(IdleWorkers.end(), Team.begin() + 1, Team.end());
    complete(All);
  }

  void runHostTask(ThreadTasksTy &Thread, ompt::DataTy &Current, ScopeTy &Scope,
                   int Depth) {
    ompt::DataTy Data{};
    ASSERT_FALSE(TaskTrackerTy::skipCreation(Thread, Data));
    Tracker.taskCreated(Thread, Data, ompt::ExplicitTask, {});
    Tracker.taskScheduled(Thread, &Current, Switch, &Data);
    ScopeTy Own;
    runBody(Thread, Data, Own, Depth + 1);
    EXPECT_TRUE(
        Tracker.taskScheduled(Thread, &Data, ompt::TaskComplete, &Current)
            .Ended);
    llvm::append_range(Scope.All, Own.All);
  }

  void runBody(ThreadTasksTy &Thread, ompt::DataTy Current, ScopeTy &Scope,
               int Depth) {
    for (unsigned Count = Random() % 6; Count; --Count) {
      const unsigned Choice = Random() % (Depth < 3 ? 7 : 4);
      if (Choice < 2) {
        runNowait(Thread, Current, Scope);
      } else if (Choice == 2) {
        runKernel(Thread, /*IsInConstruct=*/true);
      } else if (Choice == 3) {
        Tracker.syncRegionBegan(Thread, ompt::Taskwait);
        Tracker.syncRegionEnded(Thread, ompt::Taskwait, false);
        complete(Scope.Children);
      } else if (Choice == 4) {
        runHostTask(Thread, Current, Scope, Depth);
      } else {
        runRegion(Thread, Depth);
      }
      ASSERT_TRUE(Thread.isRunning());
      complete({});
    }
  }

  static constexpr int Switch = 7, ImplicitBarrier = 9;
  std::mt19937 Random;
  const std::unique_ptr<AddressFilterTy> Starts =
      std::make_unique<AddressFilterTy>();
  const std::unique_ptr<DeviceRangesTy> Ranges =
      std::make_unique<DeviceRangesTy>();
  BufferTableTy Buffers{*Starts};
  std::atomic<bool> HasNews{false};
  const std::unique_ptr<LockedModelTy> Model =
      std::make_unique<LockedModelTy>(Buffers, HasNews, *Starts, *Ranges);
  TaskTrackerTy Tracker{*Model};
  std::list<ThreadTasksTy> Threads;
  ThreadTasksTy Helper = {};
  std::vector<ThreadTasksTy *> IdleWorkers;
  std::vector<ompt::DataTy> OldRegions;
  std::list<NowaitTy> Nowaits;
};
} // namespace

TEST(TaskTracker, KnowsWhatWasWaitedFor) {
  for (unsigned Seed = 0; Seed < 150 && !HasFailure(); ++Seed) {
    SCOPED_TRACE(Seed);
    RandomEventsTy(Seed).run();
  }
}
