//===- Calls.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The calls of libc and MPI that a check must hear of.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_CALLS_H
#define OMPSYNC_CHECK_CALLS_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>

namespace llvm::omp::target::force_sync {

/// Redirects them in each object that has been loaded since the last time.
void wrapCalls();

/// A call's arguments. Those of all these functions are integers or pointers,
/// so one wrapper can pass on more than any of them takes.
using ArgumentsTy = const uintptr_t (&)[13];

/// Where a function has a buffer, by the numbers of its arguments; -1 for none.
struct BufferArgumentTy {
  enum ExtentTy : uint8_t {
    Exact,
    /// The count is for each rank, or there is an array of counts.
    PerRank,
    Varying,
  };
  enum WhenTy : uint8_t { Always, AtRoot, UnlessNullPeer };

  int8_t Pointer = -1, Count = -1;
  /// The size of an element, or its MPI datatype.
  int8_t Unit = -1;
  bool IsWritten = false;
  ExtentTy Extent = Exact;
  WhenTy When = Always;
  /// The root or the peer.
  int8_t Rank = -1;
};

struct WrappedCallTy {
  const char *Name;
  void (*Before)(const WrappedCallTy &, ArgumentsTy);
  BufferArgumentTy Buffers[2] = {};
  int8_t Communicator = -1;
};

/// In MPICalls.cpp.
ArrayRef<WrappedCallTy> getMPICalls();
constexpr size_t NumMPICalls = 50;

/// Tells where MPI is: \p Find looks a name up as a caller of it would.
void bindMPI(function_ref<void *(const char *)> Find);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_CALLS_H
