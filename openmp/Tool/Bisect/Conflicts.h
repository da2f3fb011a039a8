//===- Conflicts.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the check of a search's first run says of its sites.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_CONFLICTS_H
#define OMPSYNC_TOOL_BISECT_CONFLICTS_H

#include "Tool/Bisect/Journal.h"
#include "Tool/Bisect/Search.h"

#include <map>

namespace ompsync {

bool hasNowait(const JournalTy &Journal);
bool hasRace(const JournalTy &Journal);

/// The races in which \p Site was not waited for.
std::vector<const rt::FindingRecordTy *>
findConflicts(const rt::SiteRecordTy &Site, const JournalTy &Journal);

/// For each site of \p Finding that has several callers, the one that was seen
/// to race, if a wait under it alone keeps the program passing.
std::map<unsigned, rt::FrameTy> narrowToCallers(const WaitResultTy &Finding,
                                                const JournalTy &Journal,
                                                OracleTy Oracle);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_CONFLICTS_H
