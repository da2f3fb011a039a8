//===- ProtectedPages.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Catches the host's accesses of pages that lie wholly inside a buffer. A page
// that holds anything else is never protected, since a system call on it would
// fail.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_PROTECTEDPAGES_H
#define OMPSYNC_CHECK_PROTECTEDPAGES_H

#include "Check/ChangeMap.h"
#include "Check/Hit.h"

namespace llvm::omp::target::force_sync {

/// These are called under one lock.
namespace pages {

void initialize(HitHandlerTy OnHit);

RangeTy getWholePages(RangeTy Buffer);

/// Returns whether writes of \p Pages, and reads if asked, are now caught or
/// cannot happen. It leaves alone what overlaps other protected pages.
bool protect(RangeTy Pages, bool CatchesReads);

/// Opens all that overlaps \p Range.
void release(RangeTy Range);

/// The program is about to set a signal's handler, or has forked.
void standBack();

} // namespace pages

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_PROTECTEDPAGES_H
