//===- Child.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The child in which the CPU version of a kernel runs. The program's other
// threads are gone there, with the locks that they held, so nothing in this
// folder uses the heap once the child has begun.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_CHILD_CHILD_H
#define OMPSYNC_REPLAY_CHILD_CHILD_H

#include "Arch/Machine.h"
#include "Replay/Child/Workspace.h"

#include <sys/mman.h>

namespace llvm::omp::target::force_sync::replay {

/// This is an import of the program that is to lead to our stand-in.
struct RedirectionTy {
  uintptr_t Slot, Function;
};

/// The parent finds all this out for its children.
struct FallbackCallTy {
  /// This is the function that is launching the kernel.
  arch::CallerTy Launcher;
  uintptr_t FrameEnd = 0;
  /// The fallback is over at these instructions.
  ArrayRef<uintptr_t> Ends;
  ArrayRef<RedirectionTy> Redirections;
  /// These are what the launch has asked for, or zero.
  uint64_t TripCount = 0;
  uint32_t NumTeams = 0, NumThreads = 0;
};

/// One of these watches a child's kernel, for one kind of experiment.
class ObserverTy {
public:
  virtual void turnBegan(const ThreadIdTy &) {}
  virtual void turnEnded(const ThreadIdTy &) {}
  /// Threads are about to share \p Frames, which hold the variables of the code
  /// that starts them.
  virtual void threadsStarting(RangeTy /*Frames*/, bool /*IsOfTeam*/) {}
  /// The kernel's own code is about to be called.
  virtual void bodyStarting() {}
  virtual void reductionBegan(GuardKindTy) {}
  virtual void reductionEnded(GuardKindTy) {}
  virtual void lockAcquired(LockSetTy) {}
  virtual void lockReleased(const ThreadIdTy &, LockSetTy) {}

  /// Returns the protection that a page is to have now, if it is one that the
  /// observer ever closes. Each access that it refuses is run as a step.
  virtual std::optional<int> getProtection(uintptr_t /*Page*/) {
    return std::nullopt;
  }
  /// Such an access has been made. \p Before is what its bytes were.
  virtual void accessed(AccessTy &, const char * /*Before*/) {}
  /// The observer has begun stepping, and one more instruction has run.
  virtual void stepped(ucontext_t &) {}

protected:
  ~ObserverTy() = default;
};

constexpr int OpenPage = PROT_READ | PROT_WRITE;

struct ChildTy {
  const WorkspaceTy *Space;
  const PlanTy *Plan;
  OutcomeTy *Outcome;
  ObserverTy *Observer;
  uintptr_t PageSize;
  /// The child asks its parent for chunks through this.
  int Socket;

  uintptr_t getPage(uintptr_t Address) const { return Address & -PageSize; }
  RangeTy getPages(RangeTy Range) const {
    return {getPage(Range.Begin), getPage(Range.End + PageSize - 1)};
  }
};
/// This is set only in a child.
extern ChildTy Child;

/// A child sends the address of a chunk, or this when it has ended.
constexpr uintptr_t ChildHasEnded = 1;

[[noreturn]] void runChild(const WorkspaceTy &Space, const FallbackCallTy &Call,
                           int Socket, int Parent);
[[noreturn]] void endChild(EndTy End);

/// Returns zeroed memory that is never given back.
void *allocateInChild(size_t Size);
template <typename Ty> ObserverTy *makeInChild() {
  return new (allocateInChild(sizeof(Ty))) Ty;
}

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_CHILD_CHILD_H
