//===- ChangeMap.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which bytes of a buffer have changed.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_CHANGEMAP_H
#define OMPSYNC_CHECK_CHANGEMAP_H

#include "Support/OnMalloc.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <cstring>
#include <memory>

namespace llvm::omp::target::force_sync {

/// Addresses are of one space: a device's never equal the host's.
struct RangeTy {
  uintptr_t Begin = 0, End = 0;

  static RangeTy of(const void *Start, uint64_t Size) {
    const auto Begin = reinterpret_cast<uintptr_t>(Start);
    return {Begin, Begin + std::min<uint64_t>(Size, UINTPTR_MAX - Begin)};
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  char *getPointer() const { return reinterpret_cast<char *>(Begin); }
  size_t size() const { return End - Begin; }
  explicit operator bool() const { return Begin < End; }
  bool contains(uintptr_t Address) const {
    return Begin <= Address && Address < End;
  }
  bool contains(RangeTy Other) const {
    return Begin <= Other.Begin && Other.End <= End;
  }
  bool operator==(RangeTy Other) const {
    return Begin == Other.Begin && End == Other.End;
  }

  /// What the two share, which may be nothing.
  RangeTy operator&(RangeTy Other) const {
    const RangeTy Both{std::max(Begin, Other.Begin), std::min(End, Other.End)};
    return Both ? Both : RangeTy();
  }
};

/// Its top bits are a hash, for where LLVM's would cost as much as a search.
inline uint64_t scramble(uint64_t Key) { return Key * 0x9E3779B97F4A7C15; }

class ChangeMapTy : public ThreadSafeRefCountedBase<ChangeMapTy>,
                    public OnMallocTy {
public:
  /// Compares two images of the buffer at \p Base.
  ChangeMapTy(uintptr_t Base, ArrayRef<char> Before, const char *After);

  /// From the first to the last byte of \p Range that has changed.
  RangeTy findSpan(RangeTy Range) const {
    Range = Range & Span;
    if (Range == Span)
      return Span;
    const int First =
        Range ? Bits.find_first_in(Range.Begin - Base, Range.End - Base) : -1;
    if (First < 0)
      return {};
    return {Base + First,
            Base + Bits.find_last_in(Range.Begin - Base, Range.End - Base) + 1};
  }

  /// Whether some byte of \p Range has changed in both.
  bool meets(const ChangeMapTy &Other, RangeTy Range) const {
    Range = findSpan(Range) & Other.findSpan(Range);
    for (uintptr_t At = Range.Begin; At < Range.End; ++At)
      if (Bits[At - Base] && Other.Bits[At - Other.Base])
        return true;
    return false;
  }

private:
  uintptr_t Base;
  RangeTy Span;
  /// It counts in int, which the cap on snapshots keeps within range.
  BitVector Bits;
};
using ChangesTy = IntrusiveRefCntPtr<const ChangeMapTy>;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_CHANGEMAP_H
