//===- FindingQueue.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What has been found or missed, and is yet to be written down. Writing takes a
// symbolizer and files, so code that holds the leaf lock only fills this queue.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_FINDINGS_FINDINGQUEUE_H
#define OMPSYNC_CHECK_FINDINGS_FINDINGQUEUE_H

#include "Check/Findings/Finding.h"
#include "Core/Gaps.h"

#include "llvm/ADT/SmallPtrSet.h"

#include <set>

namespace llvm::omp::target::force_sync {

/// This is what the table has not heard of yet.
struct NewsTy {
  struct FoundTy {
    FindingKeyTy Key;
    SightingTy Sighting;
    /// Only the first of each key has one.
    DescriberTy Describe;
    bool IsRetracted = false;
  };
  struct MissedTy {
    GapTy Gap;
    /// This is null if no construct is to blame.
    SiteTy *Site;
    const NameTy *Variable;
  };

  std::vector<FoundTy> Findings;
  std::vector<MissedTy> Gaps;
  uint64_t NumTasks = 0;
};

class FindingQueueTy {
public:
  /// The queue sets \p HasNews, which may be read with no lock.
  explicit FindingQueueTy(std::atomic<bool> &HasNews) : HasNews(HasNews) {}

  /// Counts a finding. \p MakeDescriber is called only if its key is new.
  void add(const FindingKeyTy &Key, function_ref<DescriberTy()> MakeDescriber,
           SightingTy Sighting = {});

  /// Takes back one count of a lead that has turned out to be harmless.
  void retract(const FindingKeyTy &Key) {
    if (Keys.count(Key))
      News.Findings.push_back({Key, {}, nullptr, /*IsRetracted=*/true});
    HasNews = true;
  }
  void noteGap(GapTy Gap, SiteTy *Site, const NameTy *Variable = nullptr);

  void noteTask() {
    // The count is written now and then, since the process may be killed.
    if (isPowerOf2_64(++News.NumTasks) || IsEnding)
      HasNews = true;
  }

  /// The program is ending, so there will be no later time to write.
  void noteEnd() { HasNews = IsEnding = true; }

  NewsTy take();

private:
  std::atomic<bool> &HasNews;
  NewsTy News;
  std::set<FindingKeyTy> Keys;
  std::map<GapTy, SmallPtrSet<const SiteTy *, 4>> GapSites;
  bool IsEnding = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FINDINGS_FINDINGQUEUE_H
