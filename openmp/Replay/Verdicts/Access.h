//===- Access.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a replay records of one access to memory. This is plain data.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_VERDICTS_ACCESS_H
#define OMPSYNC_REPLAY_VERDICTS_ACCESS_H

#include "Support/Range.h"

namespace llvm::omp::target::force_sync::replay {

/// This tells who is running, and what may run at the same time.
struct ThreadIdTy {
  static constexpr uint32_t None = UINT32_MAX;

  /// The team is None outside a teams construct, and the thread is None outside
  /// a parallel region.
  uint32_t Team = None, Thread = None;
  /// This goes up at each barrier, and at each end of a parallel region.
  uint64_t Phase = 0;
  /// A turn lasts until another thread runs. They are counted from one.
  uint64_t Turn = 0;
  /// These are its iterations of the loop that it is in, counted from zero.
  RangeTy Iterations;

  bool isSameThread(const ThreadIdTy &Other) const {
    return Team == Other.Team && Thread == Other.Thread;
  }
};

/// Each lock has a bit here, which others may have too.
using LockSetTy = uint64_t;

enum class GuardKindTy : uint8_t {
  None,
  /// It is within a critical section, or holds a lock.
  Lock,
  /// It adds a thread's part to the reduction of a parallel region.
  ReductionInTeam,
  ReductionOfTeams,
  /// The instruction itself is atomic.
  Atomic
};

struct AccessTy {
  static constexpr size_t MaxFrames = 6;

  RangeTy Range;
  /// This is the size of the instruction's operand.
  uint8_t Size = 0;
  ThreadIdTy By;
  /// The instruction comes first, and then its callers, up to a null.
  const void *Stack[MaxFrames] = {};
  bool IsRead = false, IsWrite = false;
  /// It is a write, and the watched element had another value before.
  bool HasChanged = false;
  GuardKindTy Guard = GuardKindTy::None;
  /// This is the number of the watch that it has hit.
  uint32_t Watch = 0;
  /// Its thread has taken the first before it, and given up the second since.
  LockSetTy Acquired = 0, Released = 0;
  /// Its thread holds these as it makes it.
  LockSetTy Held = 0;
};

/// These bytes are to be watched, since threads may race for them.
struct WatchTy {
  RangeTy Range;
  uint64_t LastTurn = UINT64_MAX;
  /// They are in a team's own stack, where each team has its own variable.
  bool IsOfTeam = false;
  /// A result that depends on the order is in them, or was made from them.
  bool DoesOrderMatter = false;
  /// Threads were seen to change them one after the other.
  bool WasChangedTwice = false;
  /// In the other order the kernel changes them, though in this one it may not.
  bool IsChangedOtherwise = false;
};

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_VERDICTS_ACCESS_H
