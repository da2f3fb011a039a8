//===- HeapBlocks.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The blocks that the program has from malloc. In unified memory a kernel needs
// no map clause, so only this tells how far a pointer leads.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LIBRARIES_HEAPBLOCKS_H
#define OMPSYNC_LIBRARIES_HEAPBLOCKS_H

#include "Support/Range.h"

namespace llvm::omp::target::force_sync::heap {

/// Keeps track of the blocks from the next call of wrapCalls on. That slows
/// malloc down, so it is only for a program that has unified memory.
void startTracking();

/// Returns the block that holds \p Address, or nothing.
RangeTy findBlock(uintptr_t Address);

} // namespace llvm::omp::target::force_sync::heap

#endif // OMPSYNC_LIBRARIES_HEAPBLOCKS_H
