//===- Pages.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Protects the whole pages of each watch. A page that holds anything else is
// never protected, since a system call on it would fail. The protection of a
// page is always worked out anew from all watches and all calls in flight, so
// any thread and any handler may bring it up to date with no lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_PAGES_H
#define OMPSYNC_HOST_PAGES_H

#include "Host/HostThread.h"
#include "Host/Watch.h"

namespace llvm::omp::target::force_sync {

namespace pages {

uintptr_t getSize();
/// Returns the pages that \p Range touches.
RangeTy roundOut(RangeTy Range);
/// Returns the pages that \p Range covers.
RangeTy roundIn(RangeTy Range);

/// Gives a new watch the pages \p Whole and the edges that they leave, unless
/// there is a reason \p WhyNot. Only one thread at a time may call this. All
/// the other functions here are async-signal-safe.
void choose(WatchTy &Watch, RangeTy Whole, std::optional<GapTy> WhyNot);

/// Brings the pages of \p Watch, or those \p Within, up to date. It returns
/// only when no other thread can undo that with an older plan.
void update(WatchTy &Watch, RangeTy Within = RangeTy::everything());
void updateAllIn(RangeTy Range);

/// Lets reads of the pages of \p Watch through from now on.
void giveUpReads(WatchTy &Watch, GapTy Why);
/// Opens the pages of \p Watch for good.
void giveBack(WatchTy &Watch);
/// Does that for each watch with pages in \p Range, which is then lost.
void giveUpAllIn(RangeTy Range, GapTy Why);

/// Returns whether \p Watch now wants such an access of \p Page to fault.
bool isDeniedBy(const WatchTy &Watch, RangeTy Page, bool IsWrite);

/// Opens \p Page until the next update of it.
void openBriefly(const WatchTy &Watch, RangeTy Page);

/// This rises whenever the protection of some page is to change.
uint64_t getVersion();

/// The other threads are gone, and may have been in the middle of an update.
void noteFork();

} // namespace pages

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_PAGES_H
