//===- RawCalls.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A system call that is made without libc passes no wrapper, and would fail on
// a closed page. Since Linux 5.11 a thread can be sent a signal in place of
// such a call. At the first one, all pages are opened for good.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_RAWCALLS_H
#define OMPSYNC_HOST_RAWCALLS_H

namespace llvm::omp::target::force_sync {
namespace raw_calls {

/// Has the calling thread's calls caught, once pages are closed.
void adoptThread();
/// To be called before a page is closed. Returns false if none may be.
bool prepareForPages();

} // namespace raw_calls
} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_RAWCALLS_H
