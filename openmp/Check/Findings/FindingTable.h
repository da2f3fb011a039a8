//===- FindingTable.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The findings of this process. Each is given its lines, counted, and shown
// once, when all about it is known. Its owner lets one thread at a time use it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_FINDINGS_FINDINGTABLE_H
#define OMPSYNC_CHECK_FINDINGS_FINDINGTABLE_H

#include "Check/Findings/FindingQueue.h"
#include "Core/Options.h"
#include "Formats/Census.h"
#include "Formats/SiteList.h"

namespace llvm::omp::target::force_sync {

class FindingTableTy {
public:
  FindingTableTy(const ProcessTy &Process, SiteTableTy &Sites,
                 CallStackTableTy &Stacks, LogWriterTy &Log,
                 CensusWriterTy &Census, const OptionsTy &Options);

  void add(const NewsTy::FoundTy &Found);

  /// Returns whether some finding is not shown yet, for it is to name a wait.
  bool isAnyHeldBack() const { return !HeldBack.empty(); }
  /// Shows those whose task has now been waited for. If there are any, it asks
  /// \p GetWait for the stack of that wait.
  void showWaitedFor(function_ref<CallStackTy &()> GetWait);

  /// Shows what is left, and records the counts.
  void finish();

private:
  struct EntryTy : FindingTy {
    /// The parties that were last counted.
    std::pair<uint64_t, uint64_t> LastParties;
    bool IsShown = false;
    /// An earlier finding with the same cause was printed in its place.
    bool IsRepeat = false;
  };

  EntryTy &enter(const NewsTy::FoundTy &Found);
  SideTy describe(const PlaceTy &Place);
  std::string nameData(const FindingKeyTy &Key);
  FrameTy describeWait(CallStackTy &Stack);
  void record(EntryTy &Entry);
  void show(EntryTy &Entry);

  const ProcessTy &Process;
  SiteTableTy &Sites;
  CallStackTableTy &Stacks;
  LogWriterTy &Log;
  CensusWriterTy &Census;
  const bool IsQuiet;
  std::optional<SiteListTy> Suppressions;

  std::map<FindingKeyTy, EntryTy *> ByAddresses;
  std::map<std::string, EntryTy> ByLines;
  std::vector<EntryTy *> HeldBack;
  /// A finding has been printed for each of these causes, and this says whether
  /// a certain one has.
  std::map<std::string, bool> ShownCauses;
  bool HasFinished = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FINDINGS_FINDINGTABLE_H
