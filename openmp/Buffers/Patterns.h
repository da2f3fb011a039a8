//===- Patterns.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The words that device memory is filled with, so that a write or its absence
// shows. As a float or a double each is a tiny number, which in arithmetic acts
// as the zero that fresh memory mostly holds.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_PATTERNS_H
#define OMPSYNC_BUFFERS_PATTERNS_H

#include "Support/Range.h"

#include <cstring>

namespace llvm::omp::target::force_sync {

/// These are the high halves of the patterns.
enum class MarkKindTy : uint16_t {
  PastTheEnd = 0x05F9,
  BeforeTheStart = 0x05FA,
  Unwritten = 0x05F7
};

/// The low half says whose memory it is. No byte of it is likely to be stored.
constexpr unsigned FirstMarkByte = 0x81, NumMarkBytes = 0x70;
constexpr uint16_t makeMark(uint64_t Number) {
  return (FirstMarkByte + Number / NumMarkBytes % NumMarkBytes) << 8 |
         (FirstMarkByte + Number % NumMarkBytes);
}

constexpr uint32_t makePattern(MarkKindTy Kind, uint16_t Mark) {
  return uint32_t{static_cast<uint16_t>(Kind)} << 16 | Mark;
}

/// Returns the byte of \p Pattern that belongs at \p Address.
constexpr char getPatternByte(uint32_t Pattern, uintptr_t Address) {
  return static_cast<char>(Pattern >> Address % sizeof(Pattern) * 8);
}

/// Writes to \p To what belongs in \p Range.
inline void writePattern(char *To, RangeTy Range, uint32_t Pattern) {
  const size_t Seed = std::min(Range.size(), sizeof(Pattern));
  for (size_t I = 0; I < Seed; ++I)
    To[I] = getPatternByte(Pattern, Range.Begin + I);
  for (size_t Done = Seed; Done < Range.size(); Done *= 2)
    std::memcpy(To + Done, To, std::min(Done, Range.size() - Done));
}

/// Given the \p Bytes of \p Range, returns those from the first to the last
/// that differs from \p Pattern.
inline RangeTy findDamage(RangeTy Range, const char *Bytes, uint32_t Pattern) {
  auto IsWhole = [&](size_t I) {
    return Bytes[I] == getPatternByte(Pattern, Range.Begin + I);
  };
  constexpr size_t Period = sizeof(Pattern);
  size_t First = 0, End = Range.size();
  while (First < std::min(End, Period) && IsWhole(First))
    ++First;
  if (First == End ||
      (First == Period && !std::memcmp(Bytes, Bytes + Period, End - Period)))
    return {};
  // Another thread may have mended the damage since the comparison.
  while (First < End && IsWhole(First))
    ++First;
  while (First < End && IsWhole(End - 1))
    --End;
  return {Range.Begin + First, Range.Begin + End};
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_PATTERNS_H
