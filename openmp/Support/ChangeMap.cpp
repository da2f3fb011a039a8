//===- ChangeMap.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which bytes of a buffer an operation has changed.
//
//===----------------------------------------------------------------------===//

#include "Support/ChangeMap.h"

#include "llvm/ADT/bit.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace llvm::omp::target::force_sync {

static constexpr size_t WordBits = 64;

/// Returns a bit for each byte that differs, of at most 64.
static uint64_t compareBlock(ArrayRef<char> Before, const char *After) {
  uint64_t Bits = 0;
  if (Before.size() == WordBits) {
    using BytesTy = char __attribute__((ext_vector_type(WordBits)));
    using BitsTy = bool __attribute__((ext_vector_type(WordBits)));
    BytesTy Old, New;
    std::memcpy(&Old, Before.data(), WordBits);
    std::memcpy(&New, After, WordBits);
    return __builtin_bit_cast(uint64_t,
                              __builtin_convertvector(Old != New, BitsTy));
  }
  for (size_t I = 0; I < Before.size(); ++I)
    Bits |= uint64_t{Before[I] != After[I]} << I;
  return Bits;
}

ChangeMapTy::ChangeMapTy(uintptr_t Base, ArrayRef<char> Before,
                         const char *After)
    : Base(Base) {
  // A time loop compares one block at each launch.
  if (Before.size() == WordBits) {
    if (const uint64_t Bits = compareBlock(Before, After)) {
      Words.push_back(Bits);
      Span = {Base + countr_zero(Bits), Base + bit_width(Bits)};
    }
    return;
  }
  if (Before.empty() || !std::memcmp(Before.data(), After, Before.size()))
    return;
  Words.resize_for_overwrite(divideCeil(Before.size(), WordBits));
  for (size_t I = 0; I < Words.size(); ++I)
    Words[I] =
        compareBlock(Before.drop_front(I * WordBits).take_front(WordBits),
                     After + I * WordBits);
  Span = findSpanOfBits(RangeTy::at(Base, Before.size()));
}

uint64_t ChangeMapTy::getBits(size_t Index, RangeTy Range) const {
  const uintptr_t First = Base + Index * WordBits;
  uint64_t Bits = Words[Index];
  if (Range.Begin > First)
    Bits &= ~uint64_t{0} << (Range.Begin - First);
  if (Range.End < First + WordBits)
    Bits &= ~(~uint64_t{0} << (Range.End - First));
  return Bits;
}

RangeTy ChangeMapTy::findSpanOfBits(RangeTy Range) const {
  size_t Low = (Range.Begin - Base) / WordBits;
  size_t High = (Range.End - 1 - Base) / WordBits;
  while (!getBits(Low, Range))
    if (++Low > High)
      return {};
  while (!getBits(High, Range))
    --High;
  return {Base + Low * WordBits + countr_zero(getBits(Low, Range)),
          Base + High * WordBits + bit_width(getBits(High, Range))};
}

bool ChangeMapTy::meets(const ChangeMapTy &Other, RangeTy Range) const {
  auto HasChanged = [](const ChangeMapTy &Map, uintptr_t Address) {
    const size_t Offset = Address - Map.Base;
    return Map.Words[Offset / WordBits] >> Offset % WordBits & 1;
  };
  Range = findSpan(Range) & Other.findSpan(Range);
  for (uintptr_t At = Range.Begin; At < Range.End; ++At)
    if (HasChanged(*this, At) && HasChanged(Other, At))
      return true;
  return false;
}

} // namespace llvm::omp::target::force_sync
