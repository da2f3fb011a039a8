//===- MPIBuffers.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Works out which bytes one call of MPI uses, from its arguments.
//
//===----------------------------------------------------------------------===//

#include "Host/Libraries/MPIBuffers.h"
#include "Host/Libraries/MPILibrary.h"

namespace llvm::omp::target::force_sync {

/// Returns the bytes of \p Count elements, from element \p First on.
static BufferUseTy findElements(uintptr_t Start, uintptr_t Type, int64_t First,
                                int64_t Count, bool IsWrite) {
  int64_t Size;
  intptr_t Low, Stride, Span;
  if (Count <= 0 || MPI.GetSize(Type, &Size) ||
      MPI.GetExtent(Type, &Low, &Stride) ||
      MPI.GetTrueExtent(Type, &Low, &Span))
    return {};
  const int64_t Reach = (Count - 1) * Stride, Length = std::abs(Reach) + Span;
  return {
      RangeTy::at(Start + Low + First * Stride + std::min<int64_t>(Reach, 0),
                  Length),
      IsWrite, Length == Count * Size};
}

void MPIBufferFinderTy::findNeighbours(uintptr_t Communicator) {
  int Topology = 0, Number = 0;
  NumSent = NumReceived = 0;
  MPI.GetTopology(Communicator, &Topology);
  if (Topology == MPI.Constants.CartesianTopology) {
    MPI.GetNumDimensions(Communicator, &Number);
    NumSent = NumReceived = 2 * Number;
    for (int Dimension = 0; Dimension < Number; ++Dimension) {
      int Sides[2] = {};
      MPI.Shift(Communicator, Dimension, 1, &Sides[0], &Sides[1]);
      for (const int Side : {0, 1})
        if (Sides[Side] == MPI.Constants.NullPeer)
          NullNeighbours.push_back(2 * Dimension + Side);
    }
  } else if (Topology == MPI.Constants.GraphTopology) {
    MPI.CountNeighbours(Communicator, Rank, &NumSent);
    NumReceived = NumSent;
  } else {
    MPI.CountEdges(Communicator, &NumReceived, &NumSent, &Number);
  }
}

/// Returns false if MPI refuses the communicator, as it then does the call.
bool MPIBufferFinderTy::findGroup() {
  if (Operation.Group < 0 || Call.Form == MPICallTy::OneSided ||
      Call.Form == MPICallTy::OneSidedWithRequest)
    return true;
  const uintptr_t Communicator = Arguments[Operation.Group];
  int IsInter = 0;
  if (MPI.IsInter(Communicator, &IsInter) || MPI.GetRank(Communicator, &Rank) ||
      MPI.GetNumRanks(Communicator, &NumRanks))
    return false;
  IsBetweenGroups = IsInter;
  NumSent = NumRanks;
  if (IsInter && Operation.Traits != MPIOperationTy::ScattersReduction)
    MPI.GetNumRemoteRanks(Communicator, &NumSent);
  NumReceived = NumSent;
  if (Operation.Traits == MPIOperationTy::AmongNeighbours)
    findNeighbours(Communicator);
  return true;
}

bool MPIBufferFinderTy::isInPlace(const MPIBufferTy &Buffer) const {
  return Buffer.Pointer >= 0 &&
         static_cast<intptr_t>(Arguments[Buffer.Pointer]) ==
             MPI.Constants.InPlace;
}

bool MPIBufferFinderTy::isRoot(const MPIBufferTy &Buffer) const {
  return static_cast<int>(Arguments[Buffer.Rank]) ==
         (IsBetweenGroups ? MPI.Constants.Root : Rank);
}

bool MPIBufferFinderTy::isUsed(const MPIBufferTy &Buffer) const {
  if (Operation.Traits == MPIOperationTy::MayOnlyFetch && !Buffer.IsWritten &&
      MPI.toHandle(Arguments[Operation.Group - 1]) == MPI.Constants.NoOperation)
    return false;
  auto IsNull = [&] {
    return static_cast<int>(Arguments[Buffer.Rank]) == MPI.Constants.NullPeer;
  };
  switch (Buffer.When) {
  case MPIBufferTy::Always:
    return true;
  case MPIBufferTy::UnlessNullPeer:
  case MPIBufferTy::ReadAtRoot:
    return !IsNull();
  case MPIBufferTy::UnlessNullMessage:
    return MPI.readHandle(Arguments[Buffer.Rank]) !=
           MPI.Constants.NullPeersMessage;
  case MPIBufferTy::AtRoot:
    return isRoot(Buffer);
  case MPIBufferTy::UnlessInRootsGroup:
    return !IsBetweenGroups || (!IsNull() && !isRoot(Buffer));
  case MPIBufferTy::PastRankZero:
    return Rank != 0 || isInPlace(Operation.Buffers[0]);
  }
  return false;
}

int64_t MPIBufferFinderTy::readSize(int Argument, size_t Index) const {
  return IsWide ? readArgument<int64_t>(Arguments[Argument], Index)
                : readArgument<int>(Arguments[Argument], Index);
}

int64_t MPIBufferFinderTy::getCount(const MPIBufferTy &Buffer) const {
  if (Buffer.Count < 0)
    return 1;
  const uintptr_t Word = Arguments[Buffer.Count];
  int64_t Sum = 0;
  switch (Buffer.Extent) {
  case MPIBufferTy::Partitioned:
    return static_cast<int>(Arguments[Buffer.Count - 1]) *
           static_cast<int64_t>(Word);
  case MPIBufferTy::OwnShare:
    return readSize(Buffer.Count, Rank);
  case MPIBufferTy::Summed:
    for (int Owner = 0; Owner < NumRanks; ++Owner)
      Sum += readSize(Buffer.Count, Owner);
    return Sum;
  default:
    return IsWide ? static_cast<int64_t>(Word) : static_cast<int>(Word);
  }
}

BufferUseTy MPIBufferFinderTy::findPartOf(const MPIBufferTy &Buffer,
                                          int Owner) const {
  const uintptr_t Start = Arguments[Buffer.Pointer],
                  Type = Arguments[Buffer.Type];
  if (Buffer.Extent == MPIBufferTy::PerRank)
    return findElements(Start, Type, Owner * getCount(Buffer), getCount(Buffer),
                        Buffer.IsWritten);
  const int64_t Count = readSize(Buffer.Count, Owner);
  const int Places = Buffer.Count + 1;
  if (Buffer.Extent == MPIBufferTy::Varying)
    return findElements(Start, Type, readSize(Places, Owner), Count,
                        Buffer.IsWritten);
  const int64_t Offset = Operation.Traits == MPIOperationTy::AmongNeighbours
                             ? readArgument<intptr_t>(Arguments[Places], Owner)
                             : readSize(Places, Owner);
  return findElements(Start + Offset, MPI.readHandle(Type, Owner), 0, Count,
                      Buffer.IsWritten);
}

/// A type for MPI_BOTTOM holds addresses from all over. What lies between them
/// is too likely to be somebody else's to count as used.
static void addUse(PendingCallTy &Pending, const BufferUseTy &Use,
                   bool IsFromBottom) {
  Pending.Held.back() = Pending.Held.back() | Use.Range;
  if (!Use.Range || (IsFromBottom && !Use.IsExact))
    return;
  BufferUseTy *Last = Pending.Uses.empty() ? nullptr : &Pending.Uses.back();
  if (Last && Last->Range.End == Use.Range.Begin &&
      Last->IsWrite == Use.IsWrite && Last->IsExact == Use.IsExact)
    Last->Range.End = Use.Range.End;
  else
    Pending.Uses.push_back(Use);
}

void MPIBufferFinderTy::addParts(const MPIBufferTy &Buffer,
                                 PendingCallTy &Pending) const {
  // With MPI_IN_PLACE a rank's own part is there already. It is only read, or
  // at a root not used at all.
  const bool IsOwnPartKept =
      isInPlace(Operation.Buffers[Buffer.IsWritten ? 0 : 1]);
  for (int Owner = 0; Owner < (Buffer.IsWritten ? NumReceived : NumSent);
       ++Owner) {
    const bool IsKept = IsOwnPartKept && Owner == Rank;
    if (is_contained(NullNeighbours, Owner) ||
        (IsKept && Buffer.When == MPIBufferTy::AtRoot))
      continue;
    BufferUseTy Part = findPartOf(Buffer, Owner);
    Part.IsWrite &= !IsKept;
    addUse(Pending, Part, !Arguments[Buffer.Pointer]);
  }
}

void MPIBufferFinderTy::addWhole(const MPIBufferTy &Buffer,
                                 PendingCallTy &Pending) {
  const uintptr_t Start = Arguments[Buffer.Pointer],
                  Type = Arguments[Buffer.Type];
  if (Buffer.Extent == MPIBufferTy::Packed) {
    Pending.Held.back() =
        RangeTy::at(Start, std::max<int64_t>(getCount(Buffer), 0));
    FirstPosition = readSize(Buffer.Type);
    return;
  }
  const bool IsOnlyRead =
      (Buffer.When == MPIBufferTy::ReadAtRoot && isRoot(Buffer)) ||
      (Buffer.When == MPIBufferTy::PastRankZero && Rank == 0);
  BufferUseTy All = findElements(Start, Type, 0, getCount(Buffer),
                                 Buffer.IsWritten && !IsOnlyRead);
  if (All.Range && All.IsWrite &&
      Operation.Traits == MPIOperationTy::MayFillLess) {
    Pending.Held.back() = All.Range;
    if (Call.Form == MPICallTy::Blocking)
      return;
    // Only the first element is taken for sure to arrive.
    BufferUseTy First = findElements(Start, Type, 0, 1, /*IsWrite=*/true);
    First.WholeSize = All.Range.size();
    addUse(Pending, First, !Start);
    All.IsExact = false;
  }
  addUse(Pending, All, !Start);
}

void MPIBufferFinderTy::findBefore(PendingCallTy &Pending) {
  if (!findGroup())
    return;
  for (const MPIBufferTy &Given : Operation.Buffers) {
    MPIBufferTy Buffer = Given;
    if (isInPlace(Buffer) &&
        Operation.Traits == MPIOperationTy::ScattersReduction)
      Buffer.Pointer = Operation.Buffers[1].Pointer;
    if (Buffer.Pointer < 0 || isInPlace(Buffer) || !isUsed(Buffer))
      continue;
    Pending.Held.emplace_back();
    Pending.IsPartitioned = Buffer.Extent == MPIBufferTy::Partitioned;
    if (Buffer.Extent >= MPIBufferTy::PerRank &&
        Buffer.Extent <= MPIBufferTy::VaryingTypes)
      addParts(Buffer, Pending);
    else
      addWhole(Buffer, Pending);
    if (!Pending.Held.back())
      Pending.Held.pop_back();
    else if (Buffer.Extent == MPIBufferTy::Packed ||
             (Buffer.IsWritten && Call.Form == MPICallTy::Blocking &&
              Operation.Traits == MPIOperationTy::MayFillLess))
      Later = &Given;
  }
}

BufferUseTy MPIBufferFinderTy::findAfter() const {
  if (!Later)
    return {};
  const uintptr_t Start = Arguments[Later->Pointer],
                  Type = Arguments[Later->Type];
  if (!needsStatus())
    return {{Start + FirstPosition, Start + readSize(Later->Type)},
            Later->IsWritten};
  // A message has no count if it ends within an element, or is very long.
  int Count = -1;
  const bool HasCount =
      !MPI.GetCount(Arguments.back(), Type, &Count) && Count >= 0;
  BufferUseTy Filled = findElements(
      Start, Type, 0, HasCount ? Count : getCount(*Later), /*IsWrite=*/true);
  Filled.IsExact &= HasCount;
  return Start || Filled.IsExact ? Filled : BufferUseTy();
}

} // namespace llvm::omp::target::force_sync
