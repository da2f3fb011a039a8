//===- Evidence.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What both searches need: sets of numbers, and how much a pass is worth.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BISECT_EVIDENCE_H
#define OMPSYNC_BISECT_EVIDENCE_H

#include <algorithm>
#include <iterator>
#include <vector>

namespace ompsync {

/// The numbers of sites or of cures, in rising order.
using SiteSetTy = std::vector<unsigned>;

inline SiteSetTy unite(const SiteSetTy &A, const SiteSetTy &B) {
  SiteSetTy Result;
  std::set_union(A.begin(), A.end(), B.begin(), B.end(),
                 std::back_inserter(Result));
  return Result;
}

inline SiteSetTy subtract(const SiteSetTy &A, const SiteSetTy &B) {
  SiteSetTy Result;
  std::set_difference(A.begin(), A.end(), B.begin(), B.end(),
                      std::back_inserter(Result));
  return Result;
}

inline std::pair<SiteSetTy, SiteSetTy> halve(const SiteSetTy &Set) {
  const auto Middle = Set.begin() + static_cast<ptrdiff_t>(Set.size() / 2);
  return {{Set.begin(), Middle}, {Middle, Set.end()}};
}

/// The accepted chance that a trial which can fail passes all its repeats:
/// where that costs more runs, and where it would make the verdict wrong.
constexpr double RiskOfMoreRuns = 0.05, RiskOfWrongVerdict = 0.002;

/// Returns how many passes in a row bring the chance that they were luck below
/// \p Risk, with a uniform prior on the failure rate.
inline unsigned countRepeats(double Risk, unsigned NumFailures,
                             unsigned NumPasses) {
  constexpr unsigned MaxRepeats = 1000;
  unsigned Repeats = 0;
  for (double Luck = 1; Luck > Risk && Repeats < MaxRepeats; ++Repeats)
    Luck *=
        (NumPasses + Repeats + 1.0) / (NumPasses + NumFailures + Repeats + 2.0);
  return Repeats;
}

} // namespace ompsync

#endif // OMPSYNC_BISECT_EVIDENCE_H
