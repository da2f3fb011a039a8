//===- Census.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells omp-sync that the runtime is in play and which sites it has met. Its
// size is bounded by the number of sites. The format is private to a release.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCESYNC_CENSUS_H
#define OMPSYNC_FORCESYNC_CENSUS_H

#include "ForceSync/LineFile.h"
#include "ForceSync/Options.h"
#include "ForceSync/Process.h"
#include "ForceSync/Registry.h"

namespace llvm::omp::target::force_sync {

class CensusTy {
public:
  /// Opens this process's file if omp-sync has asked for one.
  void open(const ProcessTy &Process);
  bool isOpen() const { return File.isOpen(); }
  bool wantsLines() const { return WantsLines; }

  void noteStart(bool CanForceNowait);
  void noteDevices(int Count);
  void noteSite(const SiteTy &Site, const LocationTy &Location,
                WaitKindTy Kind);
  void noteDelay(uint64_t Milliseconds);

private:
  LineFileTy File;
  bool WantsLines = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCESYNC_CENSUS_H
