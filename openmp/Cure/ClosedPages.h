//===- ClosedPages.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Lets a mirror put its work off. While the host's pages of a mapping are
// closed, the host has changed nothing there and needs nothing there.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_CLOSEDPAGES_H
#define OMPSYNC_CURE_CLOSEDPAGES_H

#include "Host/Service/WatchService.h"

namespace llvm::omp::target::force_sync {

class ClosedPagesTy {
public:
  ClosedPagesTy(WatchServiceTy &Service, RangeTy Host)
      : Service(Service), Host(Host) {}
  ClosedPagesTy(const ClosedPagesTy &) = delete;
  ~ClosedPagesTy() { giveUp(); }

  /// Counts a pass over all that is open. Returns true once such passes have
  /// cost so much that it pays to close the pages, or to close them again.
  bool countPass();

  /// Closes the whole pages, if it can. A thread that needs some of them then
  /// waits until \p OnNeed has opened them.
  bool close(std::function<void(RangeTy)> OnNeed)
      FORCE_SYNC_EXCLUDES(SystemLock);

  /// Returns the pages to open for an access to \p Needed. A program that goes
  /// through an array gets more of them each time.
  RangeTy chooseToOpen(RangeTy Needed);
  void open(RangeTy Pages) FORCE_SYNC_EXCLUDES(SystemLock);

  bool isInUse() const { return Watch; }
  /// Returns whether the pages have been opened without our leave.
  bool isLost() const { return Watch && Watch->ArePagesGivenBack; }
  /// Opens all the pages for good.
  void giveUp() FORCE_SYNC_EXCLUDES(SystemLock);

  /// These two make up the mapping.
  ArrayRef<RangeTy> getOpen() const {
    return Watch ? ArrayRef<RangeTy>(Open) : Host;
  }
  SmallVector<RangeTy, 2> findClosed(RangeTy Within) const;

private:
  void listOpen();

  WatchServiceTy &Service;
  const RangeTy Host;
  WatchTy *Watch = nullptr;
  bool HasGivenUp = false;
  SmallVector<RangeTy, 2> Open;
  RangeTy LastOpened;
  uint64_t NumCompared = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_CLOSEDPAGES_H
