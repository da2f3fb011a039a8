//===- Selection.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides what is waited for.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCESYNC_SELECTION_H
#define OMPSYNC_FORCESYNC_SELECTION_H

#include "ForceSync/Census.h"

namespace llvm::omp::target::force_sync {

class SelectionTy {
public:
  SelectionTy(OptionsTy &Options, RegistryTy &Registry, CensusTy &Census,
              std::string SymbolizerPath);

  /// After a site's first time this reads two flags, however long the list.
  bool isSelected(SiteTy &Site, WaitKindTy Kind) {
    if (LLVM_UNLIKELY(!(Site.SeenKinds.load(std::memory_order_acquire) & Kind)))
      meet(Site, Kind);
    return (Options.Kinds & Kind) && Site.IsListed;
  }

  /// The location of \p Site, found now if it is a call's.
  const LocationTy &locate(SiteTy &Site);

  void warnOfUnmatched();

private:
  void meet(SiteTy &Site, WaitKindTy Kind);

  OptionsTy &Options;
  RegistryTy &Registry;
  CensusTy &Census;

  const std::string SymbolizerPath;
  std::mutex Mutex;
  bool HasWarnedOfUnknownSite = false;
};

/// Returns "file:line:column", or how to get it.
std::string describe(const LocationTy &Location);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCESYNC_SELECTION_H
