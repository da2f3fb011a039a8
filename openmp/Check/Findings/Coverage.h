//===- Coverage.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a check has looked at, and the sentences that say what it has not.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_FINDINGS_COVERAGE_H
#define OMPSYNC_CHECK_FINDINGS_COVERAGE_H

#include "Check/Findings/FindingQueue.h"
#include "Formats/Census.h"

namespace llvm::omp::target::force_sync {

/// Returns a sentence of not_watched: the site, the reason, and what to do.
std::string describeGap(GapTy Gap, const FrameTy &Site,
                        const NameTy *Variable = nullptr);

/// This writes to the census. Its owner lets one thread at a time use it.
class CoverageWriterTy {
public:
  CoverageWriterTy(SiteTableTy &Sites, CensusWriterTy &Census);

  void update(const NewsTy &News);

  /// Host memory is being watched. If the process now dies, what was lost of
  /// those watches is never told, and omp-sync says so in its place.
  void noteOpenWatches(SiteTy &Site);
  /// The program has ended in the usual way, and all has been told.
  void finish();

private:
  void write();

  SiteTableTy &Sites;
  CensusWriterTy &Census;
  CheckCountsTy Counts, Written;
  std::string GapIfCutShort;
  bool HasFinished = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FINDINGS_COVERAGE_H
