//===- Range.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A range of addresses.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_RANGE_H
#define OMPSYNC_SUPPORT_RANGE_H

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace llvm::omp::target::force_sync {

template <typename AddressTy> struct BasicRangeTy {
  AddressTy Begin{}, End{};

  static BasicRangeTy at(AddressTy Begin, uint64_t Size) {
    const uint64_t Room = UINTPTR_MAX - static_cast<uintptr_t>(Begin);
    return {Begin, Begin + std::min(Size, Room)};
  }
  static BasicRangeTy of(const void *Start, uint64_t Size) {
    return at(AddressTy(reinterpret_cast<uintptr_t>(Start)), Size);
  }
  static constexpr BasicRangeTy everything() { return {0, UINTPTR_MAX}; }

  /// This compiles only for the host's addresses.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  char *getPointer() const { return reinterpret_cast<char *>(Begin); }
  /// A device's addresses never equal the host's, so a table that holds both
  /// can take them as plain numbers.
  BasicRangeTy<uintptr_t> flatten() const {
    return {static_cast<uintptr_t>(Begin), static_cast<uintptr_t>(End)};
  }
  size_t size() const { return End - Begin; }
  explicit operator bool() const { return Begin < End; }
  bool contains(AddressTy Address) const {
    return Begin <= Address && Address < End;
  }
  bool contains(BasicRangeTy Other) const {
    return Begin <= Other.Begin && Other.End <= End;
  }
  bool operator==(BasicRangeTy Other) const {
    return Begin == Other.Begin && End == Other.End;
  }

  /// Returns what the two share, which may be nothing.
  BasicRangeTy operator&(BasicRangeTy Other) const {
    const BasicRangeTy Both{std::max(Begin, Other.Begin),
                            std::min(End, Other.End)};
    return Both ? Both : BasicRangeTy();
  }

  /// Returns the smallest range that holds both.
  BasicRangeTy operator|(BasicRangeTy Other) const {
    if (!*this || !Other)
      return Other ? Other : *this;
    return {std::min(Begin, Other.Begin), std::max(End, Other.End)};
  }
};
using RangeTy = BasicRangeTy<uintptr_t>;

/// A word outside of these is a number, and no pointer.
constexpr RangeTy PlausibleAddresses{uintptr_t{1} << 22, uintptr_t{1} << 48};

/// The top bits of the result are a hash of \p Key, for the places where LLVM's
/// hash would cost as much as a search.
inline uint64_t scramble(uint64_t Key) { return Key * 0x9E3779B97F4A7C15; }

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_RANGE_H
