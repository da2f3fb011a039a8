//===- MappingCounts.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The order that a mapping's count gives to constructs which share it.
//
//===----------------------------------------------------------------------===//

#include "Check/Footprint.h"

namespace llvm::omp::target::force_sync {

/// With the arrays that a mapper or a member's section has attached to them.
void FootprintTy::forEachMapped(function_ref<void(BufferTy &)> Visit) const {
  const MapListTy &Maps = Construct.Maps;
  for (size_t I = 0; I < Maps.Count; ++I)
    State.Memory.forEachMirrorOf(
        RangeTy::of(Maps.Pointers[I], std::max<int64_t>(Maps.Sizes[I], 1)),
        [&](BufferTy &Buffer) {
          Visit(Buffer);
          for (const uintptr_t Pointer : Buffer.Pointees)
            if (const BufferRefTy &Attached = State.Memory.find(Pointer))
              Visit(*Attached);
        });
}

/// Whichever construct takes a count to zero does so after all others that give
/// one back.
void FootprintTy::beginExit() {
  const TaskTy &Task = *Author.Task;
  std::lock_guard Lock(State.Mutex);
  forEachMapped([&](BufferTy &Buffer) {
    Buffer.Leavers.dropWhatIsOver();
    Buffer.Leavers.add(Task.After);
    if (Author.Occurrence)
      Buffer.Leavers.add(Task.Stamp);
  });
}

/// A construct that finds its data mapped waits for the upload that came with
/// the mapping. Which tasks that lets in is not followed.
void FootprintTy::endEntry() {
  // It is known only if the construct has done something there.
  const int Device = Construct.Operation.Device;
  std::lock_guard Lock(State.Mutex);
  forEachMapped([&](BufferTy &Buffer) {
    if ((Device < 0 || Buffer.Device == Device) &&
        !is_contained(Fresh, &Buffer) && !std::exchange(Buffer.IsShared, true))
      State.Outstanding.forget(Buffer.Range, [](const AccessTy &Access) {
        return Access.Action == ActionTy::Upload && Access.IsByCount;
      });
  });
}

} // namespace llvm::omp::target::force_sync
