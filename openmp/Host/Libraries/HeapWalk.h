//===- HeapWalk.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the block of glibc's heap that holds an address, from the headers of
// the blocks. That costs malloc nothing, and each question a walk.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LIBRARIES_HEAPWALK_H
#define OMPSYNC_LIBRARIES_HEAPWALK_H

#include "Support/Range.h"

namespace llvm::omp::target::force_sync::heap {

/// Returns the bytes that the program may use of that block. It returns nothing
/// unless it is sure, as with another allocator or another thread's arena.
RangeTy walkToBlock(uintptr_t Address);

/// glibc gives a large block pages of its own. This returns them if \p Range is
/// such a block, and else nothing.
RangeTy findOwnPages(RangeTy Range);

} // namespace llvm::omp::target::force_sync::heap

#endif // OMPSYNC_LIBRARIES_HEAPWALK_H
