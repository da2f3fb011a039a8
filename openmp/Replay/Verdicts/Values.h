//===- Values.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compares two results of a kernel, whose types nobody has told us.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_VERDICTS_VALUES_H
#define OMPSYNC_REPLAY_VERDICTS_VALUES_H

#include "llvm/ADT/ArrayRef.h"

#include <string>

namespace llvm::omp::target::force_sync::replay {

/// These are eight aligned bytes of a result, as several runs have left them.
struct WordTy {
  uint64_t OnCPU = 0, OnDevice = 0;
  /// These are from runs that have rounded otherwise.
  SmallVector<uint64_t, 4> Rounded;
  /// Its neighbours look like floats, and not like doubles.
  bool IsAmongFloats = false;
};

bool isAddress(uint64_t Word);
bool looksLikeFloats(ArrayRef<char> Bytes);

/// Returns whether rounding, or the place of some data, explains the
/// difference.
bool agrees(const WordTy &Word);

/// Returns whether two sums could be of the same numbers in another order.
bool isRoughlySame(uint64_t A, uint64_t B, bool IsAmongFloats);

/// Returns whether both values are as small as what a cancellation leaves.
bool isNoise(const WordTy &Word);

/// An optimizer that sees a sum or a product of an unwritten variable makes it
/// this NaN. Returns whether the CPU has that, where the device has a number.
bool isUndefined(const WordTy &Word);

/// Returns \p Word with each number in it changed a little, and a pointer as it
/// is.
uint64_t perturb(uint64_t Word);

/// This is the element of a word that differs, by the likeliest type.
struct ElementTy {
  unsigned Offset, Size;
  std::string OnCPU, OnDevice;
};
ElementTy findElement(const WordTy &Word, bool IsAmongInts);

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_VERDICTS_VALUES_H
