//===- Watch.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A range of the host's memory that an outstanding copy uses, and how well it
// is being watched. Signal handlers read it, so what can change is atomic.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_WATCH_H
#define OMPSYNC_HOST_WATCH_H

#include "Core/Gaps.h"
#include "Core/Limits.h"
#include "Host/Gate.h"
#include "Support/ChangeMap.h"
#include "Support/Snapshot.h"

namespace llvm::omp::target::force_sync {

/// A watch on a mapping lasts for many constructs, so its owner changes what it
/// is for as it goes.
struct LastingWatchTy {
  /// Reads matter in the first of these. In the second nothing does.
  GateTy Stale, Open;
  /// The host is to be followed for its sake.
  std::atomic<bool> WantsSteps{false};
  /// The host has changed this byte unseen, so it deserves a watchpoint.
  std::atomic<uintptr_t> Suspect{0};
};

class WatchTy {
public:
  /// Any write matters. With \p DoReadsMatter so do reads, but only of the
  /// bytes in \p Changes. Null stands for all of them.
  WatchTy(RangeTy Range, bool DoReadsMatter, ChangesTy Changes)
      : Range(Range), Edges{Range, {}}, DoReadsMatter(DoReadsMatter),
        Changes(std::move(Changes)) {}

  const RangeTy Range;

  /// These are set before the watch joins the table. Pages are the whole ones
  /// that are protected, and Edges the bytes before and after them.
  RangeTy Pages, Edges[2];
  /// This is the protection that the program gave those pages.
  int OwnProtection = 0;
  /// This says why there are no Pages, if the range does have whole ones.
  std::optional<GapTy> WhyNoPages;
  size_t IndexInTable = 0;
  /// A gate has only pages, and is never armed.
  std::unique_ptr<GateTy> Gate;
  std::unique_ptr<LastingWatchTy> Lasting;

  /// This says which accesses the pages still catch. It only ever falls.
  enum class CatchesTy : uint8_t { Nothing, Writes, ReadsAndWrites };
  std::atomic<CatchesTy> Catches{CatchesTy::ReadsAndWrites};
  /// The pages are the program's again, and we must not touch them.
  std::atomic<bool> ArePagesGivenBack{false};
  /// The memory was freed, or the watch has ended.
  std::atomic<bool> IsGone{false};

  /// A watch is suspended while a copy or a task is at work on the memory with
  /// good right.
  std::atomic<unsigned> NumSuspensions{0};

  /// While only this task has it suspended, all others are followed instead.
  std::atomic<const void *> OpenOnlyFor{nullptr};
  /// \p Actor has used the memory, or has gone on unfollowed.
  void noteUseBy(const void *Actor) {
    if (const void *User = OpenOnlyFor; User && User != Actor)
      lose(GapTy::OpenForATask);
  }

  /// Some bytes whose reading matters have neither a page nor a watchpoint, so
  /// only a thread that is followed is seen to read them.
  std::atomic<bool> NeedsFollowing{false};
  std::atomic<GapTy> GapIfUnfollowed{GapTy::PartOfAPage};

  bool isArmed() const { return !IsGone && !NumSuspensions && !Gate; }

  /// Returns the bytes from the first to the last of \p Within whose reading
  /// matters.
  RangeTy findChanged(RangeTy Within) const {
    if (Lasting)
      return Lasting->Stale.findSpan(Within);
    if (!DoReadsMatter)
      return {};
    return Changes ? Changes->findSpan(Within & Range) : Within & Range;
  }
  bool hasChangedEdges() const {
    return findChanged(Edges[0]) || findChanged(Edges[1]);
  }
  bool isHarmedBy(RangeTy Access, bool IsWrite) const {
    if (Lasting && Lasting->Open.isOpen(Access & Range))
      return false;
    return static_cast<bool>(IsWrite ? Access & Range : findChanged(Access));
  }

  /// Counts a signal that gave no finding. Returns false if they have become
  /// too many to go on with.
  bool countHarmlessSignal(unsigned Weight = 1);
  /// Returns that count, and starts it anew.
  unsigned takeNumHarmless() { return NumHarmless.exchange(0); }

  /// Notes that an access may have gone unseen. Coverage hears of it when the
  /// watch ends, unless it has given a finding by then.
  void lose(GapTy Why) { Losses |= uint64_t{1} << static_cast<int>(Why); }
  bool isLost() const { return Losses != 0; }
  /// Visits the reasons, and forgets them.
  void takeLosses(function_ref<void(GapTy)> Visit);

  /// Copies the edges, so that a write to them can be found by comparing.
  void takeImage(SnapshotBudgetTy &Budget);
  /// Returns the first byte of the edges within \p Within that is not as in the
  /// image, or zero.
  uintptr_t findWrittenByte(RangeTy Within) const;
  /// Returns whether the image shows \p Within to be as it was.
  bool isSurelyUnwritten(RangeTy Within) const;

private:
  const bool DoReadsMatter;
  const ChangesTy Changes;
  std::atomic<uint64_t> Losses{0};
  std::atomic<unsigned> NumHarmless{0};
  SnapshotTy Image;
  char *ImageBytes = nullptr;
  std::atomic<bool> HasImage{false};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_WATCH_H
