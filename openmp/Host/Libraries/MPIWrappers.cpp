//===- MPIWrappers.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The wrappers of the functions in MPICalls.h, which begin the use of a buffer.
//
//===----------------------------------------------------------------------===//

#include "Host/Libraries/MPIBuffers.h"
#include "Host/Libraries/MPILibrary.h"
#include "Host/Wrappers.h"

namespace llvm::omp::target::force_sync {

namespace {

/// Each row has four names. MPI's Fortran side calls those that start with P.
struct MPISpellingTy {
  static constexpr size_t PerRow = 4;
  size_t Index;

  constexpr const MPICallTy &getCall() const {
    return mpi_rows::Calls[Index / PerRow];
  }
  bool isForProfilers() const { return Index & 1; }
  bool hasLargeCounts() const { return Index & 2; }
};

template <size_t> using WordTy = uintptr_t;

} // namespace

static constexpr size_t NumMPISpellings =
    MPISpellingTy::PerRow * std::size(mpi_rows::Calls);
static void *MPIOriginals[NumMPISpellings];
/// These are the names that a finding gives.
static const char *MPICallees[NumMPISpellings];

template <size_t... Places>
static int callWithWords(void *Function, const uintptr_t *Words,
                         std::index_sequence<Places...>) {
  return reinterpret_cast<int (*)(WordTy<Places>...)>(Function)(
      Words[Places]...);
}

template <size_t Arity>
static int callWithArity(void *Function, const uintptr_t *Words) {
  return callWithWords(Function, Words, std::make_index_sequence<Arity>());
}

/// Keeps the buffers of a call that has returned before its work is done.
static void keepPending(const MPICallTy &Call, ArrayRef<uintptr_t> Arguments,
                        PendingCallTy Pending) {
  const OwnCallTy Own;
  const MPIOperationTy &Operation = Call.Operation;
  Pending.IsPersistent = Call.Form == MPICallTy::Persistent;
  if (!Pending.IsPersistent)
    Pending.captureFrames();
  CallKeyTy Key{CallKeyTy::File, MPI.toHandle(Arguments.front())};
  if (Call.Form == MPICallTy::OneSided ||
      Call.Form == MPICallTy::OneSidedWithRequest) {
    Key = {CallKeyTy::Window, MPI.toHandle(Arguments[Operation.Group])};
    Pending.Window = Key.Handle;
    Pending.Target = static_cast<int>(Arguments[Operation.Buffers[0].Rank]);
  }
  if (Call.Form != MPICallTy::OneSided && Call.Form != MPICallTy::SplitOnFile)
    Key = {CallKeyTy::Request, MPI.readHandle(Arguments.back())};
  if (Pending.IsPartitioned)
    Pending.NumPartitions = static_cast<int>(Arguments[1]);
  pending_calls::add(Key, Pending);
}

LLVM_ATTRIBUTE_NOINLINE static int
callMPI(MPISpellingTy Spelling, MutableArrayRef<uintptr_t> Arguments,
        int (*Forward)(void *, const uintptr_t *)) {
  void *Original = MPIOriginals[Spelling.Index];
  if (!MPI.isKnown() || !HostThreadTy::get().isInProgram())
    return Forward(Original, Arguments.data());

  const MPICallTy &Call = Spelling.getCall();
  // A thread that is being followed stays in here, and goes at full speed.
  const LibraryCallTy InLibrary;
  MPIBufferFinderTy Finder(Call, Spelling.hasLargeCounts(), Arguments);
  PendingCallTy Pending;
  Pending.Callee = MPICallees[Spelling.Index];
  Finder.findBefore(Pending);
  OpenForCallTy Open;
  if (Call.Form != MPICallTy::Persistent) {
    for (const BufferUseTy &Use : Pending.Uses)
      queueUse(Pending.Callee, Use);
    // A network card wants writable pages even to send from them.
    for (const RangeTy Buffer : Pending.Held)
      Open.add(Buffer, /*IsWritten=*/true);
  }
  // This is larger than the MPI_Status of any implementation. Each spells
  // MPI_STATUS_IGNORE as 0 or 1.
  uint64_t OwnStatus[8] = {};
  if (Finder.needsStatus() && Arguments.back() <= 1)
    Arguments.back() = reinterpret_cast<uintptr_t>(OwnStatus);

  const int Result = Forward(Original, Arguments.data());
  if (!Result && Call.Form == MPICallTy::Blocking)
    queueUse(Pending.Callee, Finder.findAfter());
  else if (!Result && !Pending.Held.empty())
    keepPending(Call, Arguments, std::move(Pending));
  return Result;
}

/// This takes exactly the arguments that the function has. Those that follow on
/// the stack would be the caller's locals.
template <size_t Index, size_t... Places>
static int wrapMPI(WordTy<Places>... Words) {
  uintptr_t Arguments[] = {Words...};
  return callMPI({Index}, Arguments, callWithArity<sizeof...(Places)>);
}

template <size_t Index, size_t... Places>
static constexpr auto getMPIWrapper(std::index_sequence<Places...>) {
  return wrapMPI<Index, Places...>;
}

template <size_t... Indices>
static void addMPIRows(WrapperTableTy &Table, std::index_sequence<Indices...>) {
  void *const Functions[] = {reinterpret_cast<void *>(getMPIWrapper<Indices>(
      std::make_index_sequence<MPISpellingTy{Indices}.getCall().Arity>()))...};
  for (size_t I = 0; I < NumMPISpellings; ++I) {
    const MPISpellingTy Spelling{I};
    const std::string Name = std::string(Spelling.getCall().Name) +
                             (Spelling.hasLargeCounts() ? "_c" : "");
    Table[(Spelling.isForProfilers() ? "P" : "") + Name] = {Functions[I],
                                                            &MPIOriginals[I]};
    MPICallees[I] = strdup((Spelling.getCall().Form == MPICallTy::Persistent
                                ? "the start of " + Name
                                : Name)
                               .c_str());
  }
}

void addMPIWrappers(WrapperTableTy &Table) {
  addMPIRows(Table, std::make_index_sequence<NumMPISpellings>());
}

} // namespace llvm::omp::target::force_sync
