//===- HitQueue.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The queue by which signal handlers and wrapped calls hand in what they have
// caught. Its room is set aside beforehand, and filling it takes no lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_HITQUEUE_H
#define OMPSYNC_HOST_HITQUEUE_H

#include "Core/Limits.h"
#include "Host/HostThread.h"
#include "Support/Stack.h"

#include <bitset>

namespace llvm::omp::target::force_sync {

/// An access of the host that may matter to a watch.
struct HitTy {
  enum KindTy : uint8_t {
    Instruction,
    Call,
    Free,
    /// The thread waits for gates to be opened, or at a breakpoint. These two
    /// come with no stack.
    Gate,
    Breakpoint,
    /// The thread waits for room in the queue, and has no stack either.
    QueueFull
  };

  KindTy Kind = Instruction;
  RangeTy Range;
  bool IsWrite = false;
  /// A call that is not exact may use only a part of the range.
  bool IsExact = true;
  /// This is as in OperandTy.
  uint8_t LaneSize = 0;
  /// This is an address within the instruction, or the name of the function.
  uintptr_t InstructionAddress = 0;
  const char *Callee = "";
  /// A watchpoint has gone off, and its instruction could not be decoded.
  bool IsGuessed = false;
  /// The call was given this much, if the range is only its sure start.
  uint64_t WholeSize = 0;
  /// This is the thread's HostThreadTy::Actor.
  void *Actor = nullptr;
  /// This is the thread's HostThreadTy::Row.
  const ThreadTy *Row = nullptr;
};

/// The host has done this to memory that may be mapped.
struct BlockChangeTy {
  RangeTy Block;
  enum KindTy : uint8_t { Freed, Allocated, Written } Kind = Freed;
};

namespace hits {

/// Notes the process whose thread empties the queue.
void initialize();
/// Returns whether this is the child of a fork, in which nobody does.
bool isInChild();

/// Queues \p Hit with the calling thread's stack. It then gives the server a
/// bounded time, so that a finding is on file even if the program dies next.
/// Returns whether the hit has been served.
bool submit(HitTy Hit);

/// Queues the change of a block. It waits only if there is no room.
void submit(BlockChangeTy Change);
/// Returns whether the queue has ever had no room for a free.
bool hasLostFree();

LLVM_LIBRARY_VISIBILITY extern std::atomic<unsigned> NumQueued;
inline bool isEmpty() { return NumQueued == 0; }

/// Shows what is new in the queue. Only one thread at a time may call this or
/// release, which lets the threads that wait go.
using TakenTy = std::bitset<limits::QueuedHits>;
TakenTy take(function_ref<void(BlockChangeTy)> OnChange,
             function_ref<void(const HitTy &, const StackTy &)> OnHit);
void release(TakenTy Taken);

/// Long work calls this now and then, so that those who wait do not give up.
void noteProgress();

/// Returns once there may be something to do, or wakeServer has been called.
void awaitWork();
void wakeServer();

} // namespace hits

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_HITQUEUE_H
