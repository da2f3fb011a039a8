//===- ChangeMap.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Comparing two images of a buffer.
//
//===----------------------------------------------------------------------===//

#include "Check/ChangeMap.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace llvm::omp::target::force_sync {

/// A bit for each byte that differs, of at most 32.
static uint32_t compareBlock(ArrayRef<char> Before, const char *After) {
#ifdef __SSE2__
  auto FindEqual = [&](size_t At) -> uint32_t {
    return _mm_movemask_epi8(_mm_cmpeq_epi8(
        _mm_loadu_si128(reinterpret_cast<const __m128i *>(&Before[At])),
        _mm_loadu_si128(reinterpret_cast<const __m128i *>(After + At))));
  };
  if (Before.size() == 32)
    return ~(FindEqual(0) | FindEqual(16) << 16);
#endif
  uint32_t Mask = 0;
  for (size_t I = 0; I < Before.size(); ++I)
    Mask |= uint32_t{Before[I] != After[I]} << I;
  return Mask;
}

ChangeMapTy::ChangeMapTy(uintptr_t Base, ArrayRef<char> Before,
                         const char *After)
    : Base(Base) {
  if (Before.empty() || !std::memcmp(Before.data(), After, Before.size()))
    return;
  SmallVector<uint32_t> Mask;
  Mask.resize_for_overwrite(divideCeil(Before.size(), 32));
  for (size_t I = 0; I < Mask.size(); ++I)
    Mask[I] =
        compareBlock(Before.drop_front(I * 32).take_front(32), After + I * 32);
  Bits.resize(Before.size());
  Bits.setBitsInMask(Mask.data(), Mask.size());
  Span = {Base + Bits.find_first(), Base + Bits.find_last() + 1};
}

} // namespace llvm::omp::target::force_sync
