//===- OpenRanges.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The memory that system calls and libraries are using right now. The kernel
// takes no fault on a protected page, and fails the call instead. So such
// memory stays open, even to a watch that begins during the call. All of this
// is async-signal-safe.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_OPENRANGES_H
#define OMPSYNC_HOST_OPENRANGES_H

#include "Support/Range.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace llvm::omp::target::force_sync {

struct OpenRangeTy {
  RangeTy Range;
  bool IsWritten;
  /// Code of the program can run while it is open.
  bool MayHideAccesses;
};

/// Keeps memory open for one call of the calling thread.
class OpenForCallTy {
public:
  OpenForCallTy() = default;
  OpenForCallTy(const OpenForCallTy &) = delete;
  ~OpenForCallTy() {
    if (NumSlots)
      end();
  }

  void add(RangeTy Range, bool IsWritten);
  void end();

private:
  /// The last slot grows to hold whatever has found no room.
  static constexpr size_t MaxSlots = 6;
  int Slots[MaxSlots];
  size_t NumSlots = 0;
};

/// Keeps memory open and writable for as long as another party may use it.
class KeptOpenTy {
public:
  KeptOpenTy() = default;
  KeptOpenTy(const KeptOpenTy &) = delete;
  ~KeptOpenTy() { end(); }

  /// This does nothing if it is open already.
  void begin(RangeTy Range);
  void end();

private:
  std::optional<int> Slot;
};

namespace open_ranges {

/// Keeps \p Range open until endLasting is called with the same \p Key.
void beginLasting(const void *Key, RangeTy Range, bool IsWritten);
void endLasting(const void *Key);

/// A thread that is cancelled in a call never returns from it.
void endAllOfThisThread();

void forEachOverlap(RangeTy Range,
                    function_ref<void(const OpenRangeTy &)> Visit);

} // namespace open_ranges

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_OPENRANGES_H
