//===- FindingTable.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The findings of this process: each is kept once, recorded at once and shown
// when all about it is known.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_FINDINGTABLE_H
#define OMPSYNC_CHECK_FINDINGTABLE_H

#include "Check/Access.h"
#include "Formats/Census.h"
#include "Formats/SiteList.h"
#include "Report/FindingWriter.h"

namespace llvm::omp::target::force_sync {

struct FindingTy {
  FindingRecordTy Record;
  FindingWordsTy Words;
  /// The nowait whose wait it is to name.
  TaskRefTy Awaited;
  /// What was last counted, so that one pair of tasks counts once.
  std::pair<uint64_t, uint64_t> LastPair;
  bool IsShown = false;
};

/// What tells findings apart without their lines.
struct FindingKeyTy {
  StringRef Kind;
  PlaceTy First, Second;
  const NameTy *Variable;
  bool IsCertain;

  bool operator<(const FindingKeyTy &Other) const {
    auto Tie = [](const FindingKeyTy &Key) {
      return std::tie(Key.First.Site, Key.First.Stack, Key.Second.Site,
                      Key.Second.Stack, Key.Variable, Key.IsCertain, Key.Kind);
    };
    return Tie(*this) < Tie(Other);
  }
};

class FindingTableTy {
public:
  FindingTableTy(const ProcessTy &Process, SiteTableTy &Sites,
                 CallStackTableTy &Stacks, LogWriterTy &Log,
                 CensusWriterTy &Census);

  /// Counts a finding. If it is new, \p Describe is to fill in its words, its
  /// summary and its advice. \p Pair stands for the two parties, unless zero.
  void add(const FindingKeyTy &Key, function_ref<void(FindingTy &)> Describe,
           std::pair<uint64_t, uint64_t> Pair = {}, uint64_t Occurrence = 0);

  std::string getSelector(SiteTy &Site);

  /// Whether a finding waits for a task that is now over.
  bool hasRipe() const;
  /// Shows those, with \p Wait as the wait that came too late.
  void showRipe(CallStackTy &Wait);

  void noteTask();
  /// Something could not be watched.
  void noteGap(StringRef Gap);

  /// Shows what is left, and records the counts.
  void finish();

private:
  SideTy describe(const PlaceTy &Place);
  bool isSuppressed(const FindingRecordTy &Record);
  void record(FindingTy &Finding);
  void show(FindingTy &Finding);

  const ProcessTy &Process;
  SiteTableTy &Sites;
  CallStackTableTy &Stacks;
  LogWriterTy &Log;
  CensusWriterTy &Census;
  const bool IsQuiet;
  std::optional<SiteListTy> Suppressions;

  std::map<FindingKeyTy, FindingTy *> ByAddresses;
  std::map<std::string, FindingTy> ByLines;
  std::vector<FindingTy *> Unshown;
  CoverageTy Coverage;
  bool HasFinished = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FINDINGTABLE_H
