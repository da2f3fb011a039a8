//===- FixedText.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Text of up to the length of a path, for code that may not allocate.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LOADER_FIXEDTEXT_H
#define OMPSYNC_LOADER_FIXEDTEXT_H

#include <climits>
#include <cstddef>
#include <cstdint>

namespace llvm::omp::target::force_sync {

/// One whose bytes are all zero is empty.
struct FixedTextTy {
  /// Whatever does not fit is dropped, and leaves the text full.
  FixedTextTy &add(const char *More, const char *End = nullptr) {
    for (; *More && More != End && !isFull(); ++More)
      Text[Size++] = *More;
    return cut(Size);
  }
  FixedTextTy &addNumber(uint64_t Number, unsigned Base = 16) {
    if (Number >= Base)
      addNumber(Number / Base, Base);
    const char Digit[] = {"0123456789abcdef"[Number % Base], '\0'};
    return add(Digit);
  }
  FixedTextTy &cut(size_t NewSize) {
    Text[Size = NewSize] = '\0';
    return *this;
  }
  FixedTextTy &set(const char *New, const char *End = nullptr) {
    return cut(0).add(New, End);
  }
  bool isFull() const { return Size + 1 == sizeof(Text); }
  operator const char *() const { return Text; }

  size_t Size;
  char Text[PATH_MAX];
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LOADER_FIXEDTEXT_H
