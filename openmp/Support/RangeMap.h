//===- RangeMap.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A value for each address, kept by ranges.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_RANGEMAP_H
#define OMPSYNC_SUPPORT_RANGEMAP_H

#include "Support/Range.h"
#include "llvm/ADT/SmallVector.h"

#include <map>

namespace llvm::omp::target::force_sync {

/// An address that has not been set has the value zero.
template <typename ValueTy> class RangeMapTy {
public:
  void set(RangeTy Range, ValueTy Value) {
    if (!Range)
      return;
    const ValueTy After = get(Range.End);
    Starts.erase(Starts.lower_bound(Range.Begin),
                 Starts.upper_bound(Range.End));
    if (get(Range.Begin) != Value)
      Starts[Range.Begin] = Value;
    if (After != Value)
      Starts[Range.End] = After;
  }

  ValueTy get(uintptr_t Address) const {
    const auto Next = Starts.upper_bound(Address);
    return Next == Starts.begin() ? ValueTy() : std::prev(Next)->second;
  }

  /// Returns the parts of \p Within that have \p Value.
  SmallVector<RangeTy, 1> find(RangeTy Within, ValueTy Value) const {
    SmallVector<RangeTy, 1> Found;
    for (uintptr_t At = Within.Begin; At < Within.End;) {
      const auto Next = Starts.upper_bound(At);
      const uintptr_t End =
          Next == Starts.end() ? Within.End : std::min(Next->first, Within.End);
      if (get(At) == Value)
        Found.push_back({At, End});
      At = End;
    }
    return Found;
  }

  bool isEmpty() const { return Starts.empty(); }

private:
  /// Each entry holds up to the next, which has another value.
  std::map<uintptr_t, ValueTy> Starts;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_RANGEMAP_H
