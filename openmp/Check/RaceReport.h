//===- RaceReport.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What is said of a race, and the fix that fits it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_RACEREPORT_H
#define OMPSYNC_CHECK_RACEREPORT_H

#include "Check/FindingTable.h"

namespace llvm::omp::target::force_sync {

/// \p First belongs to a nowait that was not waited for.
void reportRace(FindingTableTy &Findings, const AccessTy &First,
                const AccessTy &Second, bool IsCertain);

void reportUnwaited(FindingTableTy &Findings, const PlaceTy &Place);

/// The variable's name, or a stand-in, fit to be shown.
std::string nameData(const NameTy *Variable);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_RACEREPORT_H
