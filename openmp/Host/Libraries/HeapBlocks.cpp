//===- HeapBlocks.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The blocks that the program has from malloc.
//
//===----------------------------------------------------------------------===//

#include "Host/Libraries/HeapBlocks.h"
#include "Host/Stepper.h"
#include "Host/Wrappers.h"

#include <map>
#include <mutex>
#include <pthread.h>

namespace llvm::omp::target::force_sync {

namespace heap {

static std::mutex BlocksMutex;
/// Each block's start leads to its end.
static std::map<uintptr_t, uintptr_t> *Blocks;

/// The table's own nodes come through here too, as our own code's.
static void noteChange(void *Block, size_t Size) {
  const HostThreadTy &Thread = HostThreadTy::get();
  if (!Block || Thread.OwnDepth || (Size && !Thread.isInProgram()))
    return;
  const OwnCallTy Own;
  const RangeTy New = RangeTy::of(Block, Size);
  const std::lock_guard Lock(BlocksMutex);
  // What overlaps it has been freed, perhaps unseen.
  auto First = Blocks->upper_bound(New.Begin);
  if (First != Blocks->begin() && std::prev(First)->second > New.Begin)
    --First;
  const auto Next = Blocks->erase(
      First, Blocks->lower_bound(std::max(New.End, New.Begin + 1)));
  if (New)
    Blocks->emplace_hint(Next, New.Begin, New.End);
}

void startTracking() {
  if (Blocks)
    return;
  Blocks = new std::map<uintptr_t, uintptr_t>;
  // The child of a fork is not checked, and the lock may be another thread's.
  pthread_atfork(nullptr, nullptr, [] { OnBlockChange = nullptr; });
  OnBlockChange = noteChange;
  rewrapCalls();
}

RangeTy findBlock(uintptr_t Address) {
  const std::lock_guard Lock(BlocksMutex);
  if (!Blocks)
    return {};
  const auto Next = Blocks->upper_bound(Address);
  if (Next == Blocks->begin() || std::prev(Next)->second <= Address)
    return {};
  return {std::prev(Next)->first, std::prev(Next)->second};
}

} // namespace heap

} // namespace llvm::omp::target::force_sync
