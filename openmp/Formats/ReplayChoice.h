//===- ReplayChoice.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which launches the user wants replayed. That is a sample, none, all, or those
// of some sites, each perhaps with #N for its Nth launch alone.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_REPLAYCHOICE_H
#define OMPSYNC_FORMATS_REPLAYCHOICE_H

#include "Formats/SiteList.h"

namespace llvm::omp::target::force_sync {

constexpr char ReplayVariable[] = "OMP_SYNC_REPLAY";

class ReplayChoiceTy {
public:
  /// An empty setting is "auto".
  static Expected<ReplayChoiceTy> fromSetting(StringRef Setting);

  bool isOff() const { return IsOff; }
  bool isSampled() const { return IsSampled; }
  bool hasSites() const { return !Sites.isEmpty() || !Numbered.empty(); }

  /// Returns the number of the first chosen launch at \p Site that is not
  /// before launch \p Number, or UINT64_MAX.
  uint64_t findNext(const LocationTy &Site, uint64_t Number);

  /// Returns the selectors that have chosen no launch, as they were written.
  std::vector<StringRef> getUnmatched() const;

private:
  struct NumberedTy {
    std::string Spelling;
    SiteListTy Site;
    uint64_t Number;
    bool HasMatched = false;
  };

  bool IsOff = false, IsSampled = false, IsAll = false;
  SiteListTy Sites;
  std::vector<NumberedTy> Numbered;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORMATS_REPLAYCHOICE_H
