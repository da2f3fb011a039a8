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

#include "Host/HostThread.h"
#include "Support/Stack.h"

namespace llvm::omp::target::force_sync {

/// An access of the host that may conflict with something outstanding.
struct HitTy {
  enum KindTy : uint8_t { Instruction, Call, Free };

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
  /// This is the thread's HostThreadTy::Actor.
  void *Actor = nullptr;
};

namespace hits {

/// Notes the process whose thread empties the queue.
void initialize();
/// Returns whether this is the child of a fork, in which nobody does.
bool isInChild();

/// Queues \p Hit with the calling thread's stack. It then gives the server a
/// bounded time, so that a finding is on file even if the program dies next.
void submit(HitTy Hit);

/// Queues the freeing of memory that no watch is on. That needs no verdict.
void submitFree(RangeTy Range, const char *Callee);

LLVM_LIBRARY_VISIBILITY extern std::atomic<unsigned> NumQueued;
inline bool isEmpty() { return NumQueued == 0; }

/// Empties the queue. Only one thread at a time may call this. \p OnServed runs
/// before the threads that wait are let go.
void drain(function_ref<void(const HitTy &, const StackTy &)> OnHit,
           function_ref<void(RangeTy)> OnFree, function_ref<void()> OnServed);

/// Returns once there may be something to do, or wakeJudge has been called.
void awaitWork();
void wakeServer();

} // namespace hits

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_HITQUEUE_H
