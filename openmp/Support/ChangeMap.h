//===- ChangeMap.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which bytes of a buffer an operation has changed.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_CHANGEMAP_H
#define OMPSYNC_SUPPORT_CHANGEMAP_H

#include "Support/Range.h"
#include "Support/Recycled.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm::omp::target::force_sync {

/// A map never changes once it is made, so any thread and any signal handler
/// may read it.
class ChangeMapTy : public ThreadSafeRefCountedBase<ChangeMapTy>,
                    public RecycledTy<ChangeMapTy> {
public:
  /// Compares two images of the buffer at \p Base.
  ChangeMapTy(uintptr_t Base, ArrayRef<char> Before, const char *After);

  /// Returns the bytes from the first to the last of \p Range that changed.
  RangeTy findSpan(RangeTy Range) const {
    Range = Range & Span;
    if (Range == Span)
      return Span;
    return Range ? findSpanOfBits(Range) : RangeTy();
  }

  /// Returns whether some byte of \p Range has changed in both maps.
  bool meets(const ChangeMapTy &Other, RangeTy Range) const;

private:
  RangeTy findSpanOfBits(RangeTy Range) const;
  /// Returns the bits of word \p Index that stand for bytes in \p Range.
  uint64_t getBits(size_t Index, RangeTy Range) const;

  uintptr_t Base;
  RangeTy Span;
  /// There is a bit for each byte. LLVM's BitVector cannot be filled a word at
  /// a time, and that makes it too slow for each step of a time loop.
  SmallVector<uint64_t, 1> Words;
};
using ChangesTy = IntrusiveRefCntPtr<const ChangeMapTy>;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_CHANGEMAP_H
