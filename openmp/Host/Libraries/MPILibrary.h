//===- MPILibrary.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What we know of the MPI that the program has loaded. No header of MPI is
// needed: a handle is passed on as the word that it is, and the constants of
// each ABI are known.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LIBRARIES_MPILIBRARY_H
#define OMPSYNC_LIBRARIES_MPILIBRARY_H

#include "Host/Libraries/PendingCalls.h"
#include "Host/Stepper.h"
#include "Host/Wrappers.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm::omp::target::force_sync {

struct MPIConstantsTy {
  /// A handle is an int in MPICH's ABI, and a pointer in the others.
  size_t HandleSize;
  int NullPeer, Root;
  int CartesianTopology, GraphTopology;
  intptr_t InPlace;
  uintptr_t NoOperation, NullPeersMessage;
};

class MPILibraryTy {
public:
  /// \p Find looks a name up as a caller of MPI would.
  void bind(function_ref<void *(const char *)> Find);
  /// Without that, we cannot tell what a call does with its buffers.
  bool isKnown() const { return IsKnown; }

  /// Drops the bits of an argument that are not the handle's.
  uintptr_t toHandle(uintptr_t Argument) const {
    return Constants.HandleSize == sizeof(int) ? static_cast<unsigned>(Argument)
                                               : Argument;
  }
  /// Returns a handle of the array at \p Address.
  uintptr_t readHandle(uintptr_t Address, size_t Index = 0) const;

  MPIConstantsTy Constants = {};
  using QueryTy = int (*)(uintptr_t Handle, int *);
  QueryTy GetRank = {}, GetNumRanks = {}, GetNumRemoteRanks = {}, IsInter = {},
          GetTopology = {}, GetNumDimensions = {};
  int (*GetSize)(uintptr_t Type, int64_t *) = {};
  int (*GetExtent)(uintptr_t Type, intptr_t *Low, intptr_t *) = {};
  int (*GetTrueExtent)(uintptr_t Type, intptr_t *Low, intptr_t *) = {};
  int (*GetCount)(uintptr_t Status, uintptr_t Type, int *) = {};
  int (*Shift)(uintptr_t Communicator, int Dimension, int, int *, int *) = {};
  int (*CountNeighbours)(uintptr_t Communicator, int Rank, int *) = {};
  int (*CountEdges)(uintptr_t Communicator, int *In, int *Out, int *) = {};

private:
  bool IsBound = false;
  std::atomic<bool> IsKnown{false};
};
LLVM_LIBRARY_VISIBILITY extern MPILibraryTy MPI;

/// Returns an element of the program's array at \p Address.
template <typename Ty> Ty readArgument(uintptr_t Address, size_t Index = 0) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const Ty *>(Address)[Index];
}

/// Tells whoever has something outstanding there of a use that MPI is to make.
void queueUse(const char *Callee, const BufferUseTy &Use);

/// Wraps a function as a call of \p Handler, which gets the original and the
/// arguments. Each name that shares a handler needs a \p Copy of its own.
template <auto Handler, int Copy> struct HandledCallTy;
template <typename ResultTy, typename... ArgumentsTy,
          ResultTy (*Handler)(ResultTy (*)(ArgumentsTy...), ArgumentsTy...),
          int Copy>
struct HandledCallTy<Handler, Copy> {
  static ResultTy run(ArgumentsTy... Arguments) {
    return Handler(OriginalOf<run>, Arguments...);
  }
};
#define FORCE_SYNC_HANDLE(Table, Name, ...)                                    \
  (Table)[Name] = makeWrapper<HandledCallTy<__VA_ARGS__, __COUNTER__>::run>()
#define FORCE_SYNC_HANDLE_MPI(Table, Name, ...)                                \
  FORCE_SYNC_HANDLE(Table, "MPI_" Name, __VA_ARGS__);                          \
  FORCE_SYNC_HANDLE(Table, "PMPI_" Name, __VA_ARGS__)

/// What MPI touches within one of these is not the program's doing, since the
/// call's buffers are looked at as a whole.
class LibraryCallTy {
public:
  LibraryCallTy() : WasInCall(std::exchange(Thread.IsInLibraryCall, true)) {}
  LibraryCallTy(const LibraryCallTy &) = delete;
  ~LibraryCallTy() {
    Thread.IsInLibraryCall = WasInCall;
    stepper::resume(Thread);
  }

private:
  HostThreadTy &Thread = HostThreadTy::get();
  const bool WasInCall;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LIBRARIES_MPILIBRARY_H
