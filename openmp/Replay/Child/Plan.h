//===- Plan.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a child is asked to do, and what it answers.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_CHILD_PLAN_H
#define OMPSYNC_REPLAY_CHILD_PLAN_H

#include "Replay/Verdicts/Access.h"

#include "llvm/ADT/ArrayRef.h"

#include <cfenv>

namespace llvm::omp::target::force_sync::replay {

/// This is a list that needs no heap. What is added past its room is dropped.
template <typename Ty, size_t Room> class FixedListTy {
public:
  /// A child's wild write may have changed the count.
  size_t size() const { return std::min(Count, Room); }
  bool isFull() const { return Count >= Room; }
  void add(const Ty &Item) {
    if (!isFull())
      Items[Count++] = Item;
  }
  void truncate(size_t Size) { Count = Size; }
  Ty *begin() { return Items; }
  Ty *end() { return Items + size(); }
  const Ty *begin() const { return Items; }
  const Ty *end() const { return Items + size(); }
  Ty &operator[](size_t Index) { return Items[Index]; }
  const Ty &operator[](size_t Index) const { return Items[Index]; }

private:
  size_t Count = 0;
  Ty Items[Room] = {};
};

constexpr size_t MaxWatches = 32;
using WatchListTy = FixedListTy<WatchTy, MaxWatches>;

/// This says how many teams and threads there are, within what clauses allow.
enum class ShapeTy : uint8_t {
  /// There are many, so that each has few iterations. A kernel that asks for
  /// their numbers is stopped, since it may keep scratch memory for each.
  Wide,
  /// Each team has one thread and one iteration, and neighbours run far
  /// apart in time.
  Scattered,
  /// There are as many as clauses say, or else two.
  Narrow,
  Single
};
constexpr uint64_t MaxWideTeams = 128, MaxScatteredTeams = 1 << 20;

/// The workspace holds this many versions of the bytes that a kernel touches.
enum class ImageTy : uint8_t {
  /// These are the device's bytes before the launch.
  Initial,
  /// An experiment has made these up, to run the kernel on.
  Altered,
  /// These are the results of the first run, and of the latest of the others.
  Baseline,
  Latest
};
constexpr size_t NumImages = 4;

class ObserverTy;

struct PlanTy {
  ShapeTy Shape = ShapeTy::Wide;
  bool IsReversed = false;
  /// Unless this is zero, only so many of the outermost loop's iterations are
  /// run, from its two ends.
  uint64_t MaxIterations = 0;
  /// This moves the borders between the threads' parts of a loop.
  uint64_t Seed = 0;
  int Rounding = FE_TONEAREST;
  /// A thread finds this word wherever it has not written its stack.
  uint32_t StackFill = 0;
  ImageTy Input = ImageTy::Initial, Output = ImageTy::Latest;
  /// The child may use this much processor time.
  double Seconds = 0;

  /// The child calls this, unless it is null. The rest is for the observer.
  ObserverTy *(*MakeObserver)() = nullptr;
  uint64_t NumTurns = 0, MaxSteps = 0;
  WatchListTy Watches;
  AccessTy Followed;
};

enum class EndTy : uint8_t {
  Lost,
  Finished,
  /// The observer had seen enough.
  Stopped,
  AskedForShape,
  OutOfTime,
  OutOfMemory,
  Crashed,
  SystemCall,
  UnknownCall,
  NotStarted
};

struct OutcomeTy {
  EndTy End = EndTy::Lost;
  bool HasThreads = false, HasTeams = false, HasTasks = false;
  /// The kernel has asked the runtime something that a device may answer
  /// otherwise.
  bool HasAsked = false;
  /// It has left blocks on its heap, which later kernels may use.
  bool KeepsHeap = false;
  bool HasLeftOutIterations = false, HasRunOutOfSteps = false;
  uint64_t NumTurns = 0;
  /// These are of the outermost loop.
  uint64_t NumIterations = 0, NumIterationsDone = 0;
  /// This is the access that has crashed.
  AccessTy Fault;
  WatchListTy Suspects;
  FixedListTy<AccessTy, 2048> Accesses;
};

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_CHILD_PLAN_H
