//===- Wrappers.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Puts our wrappers between the program and the functions of libc and MPI that
// use, free or protect memory. A wrapper in this folder can run in a signal
// handler, or in the child of a fork, so it takes no lock and allocates
// nothing. Those that need to are in Host/Libraries.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_WRAPPERS_H
#define OMPSYNC_HOST_WRAPPERS_H

#include "Support/ImportWrappers.h"
#include "Support/Range.h"

namespace llvm::omp::target::force_sync {

/// Redirects the calls of each object that has been loaded since the last time.
void wrapCalls();
/// Has the next call of that look at all the objects again.
void rewrapCalls();

/// If this is set, the functions that allocate are wrapped too. It hears of
/// each new block, and with no size of each that is about to be freed.
LLVM_LIBRARY_VISIBILITY extern std::atomic<void (*)(void *Block, size_t Size)>
    OnBlockChange;

/// They are wrapped for this too, which queues each new block that lies where
/// mapped memory was freed.
inline std::atomic<bool> AreReusedBlocksWanted{false};

/// Set before the first wrapping, this has memset and the like wrapped too.
inline std::atomic<bool> AreFillsWanted{false};

/// From now on, what wrapped calls write to \p Range is queued. Only one thread
/// at a time may call this.
void wantWritesTo(RangeTy Range);
void queueWrite(RangeTy Range);

/// Each thread that the program creates calls this first.
LLVM_LIBRARY_VISIBILITY extern void (*OnThreadStart)(bool IsProgramsOwn);

/// Tells whoever has something outstanding on \p Range that \p Callee uses it.
/// It returns at once if nobody has.
void queueCall(const char *Callee, RangeTy Range, bool IsWrite,
               bool IsExact = true, uint64_t WholeSize = 0);

/// Each of these has a file of its own.
void addLibcWrappers(WrapperTableTy &Table);
void addMemoryWrappers(WrapperTableTy &Table);
void addThreadWrappers(WrapperTableTy &Table);
void addMPIWrappers(WrapperTableTy &Table);
void addMPIRequestWrappers(WrapperTableTy &Table);
void addPinWrappers(WrapperTableTy &Table);

/// Tells where MPI is. \p Find looks a name up as a caller of MPI would.
void bindMPI(function_ref<void *(const char *)> Find);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_WRAPPERS_H
