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

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/Endian.h"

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

class ChangeMapTy {
public:
  /// Compares two images of the buffer at \p Base.
  ChangeMapTy(uintptr_t Base, ArrayRef<char> Before, const char *After)
      : Base(Base) {
    if (Before.empty() || !std::memcmp(Before.data(), After, Before.size()))
      return;
    SmallVector<uint32_t> Mask((Before.size() + 31) / 32);
    size_t I = 0;
    for (; I + sizeof(uint64_t) <= Before.size(); I += sizeof(uint64_t)) {
      // Sets the top bit of each byte that differs, and gathers those bits.
      constexpr uint64_t Low = 0x7F7F7F7F7F7F7F7F, Gather = 0x0002040810204081;
      const uint64_t Difference = support::endian::read64le(&Before[I]) ^
                                  support::endian::read64le(After + I);
      const uint64_t Tops = (Difference | ((Difference & Low) + Low)) & ~Low;
      Mask[I / 32] |= static_cast<uint32_t>(Tops * Gather >> 56) << I % 32;
    }
    for (; I < Before.size(); ++I)
      Mask[I / 32] |= uint32_t{Before[I] != After[I]} << I % 32;
    Bits.resize(Before.size());
    Bits.setBitsInMask(Mask.data(), Mask.size());
    Span = {Base + Bits.find_first(), Base + Bits.find_last() + 1};
  }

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
using ChangesTy = std::shared_ptr<const ChangeMapTy>;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_CHANGEMAP_H
