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

bool FindingQueueTy::addDoubt(const FindingKeyTy &Key) {
  auto &OfSite = Doubts[Key.First.Site];
  if (OfSite.size() >= limits::Findings && !OfSite.count(Key))
    return true;
  DoubtTy &Doubt = OfSite[Key];
  // What has done no harm at one launch may at a later one.
  constexpr uint64_t FirstTimes = 8;
  ++Doubt.Count;
  if (Doubt.Count <= FirstTimes || isPowerOf2_64(Doubt.Count))
    askForReplay(Key.First.Site);
  return !Doubt.IsAnswered;
}

bool FindingQueueTy::takeDoubts(const SiteTy *Site) {
  const bool WasInDoubt = SitesInDoubt.erase(Site);
  HasDoubts = !SitesInDoubt.empty();
  return WasInDoubt;
}

void FindingQueueTy::answerDoubts(const SiteTy *Site) {
  takeDoubts(Site);
  for (auto &[Key, Doubt] : Doubts[Site])
    if (!std::exchange(Doubt.IsAnswered, true))
      retract(Key, Doubt.Count);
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
  return std::exchange(News, NewsTy{{}, {}, News.Counts});
}

} // namespace llvm::omp::target::force_sync
