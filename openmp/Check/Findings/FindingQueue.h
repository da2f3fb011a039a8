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
    uint64_t NumRetracted = 0;
  };
  struct MissedTy {
    GapTy Gap;
    /// This is null if no construct is to blame.
    SiteTy *Site;
    const NameTy *Variable;
  };

  std::vector<FoundTy> Findings;
  std::vector<MissedTy> Gaps;
  CheckCountsTy Counts;
};

class FindingQueueTy {
public:
  /// The queue sets \p HasNews, which may be read with no lock.
  explicit FindingQueueTy(std::atomic<bool> &HasNews) : HasNews(HasNews) {}

  /// Counts a finding. \p MakeDescriber is called only if its key is new.
  void add(const FindingKeyTy &Key, function_ref<DescriberTy()> MakeDescriber,
           SightingTy Sighting = {});

  /// Takes back counts of a lead that has turned out to be harmless.
  void retract(const FindingKeyTy &Key, uint64_t Count = 1) {
    if (Keys.count(Key))
      News.Findings.push_back({Key, {}, nullptr, Count});
    HasNews = true;
  }

  /// A doubt is a lead about a kernel's input, which a replay can answer. This
  /// notes one, and returns whether it is to be reported for want of an answer.
  bool addDoubt(const FindingKeyTy &Key);
  void askForReplay(const SiteTy *Site) {
    SitesInDoubt.insert(Site);
    HasDoubts = true;
  }
  /// This takes no lock.
  bool hasDoubts() const { return HasDoubts.load(std::memory_order_relaxed); }
  /// Returns whether a doubt calls for a replay of the kernel at \p Site.
  bool takeDoubts(const SiteTy *Site);
  /// A replay has looked at all of that kernel, and reports what there is.
  void answerDoubts(const SiteTy *Site);
  void noteGap(GapTy Gap, SiteTy *Site, const NameTy *Variable = nullptr);

  void noteTask() { count(News.Counts.NumTasks); }
  void noteUnwatchedConstruct() { count(News.Counts.NumUnwatched); }

  /// The program is ending, so there will be no later time to write.
  void noteEnd() { HasNews = IsEnding = true; }

  NewsTy take();

private:
  void count(uint64_t &Count) {
    // A count is written now and then, since the process may be killed.
    if (isPowerOf2_64(++Count) || IsEnding)
      HasNews = true;
  }

  std::atomic<bool> &HasNews;
  NewsTy News;
  std::set<FindingKeyTy> Keys;
  std::map<GapTy, SmallPtrSet<const SiteTy *, 4>> GapSites;
  bool IsEnding = false;

  struct DoubtTy {
    uint64_t Count = 0;
    bool IsAnswered = false;
  };
  std::map<const SiteTy *, std::map<FindingKeyTy, DoubtTy>> Doubts;
  SmallPtrSet<const SiteTy *, 4> SitesInDoubt;
  std::atomic<bool> HasDoubts{false};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FINDINGS_FINDINGQUEUE_H
