//===- OnMalloc.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A base for objects that are made for each task or construct.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_ONMALLOC_H
#define OMPSYNC_SUPPORT_ONMALLOC_H

#include "llvm/Support/MemAlloc.h"

namespace llvm::omp::target::force_sync {

/// A check wraps the free that the C++ library's delete calls, which costs time
/// and may be taken for a call of the program's. Our own calls of free are not
/// wrapped.
struct OnMallocTy {
  static void *operator new(size_t Size) { return safe_malloc(Size); }
  static void operator delete(void *Object) { std::free(Object); }
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_ONMALLOC_H
