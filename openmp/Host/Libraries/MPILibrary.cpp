//===- MPILibrary.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What we know of the MPI that the program has loaded.
//
//===----------------------------------------------------------------------===//

#include "Host/Libraries/MPILibrary.h"

#include "llvm/Support/SaveAndRestore.h"

namespace llvm::omp::target::force_sync {

MPILibraryTy MPI;

static std::optional<MPIConstantsTy>
findConstants(function_ref<void *(const char *)> Find) {
  // MPICH 5 has this function in both of its ABIs, and gives -1 in its own.
  if (auto *GetVersion =
          reinterpret_cast<int (*)(int *, int *)>(Find("PMPI_Abi_get_version")))
    if (int Major = -1, Minor; !GetVersion(&Major, &Minor) && Major >= 1) {
      if (Major > 1)
        return std::nullopt;
      return MPIConstantsTy{sizeof(void *), -3, -4, 211, 212, 1, 0x3d, 0x129};
    }
  auto Address = [&](const char *Name) {
    return reinterpret_cast<uintptr_t>(Find(Name));
  };
  if (Find("ompi_mpi_comm_world"))
    return MPIConstantsTy{sizeof(void *),
                          -2,
                          -4,
                          1,
                          2,
                          1,
                          Address("ompi_mpi_op_no_op"),
                          Address("ompi_message_no_proc")};
  // Intel's, Cray's and MVAPICH share MPICH's ABI, of which this is a part.
  if (Find("MPIR_Dup_fn"))
    return MPIConstantsTy{sizeof(int), -1, -3,         2,
                          1,           -1, 0x5800000e, 0x6c000000};
  return std::nullopt;
}

void MPILibraryTy::bind(function_ref<void *(const char *)> Find) {
  if (std::exchange(IsBound, true))
    return;
  bool HasAll = true;
  auto Bind = [&](auto &Entry, const char *Name) {
    Entry =
        reinterpret_cast<std::remove_reference_t<decltype(Entry)>>(Find(Name));
    HasAll &= Entry != nullptr;
  };
  Bind(GetRank, "PMPI_Comm_rank");
  Bind(GetNumRanks, "PMPI_Comm_size");
  Bind(GetNumRemoteRanks, "PMPI_Comm_remote_size");
  Bind(IsInter, "PMPI_Comm_test_inter");
  Bind(GetTopology, "PMPI_Topo_test");
  Bind(GetNumDimensions, "PMPI_Cartdim_get");
  Bind(GetSize, "PMPI_Type_size_x");
  Bind(GetExtent, "PMPI_Type_get_extent");
  Bind(GetTrueExtent, "PMPI_Type_get_true_extent");
  Bind(GetCount, "PMPI_Get_count");
  Bind(Shift, "PMPI_Cart_shift");
  Bind(CountNeighbours, "PMPI_Graph_neighbors_count");
  Bind(CountEdges, "PMPI_Dist_graph_neighbors_count");
  if (const std::optional<MPIConstantsTy> Found = findConstants(Find);
      Found && HasAll) {
    Constants = *Found;
    IsKnown = true;
  } else {
    pending_calls::pin({CallKeyTy::Address, 0}, RangeTy::everything());
  }
}

uintptr_t MPILibraryTy::readHandle(uintptr_t Address, size_t Index) const {
  return Constants.HandleSize == sizeof(int)
             ? readArgument<unsigned>(Address, Index)
             : readArgument<uintptr_t>(Address, Index);
}

void queueUse(const char *Callee, const BufferUseTy &Use) {
  // This one use is the program's doing, though it is made within the call.
  const SaveAndRestore InProgram(HostThreadTy::get().IsInLibraryCall, false);
  if (Use.Range)
    queueCall(Callee, Use.Range, Use.IsWrite, Use.IsExact, Use.WholeSize);
}

void bindMPI(function_ref<void *(const char *)> Find) {
  MPI.bind(Find);
  // This caller of MPI was not wrapped so far, and may have completed requests.
  pending_calls::doubtAll();
}

} // namespace llvm::omp::target::force_sync
