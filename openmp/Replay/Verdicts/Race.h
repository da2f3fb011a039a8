//===- Race.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells from the accesses to one place whether threads race for it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_VERDICTS_RACE_H
#define OMPSYNC_REPLAY_VERDICTS_RACE_H

#include "Replay/Verdicts/Access.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace llvm::omp::target::force_sync::replay {

/// The first of these says the most.
enum class RaceCauseTy : uint8_t {
  /// Each loads the element, and stores what it has made of it.
  Update,
  /// Each team adds its reduction to the element, with no reduction of teams.
  Teams,
  /// Each updates it within a critical section that does not exclude the other.
  Locks,
  /// Each stores a value, and then loads it back.
  Scratch,
  /// One reads what the other writes.
  Order,
  /// Each stores another value.
  Overwrite
};

struct RaceTy {
  RaceCauseTy Cause;
  bool IsCertain;
  AccessTy Write, Other;
};

/// An atomic store is the same instruction as any other, so only the source can
/// tell.
enum class SpellingTy : uint8_t { Plain, Atomic, Unknown };
using SpellingFinderTy = function_ref<SpellingTy(const AccessTy &)>;

/// \p Accesses are those of \p Watch, in the order in which they were made.
std::optional<RaceTy> findRace(const WatchTy &Watch,
                               ArrayRef<AccessTy> Accesses,
                               SpellingFinderTy FindSpelling);

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_VERDICTS_RACE_H
