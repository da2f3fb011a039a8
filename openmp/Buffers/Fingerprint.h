//===- Fingerprint.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Hashes of a host buffer, one for each part, by which a later change shows.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_FINGERPRINT_H
#define OMPSYNC_BUFFERS_FINGERPRINT_H

#include "Support/Range.h"

#include "llvm/ADT/SmallVector.h"

namespace llvm::omp::target::force_sync {

class FingerprintTy {
public:
  /// Hashes the parts of \p Whole that \p Wanted touches, unless they cannot be
  /// read. With \p IsSurelyThere they are read in place, which takes no system
  /// call. No lock may be held.
  static FingerprintTy take(RangeTy Whole, RangeTy Wanted,
                            bool IsSurelyThere = false);

  explicit operator bool() const { return !Hashes.empty(); }
  /// Takes over the parts that \p New is of.
  void update(const FingerprintTy &New);
  /// Returns whether some part that both know of has changed.
  bool differsFrom(const FingerprintTy &Other) const;

  /// Returns those parts, of the \p Whole that both are of.
  SmallVector<RangeTy, 0> findChanges(const FingerprintTy &Other,
                                      RangeTy Whole) const;

private:
  /// These stand for a part that was not asked for, and one that is not known.
  enum : uint8_t { Absent, Unknown };
  SmallVector<uint64_t, 1> Hashes;
};

/// A mapping has this state of the host's bytes, each at its last copy.
/// ModelLock guards it.
struct CopiedHostBytesTy {
  FingerprintTy Hash;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_FINGERPRINT_H
