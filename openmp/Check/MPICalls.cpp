//===- MPICalls.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The buffers of MPI's calls. No MPI is needed to build this: a handle is
// passed on as the word that it is, be it Open MPI's pointer or MPICH's int.
//
//===----------------------------------------------------------------------===//

#include "Check/Calls.h"
#include "Check/Checker.h"

namespace llvm::omp::target::force_sync {

namespace {
struct MPITy {
  int (*GetSize)(uintptr_t Type, int *);
  int (*GetExtent)(uintptr_t Type, intptr_t *Low, intptr_t *);
  int (*GetTrueExtent)(uintptr_t Type, intptr_t *Low, intptr_t *);
  int (*GetRank)(uintptr_t Communicator, int *);
  int (*GetNumRanks)(uintptr_t Communicator, int *);
  int (*IsInter)(uintptr_t Communicator, int *);
  /// MPI_ANY_SOURCE is the one negative rank that is a peer.
  int AnySource;
};
} // namespace
static MPITy MPI;

void bindMPI(function_ref<void *(const char *)> Find) {
  if (MPI.GetSize)
    return;
  auto Bind = [&](auto &Entry, const char *Name) {
    Entry =
        reinterpret_cast<std::remove_reference_t<decltype(Entry)>>(Find(Name));
  };
  MPI.AnySource =
      Find("ompi_mpi_comm_world") || Find("MPI_Abi_get_version") ? -1 : -2;
  Bind(MPI.GetExtent, "PMPI_Type_get_extent");
  Bind(MPI.GetTrueExtent, "PMPI_Type_get_true_extent");
  Bind(MPI.GetRank, "PMPI_Comm_rank");
  Bind(MPI.GetNumRanks, "PMPI_Comm_size");
  Bind(MPI.IsInter, "PMPI_Comm_test_inter");
  if (MPI.GetExtent && MPI.GetTrueExtent && MPI.GetRank && MPI.GetNumRanks &&
      MPI.IsInter)
    Bind(MPI.GetSize, "PMPI_Type_size");
}

static void checkBuffer(const WrappedCallTy &Call,
                        const BufferArgumentTy &Buffer, ArgumentsTy Arguments) {
  // MPI_BOTTOM and MPI_IN_PLACE are at either end of the address space.
  constexpr uintptr_t Margin = 4096;
  const uintptr_t Begin = Arguments[Buffer.Pointer];
  const int Peer =
      Buffer.Rank < 0 ? 0 : static_cast<int>(Arguments[Buffer.Rank]);
  if (Begin + Margin < 2 * Margin ||
      (Buffer.When == BufferArgumentTy::UnlessNullPeer && Peer < 0 &&
       Peer != MPI.AnySource))
    return;
  int Rank = 0, NumRanks = 1, IsInter = 0;
  if (Call.Communicator >= 0) {
    const uintptr_t Communicator = Arguments[Call.Communicator];
    if (MPI.IsInter(Communicator, &IsInter) || IsInter ||
        MPI.GetRank(Communicator, &Rank) ||
        MPI.GetNumRanks(Communicator, &NumRanks))
      return ActiveChecker->openAllPages();
  }
  if (Buffer.When == BufferArgumentTy::AtRoot && Rank != Peer)
    return;
  const bool IsWritten =
      Buffer.IsWritten &&
      !(StringRef(Call.Name).ends_with("cast") && Rank == Peer);

  // An array of counts is followed by one of displacements.
  const bool IsVarying = Buffer.Extent == BufferArgumentTy::Varying;
  auto GetEntry = [&](int Argument, int Index) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const int *>(Arguments[Argument])[Index];
  };
  for (int Part = 0; Part < (IsVarying ? NumRanks : 1); ++Part) {
    int64_t Count = IsVarying ? GetEntry(Buffer.Count, Part)
                              : static_cast<int>(Arguments[Buffer.Count]);
    Count *= Buffer.Extent == BufferArgumentTy::PerRank ? NumRanks : 1;
    int Size;
    intptr_t Low, Stride, Span;
    const uintptr_t Type = Arguments[Buffer.Unit];
    if (Count <= 0 || MPI.GetSize(Type, &Size) ||
        MPI.GetExtent(Type, &Low, &Stride) ||
        MPI.GetTrueExtent(Type, &Low, &Span) || Stride < 0)
      continue;
    const uintptr_t First =
        Begin + Low +
        (IsVarying ? GetEntry(Buffer.Count + 1, Part) * Stride : 0);
    const uint64_t Length = (Count - 1) * Stride + Span;
    ActiveChecker->hostCall(
        Call.Name, {First, First + Length}, ActionTy::HostCall, IsWritten,
        /*IsExact=*/Length == static_cast<uint64_t>(Count * Size));
  }
}

static void beforeMPI(const WrappedCallTy &Call, ArgumentsTy Arguments) {
  if (!MPI.GetSize || !ActiveChecker->isAnyOutstanding())
    return;
  for (const BufferArgumentTy &Buffer : Call.Buffers)
    if (Buffer.Pointer >= 0)
      checkBuffer(Call, Buffer, Arguments);
}

ArrayRef<WrappedCallTy> getMPICalls() {
  using B = BufferArgumentTy;
  constexpr B Send{0, 1, 2, false, B::Exact, B::UnlessNullPeer, 3};
  constexpr B Receive{0, 1, 2, true, B::Exact, B::UnlessNullPeer, 3};
  constexpr B FileOut{1, 2, 3}, FileIn{1, 2, 3, true}, FileOutAt{2, 3, 4},
      FileInAt{2, 3, 4, true};
  // A collective and its form with a request.
#define BOTH(Name, IName, ...)                                                 \
  {"MPI_" Name, beforeMPI, __VA_ARGS__}, {                                     \
    "MPI_" IName, beforeMPI, __VA_ARGS__                                       \
  }
  static constexpr WrappedCallTy Calls[] = {
      // clang-format off
      BOTH("Send", "Isend", {Send}),
      BOTH("Ssend", "Issend", {Send}),
      BOTH("Rsend", "Irsend", {Send}),
      BOTH("Bsend", "Ibsend", {Send}),
      BOTH("Recv", "Irecv", {Receive}),
      {"MPI_Sendrecv", beforeMPI, {Send, {5, 6, 7, true, B::Exact, B::UnlessNullPeer, 8}}},
      {"MPI_Sendrecv_replace", beforeMPI, {{0, 1, 2, true, B::Exact, B::UnlessNullPeer, 5}}},
      BOTH("Bcast", "Ibcast", {{0, 1, 2, true, B::Exact, B::Always, 3}}, 4),
      BOTH("Reduce", "Ireduce", {{0, 2, 3}, {1, 2, 3, true, B::Exact, B::AtRoot, 5}}, 6),
      BOTH("Allreduce", "Iallreduce", {{0, 2, 3}, {1, 2, 3, true}}, 5),
      BOTH("Scan", "Iscan", {{0, 2, 3}, {1, 2, 3, true}}, 5),
      BOTH("Gather", "Igather", {{0, 1, 2}, {3, 4, 5, true, B::PerRank, B::AtRoot, 6}}, 7),
      BOTH("Gatherv", "Igatherv", {{0, 1, 2}, {3, 4, 6, true, B::Varying, B::AtRoot, 7}}, 8),
      BOTH("Scatter", "Iscatter", {{0, 1, 2, false, B::PerRank, B::AtRoot, 6}, {3, 4, 5, true}}, 7),
      BOTH("Scatterv", "Iscatterv", {{0, 1, 3, false, B::Varying, B::AtRoot, 7}, {4, 5, 6, true}}, 8),
      BOTH("Allgather", "Iallgather", {{0, 1, 2}, {3, 4, 5, true, B::PerRank}}, 6),
      BOTH("Allgatherv", "Iallgatherv", {{0, 1, 2}, {3, 4, 6, true, B::Varying}}, 7),
      BOTH("Alltoall", "Ialltoall", {{0, 1, 2, false, B::PerRank}, {3, 4, 5, true, B::PerRank}}, 6),
      BOTH("Alltoallv", "Ialltoallv", {{0, 1, 3, false, B::Varying}, {4, 5, 7, true, B::Varying}}, 8),
      BOTH("Put", "Rput", {Send}),
      BOTH("Get", "Rget", {Receive}),
      BOTH("Accumulate", "Raccumulate", {Send}),
      BOTH("File_write", "File_write_all", {FileOut}),
      BOTH("File_read", "File_read_all", {FileIn}),
      BOTH("File_write_at", "File_write_at_all", {FileOutAt}),
      BOTH("File_read_at", "File_read_at_all", {FileInAt}),
      // clang-format on
  };
#undef BOTH
  static_assert(std::size(Calls) == NumMPICalls);
  return Calls;
}

} // namespace llvm::omp::target::force_sync
