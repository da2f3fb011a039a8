//===- Selection.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides what is waited for.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCE_SELECTION_H
#define OMPSYNC_FORCE_SELECTION_H

#include "Core/CallStacks.h"
#include "Core/Options.h"
#include "Core/SiteTable.h"
#include "Formats/Census.h"

namespace llvm::omp::target::force_sync {

class SelectionTy {
public:
  SelectionTy(OptionsTy &Options, SiteTableTy &Sites, CensusWriterTy &Census)
      : Options(Options), Sites(Sites), Census(Census) {}

  /// After a site's first time this reads two flags, however long the list.
  bool isSelected(SiteTy &Site, WaitKindTy Kind) {
    if (LLVM_UNLIKELY(!(Site.SeenKinds.load(std::memory_order_acquire) & Kind)))
      meet(Site, Kind);
    return (Options.Kinds & Kind) && Site.IsListed;
  }

  /// Whether the nowait that this thread has reached is called from a listed
  /// line.
  bool isCallerSelected(SiteTy &Site, CallStackTableTy &Stacks);

  /// Rises before and after a thread is held up by the symbolizer.
  unsigned countPauses() const { return NumPauses; }

  void warnOfUnmatched();

private:
  void meet(SiteTy &Site, WaitKindTy Kind);

  OptionsTy &Options;
  SiteTableTy &Sites;
  CensusWriterTy &Census;

  std::atomic<unsigned> NumPauses{0};
  std::mutex Mutex;
  DenseMap<const CallStackTy *, bool> ListedStacks;
  bool HasWarnedOfUnknownSite = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCE_SELECTION_H
