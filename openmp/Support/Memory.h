//===- Memory.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Looking at the program's memory without a fault. All of this is async-signal-
// safe.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_MEMORY_H
#define OMPSYNC_SUPPORT_MEMORY_H

#include "Support/Range.h"

namespace llvm::omp::target::force_sync {

/// Copies \p Range, or returns false if the host cannot read all of it.
bool readSafely(RangeTy Range, void *To);

template <typename Ty> bool readSafely(uintptr_t Address, Ty &Value) {
  return readSafely(RangeTy::at(Address, sizeof(Ty)), &Value);
}

/// These two also reach pages that we have closed. A system may forbid that.
bool readClosed(RangeTy Range, char *To);
bool writeClosed(RangeTy Range, const char *From);
inline bool readOpenOrClosed(RangeTy Range, char *To) {
  return readSafely(Range, To) || readClosed(Range, To);
}

bool isReadable(uintptr_t Address);
bool isWritable(uintptr_t Address);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_MEMORY_H
