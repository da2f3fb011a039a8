//===- PendingCalls.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The memory that the program has handed to MPI or to a driver for longer than
// one call. The library may use it in any later call, on a thread of its own
// or by DMA, so it must never meet a protected page there.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LIBRARIES_PENDINGCALLS_H
#define OMPSYNC_LIBRARIES_PENDINGCALLS_H

#include "Host/OpenRanges.h"

#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <tuple>
#include <vector>

namespace llvm::omp::target::force_sync {

/// A call reads or writes these bytes.
struct BufferUseTy {
  RangeTy Range;
  bool IsWrite = false;
  /// A use that is not exact may leave some of the bytes alone.
  bool IsExact = true;
  /// If the range is only the sure start of a receive, this is its whole size.
  uint64_t WholeSize = 0;
};

/// This is the thing whose completion or release ends a pending call.
struct CallKeyTy {
  enum KindTy : uint8_t { Request, Window, File, Address, Registration };
  KindTy Kind;
  uintptr_t Handle;

  bool operator<(const CallKeyTy &Other) const {
    return std::tie(Kind, Handle) < std::tie(Other.Kind, Other.Handle);
  }
};

struct PendingCallTy {
  static constexpr size_t MaxBuffers = 3;

  const char *Callee = "";
  /// The library may touch any of these bytes.
  SmallVector<RangeTy, MaxBuffers> Held;
  /// A copy that conflicts with one of these is a finding.
  SmallVector<BufferUseTy, 2> Uses;
  /// This is the stack of the call that began the use.
  SmallVector<const void *, 0> Frames;

  /// These are for a one-sided operation, which its window can complete.
  std::optional<uintptr_t> Window;
  int Target = 0;
  /// A persistent request is pending anew at each start.
  bool IsPersistent = false;
  /// The program goes on to use the parts of such a request one by one.
  bool IsPartitioned = false;
  int NumPartitions = 0;

  /// Returns the bytes of some partitions. With a type that has holes, these
  /// are not known.
  RangeTy getPartitions(int First, int Last) const;
  /// Takes the calling thread's stack.
  void captureFrames();
};

/// All of these may block, so no signal handler may call them.
namespace pending_calls {

/// Calls are numbered in order. A library may give a handle out again as soon
/// as it has completed it, so an ending names the last call that it can mean.
uint64_t getLastNumber();
bool isEmpty();

/// A persistent call waits for its first start.
void add(CallKeyTy Key, const PendingCallTy &Pending);
void start(CallKeyTy Key);
/// A send uses \p Part from this call of \p Callee on. A receive has used all
/// of its buffer since its start, and is now done with \p Part.
void notePartition(CallKeyTy Key, RangeTy Part, const char *Callee);
/// Returns a copy of the call of \p Key.
std::optional<PendingCallTy> find(CallKeyTy Key);

enum class EndingTy : uint8_t {
  Completed,
  /// The handle is gone, and its operation may still be running.
  Abandoned,
  /// The call has failed, so the operation may be over or not.
  InDoubt,
};
void end(CallKeyTy Key, EndingTy Ending, uint64_t LastNumber = UINT64_MAX);
/// Completes the operations on \p Window, or only those for \p Target.
void endInWindow(uintptr_t Window, std::optional<int> Target,
                 uint64_t LastNumber);
/// Some call may have ended unseen, so none so far is to give a finding.
void doubtAll();

/// Pinned pages are not protected at all, until their key is unpinned.
void pin(CallKeyTy Key, RangeTy Range);
void unpin(CallKeyTy Key);

/// A watch on \p Range starts while one of these lives, so that no call comes
/// between. Those that there are keep their pages open.
class WatchStartTy {
public:
  explicit WatchStartTy(RangeTy Range);
  WatchStartTy(const WatchStartTy &) = delete;
  ~WatchStartTy();

  bool IsPinned = false;
};

/// Returns a copy of each call that has a use within \p Range.
std::vector<PendingCallTy> findUsersOf(RangeTy Range);

} // namespace pending_calls

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LIBRARIES_PENDINGCALLS_H
