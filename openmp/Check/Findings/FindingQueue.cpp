//===- FindingQueue.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What has been found or missed, and is yet to be written down.
//
//===----------------------------------------------------------------------===//

#include "Check/Findings/FindingQueue.h"
#include "Core/Limits.h"

namespace llvm::omp::target::force_sync {

void FindingQueueTy::add(const FindingKeyTy &Key,
                         function_ref<DescriberTy()> MakeDescriber,
                         SightingTy Sighting) {
  const bool IsNew = !Keys.count(Key);
  // Possible findings must not take all the room from certain ones.
  if (IsNew && Keys.size() >= limits::Findings * (Key.IsCertain ? 2 : 1))
    return noteGap(GapTy::TooManyFindings, Key.First.Site);
  if (IsNew)
    Keys.insert(Key);
  News.Findings.push_back({Key, Sighting, IsNew ? MakeDescriber() : nullptr});
  HasNews = true;
}

void FindingQueueTy::noteGap(GapTy Gap, SiteTy *Site, const NameTy *Variable) {
  auto &Sites = GapSites[Gap];
  if (Sites.size() == limits::SitesOfAGap || !Sites.insert(Site).second)
    return;
  News.Gaps.push_back({Gap, Site, Variable});
  HasNews = true;
}

NewsTy FindingQueueTy::take() {
  HasNews = false;
  return std::exchange(News, NewsTy{{}, {}, News.NumTasks});
}

} // namespace llvm::omp::target::force_sync
