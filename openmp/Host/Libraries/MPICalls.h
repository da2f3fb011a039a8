//===- MPICalls.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The functions of MPI 4.1 that take a buffer, and where each has it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LIBRARIES_MPICALLS_H
#define OMPSYNC_LIBRARIES_MPICALLS_H

#include <cstdint>

namespace llvm::omp::target::force_sync {

/// The fields that are int8_t are numbers of arguments, or -1 for none.
struct MPIBufferTy {
  enum ExtentTy : uint8_t {
    /// With no count, there is one element.
    Exact,
    /// The count is that of each rank's part, or each neighbour's.
    PerRank,
    /// There is an array of counts, and after it one of displacements.
    Varying,
    /// As that, with an array of types, and the displacements in bytes.
    VaryingTypes,
    /// The parts of an array of counts follow each other, or there is only the
    /// caller's part.
    Summed,
    OwnShare,
    /// The count is the size in bytes, and the type's place is taken by a
    /// position that the call moves on.
    Packed,
    /// The count is that of each partition, and follows their number.
    Partitioned,
  };
  enum WhenTy : uint8_t {
    Always,
    UnlessNullPeer,
    /// The rank's place is taken by a message.
    UnlessNullMessage,
    AtRoot,
    /// Between two groups, the root's own group neither gives nor gets a part.
    UnlessInRootsGroup,
    /// The root reads the buffer, and the others write it.
    ReadAtRoot,
    PastRankZero,
  };

  int8_t Pointer = -1, Count = -1, Type = -1;
  bool IsWritten = false;
  ExtentTy Extent = Exact;
  WhenTy When = Always;
  /// This is the root or the peer.
  int8_t Rank = -1;
};

/// This is what the forms of one operation share.
struct MPIOperationTy {
  enum TraitTy : uint8_t {
    None = 0,
    /// It may fill less than its count, and its status tells how much.
    MayFillLess = 1,
    AmongNeighbours = 2,
    /// With MPI_IN_PLACE, the second buffer holds what the first would have.
    ScattersReduction = 4,
    /// With MPI_NO_OP, which comes before the window, the first is not used.
    MayOnlyFetch = 8,
    /// Its sizes and positions are MPI_Aint in each form.
    HasWideSizes = 16,
  };

  MPIBufferTy Buffers[3];
  /// This is the communicator of a collective, or the window.
  int8_t Group = -1;
  TraitTy Traits = None;
};

struct MPICallTy {
  /// This says what completes the call. A status or a request is always the
  /// last argument, and a file the first.
  enum FormTy : uint8_t {
    Blocking,
    WithRequest,
    Persistent,
    OneSided,
    OneSidedWithRequest,
    SplitOnFile
  };

  const char *Name;
  uint8_t Arity;
  FormTy Form;
  MPIOperationTy Operation;
};

namespace mpi_rows {

using B = MPIBufferTy;
using C = MPICallTy;
using O = MPIOperationTy;

/// These give a pointer that is followed by its count and its type.
constexpr B reads(int8_t At, B::WhenTy When = B::Always, int8_t Rank = -1,
                  B::ExtentTy Extent = B::Exact) {
  const bool HasPlaces = Extent == B::Varying || Extent == B::VaryingTypes;
  return {At,
          static_cast<int8_t>(At + 1),
          static_cast<int8_t>(At + 2 + HasPlaces),
          false,
          Extent,
          When,
          Rank};
}
constexpr B fills(int8_t At, B::WhenTy When = B::Always, int8_t Rank = -1,
                  B::ExtentTy Extent = B::Exact) {
  B Buffer = reads(At, When, Rank, Extent);
  Buffer.IsWritten = true;
  return Buffer;
}
constexpr B readsParts(int8_t At, B::ExtentTy Extent) {
  return reads(At, B::Always, -1, Extent);
}
constexpr B fillsParts(int8_t At, B::ExtentTy Extent) {
  return fills(At, B::Always, -1, Extent);
}
constexpr B::WhenTy Peer = B::UnlessNullPeer, Leaf = B::UnlessInRootsGroup;
constexpr B Send = reads(0, Peer, 3), Receive = fills(0, Peer, 3);

// Each of these gives the forms of one operation. The arity is that of the form
// that blocks.
// clang-format off
#define ROW(Name, Arity, Form, ...) {"MPI_" Name, Arity, C::Form, {__VA_ARGS__}}
#define SEND(Name, Later) ROW(Name, 6, Blocking, {Send}), \
  ROW(Later, 7, WithRequest, {Send}), ROW(Name "_init", 7, Persistent, {Send})
#define WITH_STATUS(Name, Later, Arity, ...) ROW(Name, Arity, Blocking, __VA_ARGS__), \
  ROW(Later, Arity, WithRequest, __VA_ARGS__)
#define COLLECTIVE(Name, Later, Arity, ...) ROW(Name, Arity, Blocking, __VA_ARGS__), \
  ROW(Later, (Arity) + 1, WithRequest, __VA_ARGS__), \
  ROW(Name "_init", (Arity) + 2, Persistent, __VA_ARGS__)
#define ONE_SIDED(Name, Later, Arity, ...) ROW(Name, Arity, OneSided, __VA_ARGS__), \
  ROW(Later, (Arity) + 1, OneSidedWithRequest, __VA_ARGS__)
#define ON_FILE(Place, Arity, At) \
  WITH_STATUS("File_read" Place, "File_iread" Place, Arity, {fills(At)}, -1, O::MayFillLess), \
  WITH_STATUS("File_write" Place, "File_iwrite" Place, Arity, {reads(At)})
#define SPLIT_ON_FILE(Place, Arity, At) \
  ROW("File_read" Place "_begin", (Arity) - 1, SplitOnFile, {fills(At)}, -1, O::MayFillLess), \
  ROW("File_write" Place "_begin", (Arity) - 1, SplitOnFile, {reads(At)})

/// Each row also stands for its form with large counts, whose name ends in _c.
inline constexpr MPICallTy Calls[] = {
  SEND("Send", "Isend"), SEND("Ssend", "Issend"), SEND("Rsend", "Irsend"), SEND("Bsend", "Ibsend"),
  WITH_STATUS("Recv", "Irecv", 7, {Receive}, -1, O::MayFillLess),
  ROW("Recv_init", 7, Persistent, {Receive}, -1, O::MayFillLess),
  WITH_STATUS("Mrecv", "Imrecv", 5, {fills(0, B::UnlessNullMessage, 3)}, -1, O::MayFillLess),
  WITH_STATUS("Sendrecv", "Isendrecv", 12, {Send, fills(5, Peer, 8)}, -1, O::MayFillLess),
  WITH_STATUS("Sendrecv_replace", "Isendrecv_replace", 9, {Send, fills(0, Peer, 5)}, -1, O::MayFillLess),
  ROW("Psend_init", 9, Persistent, {{0, 2, 3, false, B::Partitioned, Peer, 4}}),
  ROW("Precv_init", 9, Persistent, {{0, 2, 3, true, B::Partitioned, Peer, 4}}),

  COLLECTIVE("Bcast", "Ibcast", 5, {fills(0, B::ReadAtRoot, 3)}, 4),
  COLLECTIVE("Reduce", "Ireduce", 7, {{0, 2, 3, false, B::Exact, Leaf, 5}, fills(1, B::AtRoot, 5)}, 6),
  COLLECTIVE("Allreduce", "Iallreduce", 6, {{0, 2, 3}, fills(1)}, 5),
  COLLECTIVE("Scan", "Iscan", 6, {{0, 2, 3}, fills(1)}, 5),
  COLLECTIVE("Exscan", "Iexscan", 6, {{0, 2, 3}, fills(1, B::PastRankZero)}, 5),
  COLLECTIVE("Reduce_scatter", "Ireduce_scatter", 6,
             {{0, 2, 3, false, B::Summed}, fillsParts(1, B::OwnShare)}, 5, O::ScattersReduction),
  COLLECTIVE("Reduce_scatter_block", "Ireduce_scatter_block", 6,
             {{0, 2, 3, false, B::PerRank}, fills(1)}, 5, O::ScattersReduction),
  COLLECTIVE("Gather", "Igather", 8, {reads(0, Leaf, 6), fills(3, B::AtRoot, 6, B::PerRank)}, 7),
  COLLECTIVE("Gatherv", "Igatherv", 9, {reads(0, Leaf, 7), fills(3, B::AtRoot, 7, B::Varying)}, 8),
  COLLECTIVE("Scatter", "Iscatter", 8, {reads(0, B::AtRoot, 6, B::PerRank), fills(3, Leaf, 6)}, 7),
  COLLECTIVE("Scatterv", "Iscatterv", 9, {reads(0, B::AtRoot, 7, B::Varying), fills(4, Leaf, 7)}, 8),
  COLLECTIVE("Allgather", "Iallgather", 7, {reads(0), fillsParts(3, B::PerRank)}, 6),
  COLLECTIVE("Allgatherv", "Iallgatherv", 8, {reads(0), fillsParts(3, B::Varying)}, 7),
  COLLECTIVE("Alltoall", "Ialltoall", 7, {readsParts(0, B::PerRank), fillsParts(3, B::PerRank)}, 6),
  COLLECTIVE("Alltoallv", "Ialltoallv", 9, {readsParts(0, B::Varying), fillsParts(4, B::Varying)}, 8),
  COLLECTIVE("Alltoallw", "Ialltoallw", 9,
             {readsParts(0, B::VaryingTypes), fillsParts(4, B::VaryingTypes)}, 8),

  COLLECTIVE("Neighbor_allgather", "Ineighbor_allgather", 7,
             {reads(0), fillsParts(3, B::PerRank)}, 6, O::AmongNeighbours),
  COLLECTIVE("Neighbor_allgatherv", "Ineighbor_allgatherv", 8,
             {reads(0), fillsParts(3, B::Varying)}, 7, O::AmongNeighbours),
  COLLECTIVE("Neighbor_alltoall", "Ineighbor_alltoall", 7,
             {readsParts(0, B::PerRank), fillsParts(3, B::PerRank)}, 6, O::AmongNeighbours),
  COLLECTIVE("Neighbor_alltoallv", "Ineighbor_alltoallv", 9,
             {readsParts(0, B::Varying), fillsParts(4, B::Varying)}, 8, O::AmongNeighbours),
  COLLECTIVE("Neighbor_alltoallw", "Ineighbor_alltoallw", 9,
             {readsParts(0, B::VaryingTypes), fillsParts(4, B::VaryingTypes)}, 8, O::AmongNeighbours),

  ONE_SIDED("Put", "Rput", 8, {Send}, 7),
  ONE_SIDED("Get", "Rget", 8, {Receive}, 7),
  ONE_SIDED("Accumulate", "Raccumulate", 9, {Send}, 8),
  ONE_SIDED("Get_accumulate", "Rget_accumulate", 12, {reads(0, Peer, 6), fills(3, Peer, 6)}, 11, O::MayOnlyFetch),
  ROW("Fetch_and_op", 7, OneSided,
      {{0, -1, 2, false, B::Exact, Peer, 3}, {1, -1, 2, true, B::Exact, Peer, 3}}, 6, O::MayOnlyFetch),
  ROW("Compare_and_swap", 7, OneSided,
      {{0, -1, 3, false, B::Exact, Peer, 4}, {1, -1, 3, false, B::Exact, Peer, 4},
       {2, -1, 3, true, B::Exact, Peer, 4}}, 6),

  ON_FILE("", 5, 1), ON_FILE("_all", 5, 1), ON_FILE("_shared", 5, 1),
  ON_FILE("_at", 6, 2), ON_FILE("_at_all", 6, 2),
  ROW("File_read_ordered", 5, Blocking, {fills(1)}, -1, O::MayFillLess),
  ROW("File_write_ordered", 5, Blocking, {reads(1)}),
  SPLIT_ON_FILE("_all", 5, 1), SPLIT_ON_FILE("_ordered", 5, 1), SPLIT_ON_FILE("_at_all", 6, 2),

  ROW("Reduce_local", 5, Blocking, {{0, 2, 3}, fills(1)}),
  ROW("Pack", 7, Blocking, {reads(0), fillsParts(3, B::Packed)}),
  ROW("Unpack", 7, Blocking, {readsParts(0, B::Packed), fills(3)}),
  ROW("Pack_external", 7, Blocking, {reads(1), fillsParts(4, B::Packed)}, -1, O::HasWideSizes),
  ROW("Unpack_external", 7, Blocking, {readsParts(1, B::Packed), fills(4)}, -1, O::HasWideSizes),
};
// clang-format on
#undef SPLIT_ON_FILE
#undef ON_FILE
#undef ONE_SIDED
#undef COLLECTIVE
#undef WITH_STATUS
#undef SEND
#undef ROW

} // namespace mpi_rows

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LIBRARIES_MPICALLS_H
