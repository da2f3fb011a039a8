//===- MPIBuffers.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Works out which bytes one call of MPI uses, from its arguments.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LIBRARIES_MPIBUFFERS_H
#define OMPSYNC_LIBRARIES_MPIBUFFERS_H

#include "Host/Libraries/MPICalls.h"
#include "Host/Libraries/PendingCalls.h"

#include "llvm/ADT/ArrayRef.h"

namespace llvm::omp::target::force_sync {

/// This asks MPI about types and communicators, so it is for our own code.
class MPIBufferFinderTy {
public:
  /// With \p HasLargeCounts, the counts are MPI_Count and not int.
  MPIBufferFinderTy(const MPICallTy &Call, bool HasLargeCounts,
                    ArrayRef<uintptr_t> Arguments)
      : Call(Call), Operation(Call.Operation), Arguments(Arguments),
        IsWide(HasLargeCounts ||
               Operation.Traits == MPIOperationTy::HasWideSizes) {}

  /// Adds what is known before the call to \p Pending.
  void findBefore(PendingCallTy &Pending);
  /// Returns whether findAfter is going to read the status.
  bool needsStatus() const {
    return Later && Later->Extent != MPIBufferTy::Packed;
  }
  /// Returns the use that only the call's result tells, which may be empty.
  BufferUseTy findAfter() const;

private:
  bool findGroup();
  void findNeighbours(uintptr_t Communicator);
  bool isInPlace(const MPIBufferTy &Buffer) const;
  bool isRoot(const MPIBufferTy &Buffer) const;
  bool isUsed(const MPIBufferTy &Buffer) const;
  int64_t getCount(const MPIBufferTy &Buffer) const;
  int64_t readSize(int Argument, size_t Index = 0) const;
  BufferUseTy findPartOf(const MPIBufferTy &Buffer, int Owner) const;
  void addParts(const MPIBufferTy &Buffer, PendingCallTy &Pending) const;
  void addWhole(const MPIBufferTy &Buffer, PendingCallTy &Pending);

  const MPICallTy &Call;
  const MPIOperationTy &Operation;
  const ArrayRef<uintptr_t> Arguments;
  const bool IsWide;

  int Rank = 0, NumRanks = 1;
  /// How many parts are sent, and how many received.
  int NumSent = 1, NumReceived = 1;
  bool IsBetweenGroups = false;
  /// These neighbours lie past the edge of a Cartesian grid.
  SmallVector<int, 0> NullNeighbours;

  /// This is the buffer of findAfter, and where its position was.
  const MPIBufferTy *Later = nullptr;
  int64_t FirstPosition = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LIBRARIES_MPIBUFFERS_H
