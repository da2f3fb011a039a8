//===- Access.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// When two unordered accesses conflict.
//
//===----------------------------------------------------------------------===//

#include "Check/Access.h"

namespace llvm::omp::target::force_sync {

static bool haveOpposedBytes(const AccessTy &First, const AccessTy &Second,
                             RangeTy Shared) {
  // Whatever the host writes, a download would have undone.
  if (Second.isByHost() && Second.IsWrite)
    return true;
  const bool AreBothKernels =
      First.Action == ActionTy::Kernel && Second.Action == ActionTy::Kernel;
  if (AreBothKernels && First.Changes && Second.Changes)
    return First.Changes->meets(*Second.Changes, Shared);
  if (AreBothKernels && First.IsWrite && Second.IsWrite)
    return static_cast<bool>(First.findChanged(Shared) &
                             Second.findChanged(Shared));
  return First.findChanged(Shared) || Second.findChanged(Shared);
}

ConflictTy findConflict(const AccessTy &First, const AccessTy &Second) {
  RangeTy Shared = First.Range & Second.Range;
  // Of a kernel, only what it changed was seen.
  for (const AccessTy *Access : {&First, &Second})
    if (Access->Action == ActionTy::Kernel && Access->Changes)
      Shared = Access->findChanged(Shared);
  if (!Shared || !haveOpposedBytes(First, Second, Shared))
    return ConflictTy::None;
  // The same bytes are sent twice to the same place.
  if (First.Action == Second.Action && First.Counterpart &&
      First.Counterpart - First.Range.Begin ==
          Second.Counterpart - Second.Range.Begin &&
      !First.IsRoundTrip)
    return ConflictTy::None;
  // Kernels may use atomics, or keep to their own parts of one mapping.
  const bool MayCooperate =
      (First.Action == ActionTy::Kernel && Second.Action == ActionTy::Kernel) ||
      (First.IsRoundTrip && (Second.IsRoundTrip || Second.IsByCount));
  return First.IsSeen && Second.IsSeen && !MayCooperate ? ConflictTy::Certain
                                                        : ConflictTy::Possible;
}

} // namespace llvm::omp::target::force_sync
