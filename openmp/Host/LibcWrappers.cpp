//===- LibcWrappers.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The wrappers of the functions in LibcCalls.def, and of syscall. Each opens
// the pages that its call needs, and tells of the bytes that it has
// transferred.
//
//===----------------------------------------------------------------------===//

#include "Host/BorrowedSignals.h"
#include "Host/LibcCalls.h"
#include "Host/MemoryMap.h"
#include "Host/OpenRanges.h"
#include "Host/Pages.h"
#include "Host/Stepper.h"
#include "Host/WatchTable.h"
#include "Host/Wrappers.h"
#include "Support/Memory.h"

#include <aio.h>
#include <climits>
#include <cstdarg>
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/syscall.h>

namespace llvm::omp::target::force_sync {

/// All these functions take up to six integers or pointers, in registers.
using LibcArgumentsTy = std::array<uintptr_t, 6>;

static void queueLibcCall(const LibcCallTy &Call, RangeTy Range,
                          bool IsExact = true) {
  queueCall(Call.Name + strspn(Call.Name, "_"), Range, Call.Fills, IsExact);
}

/// How much such an argument leads to is not known, so all the pages of a watch
/// that it points into or just before are opened.
static void openPointedAt(OpenForCallTy &Open, uintptr_t Argument) {
  Watches.forEachOverlap(RangeTy::at(Argument, PATH_MAX), [&](WatchTy &Watch) {
    if (Watch.isArmed() && Watch.Range.contains(Argument) &&
        HostThreadTy::get().isInProgram())
      Watch.lose(GapTy::OpenForACall);
    if (Watch.Pages & RangeTy::at(Argument, PATH_MAX))
      Open.add(Watch.Pages, /*IsWritten=*/true);
  });
}

static void openOtherArguments(OpenForCallTy &Open, const LibcCallTy &Call,
                               const LibcArgumentsTy &Arguments) {
  for (int I = 0; I < Call.Arity && !Watches.isEmpty(); ++I)
    if (I != Call.Buffer)
      openPointedAt(Open, Arguments[I]);
}

/// Visits the parts that hold the first \p Size bytes of a vector.
static void forEachPart(uintptr_t Vector, size_t Count, uint64_t Size,
                        function_ref<void(RangeTy)> Visit) {
  iovec Parts[16];
  for (size_t Done = 0; Count <= IOV_MAX && Done < Count && Size;) {
    const size_t NumRead = std::min(Count - Done, std::size(Parts));
    {
      const OwnCallTy Own;
      if (!readSafely(RangeTy::at(Vector + Done * sizeof(iovec),
                                  NumRead * sizeof(iovec)),
                      Parts))
        return;
    }
    for (const iovec &Part : ArrayRef(Parts, NumRead)) {
      const RangeTy Range =
          RangeTy::of(Part.iov_base, std::min<uint64_t>(Part.iov_len, Size));
      Visit(Range);
      Size -= Range.size();
    }
    Done += NumRead;
  }
}

static long transferVector(const LibcCallTy &Call, uintptr_t Vector,
                           size_t Count, OpenForCallTy &Open,
                           function_ref<long()> Original) {
  openPointedAt(Open, Vector);
  forEachPart(Vector, Count, UINT64_MAX,
              [&](RangeTy Part) { Open.add(Part, Call.Fills); });
  const long Result = Original();
  if (Result > 0 && !(Watches.isEmpty() && DeviceRanges.isEmpty()))
    forEachPart(Vector, Count, Result,
                [&](RangeTy Part) { queueLibcCall(Call, Part); });
  return Result;
}

static long transferMessage(const LibcCallTy &Call, uintptr_t Header,
                            OpenForCallTy &Open,
                            function_ref<long()> Original) {
  msghdr Message = {};
  if (const OwnCallTy Own; !readSafely(Header, Message))
    Message = {};
  for (const void *Pointer : {Message.msg_name, Message.msg_control})
    openPointedAt(Open, reinterpret_cast<uintptr_t>(Pointer));
  return transferVector(Call, reinterpret_cast<uintptr_t>(Message.msg_iov),
                        Message.msg_iovlen, Open, Original);
}

static long transfer(const LibcCallTy &Call, const LibcArgumentsTy &Arguments,
                     OpenForCallTy &Open, function_ref<long()> Original) {
  const bool IsOfStdio = Call.Kind == LibcCallTy::Items;
  const uint64_t ItemSize = IsOfStdio ? Arguments[Call.ItemSize] : 1;
  const RangeTy Offered = RangeTy::at(
      Arguments[Call.Buffer],
      SaturatingMultiply<uint64_t>(Arguments[Call.Count], ItemSize));
  // stdio copies a few bytes itself, and programs do that very often.
  constexpr size_t FewBytes = 256;
  if (!IsOfStdio || Offered.size() > FewBytes || Watches.overlaps(Offered))
    Open.add(Offered, Call.Fills);
  // This comes first, or stdio's own reading would be queued in its place.
  const bool IsQueuedFirst = IsOfStdio && !Call.Fills;
  if (IsQueuedFirst)
    queueLibcCall(Call, Offered);
  const long Result = Original();
  if (Call.Kind == LibcCallTy::AllBytes && static_cast<int>(Result) != -1)
    queueLibcCall(Call, Offered);
  else if (Call.Kind != LibcCallTy::AllBytes && Result > 0 && !IsQueuedFirst)
    queueLibcCall(Call,
                  RangeTy::at(Offered.Begin, Result * ItemSize) & Offered);
  return Result;
}

/// A helper thread of libc does the job, at any time until aio_return.
static void beginJob(LibcCallTy Call, uintptr_t Address, bool IsOfList) {
  aiocb Job = {};
  if (const OwnCallTy Own; !Address || !readSafely(Address, Job) ||
                           (IsOfList && Job.aio_lio_opcode == LIO_NOP))
    return;
  Call.Fills |= IsOfList && Job.aio_lio_opcode == LIO_READ;
  const RangeTy Buffer =
      RangeTy::of(const_cast<void *>(Job.aio_buf), Job.aio_nbytes);
  open_ranges::beginLasting(RangeTy::at(Address, 0).getPointer(), Buffer,
                            Call.Fills);
  // How much a read is going to transfer is not known yet.
  queueLibcCall(Call, Buffer & RangeTy::at(Buffer.Begin, 1));
  queueLibcCall(Call, Buffer, /*IsExact=*/!Call.Fills);
}

static void beginJobs(const LibcCallTy &Call, uintptr_t List, int Count) {
  for (int I = 0; I < Count; ++I) {
    uintptr_t Job = 0;
    if (const OwnCallTy Own; !readSafely(List + I * sizeof(Job), Job))
      return;
    beginJob(Call, Job, /*IsOfList=*/true);
  }
}

static long callLibc(const LibcCallTy &Call, const LibcArgumentsTy &Arguments,
                     function_ref<long()> Original) {
  const char *First = RangeTy::at(Arguments[0], 0).getPointer();
  OpenForCallTy Open;
  openOtherArguments(Open, Call, Arguments);
  switch (Call.Kind) {
  case LibcCallTy::Bytes:
  case LibcCallTy::AllBytes:
  case LibcCallTy::Items:
    return transfer(Call, Arguments, Open, Original);
  case LibcCallTy::Vector:
    return transferVector(Call, Arguments[1], static_cast<int>(Arguments[2]),
                          Open, Original);
  case LibcCallTy::Message:
    return transferMessage(Call, Arguments[1], Open, Original);
  case LibcCallTy::String:
    if (!Watches.isEmpty())
      Open.add(RangeTy::of(First, strlen(First)), /*IsWritten=*/false);
    break;
  case LibcCallTy::Points:
    break;
  case LibcCallTy::MovesAny:
    // What MPI moves in that way are the buffers of its call.
    if (!HostThreadTy::get().IsInLibraryCall)
      Watches.forEachOverlap(RangeTy::everything(), [](WatchTy &Watch) {
        Watch.lose(GapTy::OpenForACall);
      });
    [[fallthrough]];
  case LibcCallTy::MayUseAny:
    Open.add(RangeTy::everything(), /*IsWritten=*/true);
    break;
  case LibcCallTy::BeginsJob:
    beginJob(Call, Arguments[0], /*IsOfList=*/false);
    break;
  case LibcCallTy::BeginsJobs:
    beginJobs(Call, Arguments[1], static_cast<int>(Arguments[2]));
    break;
  case LibcCallTy::SetsBuffer:
    // stdio hands this buffer to the kernel until the stream is closed.
    if (Arguments[Call.Buffer])
      open_ranges::beginLasting(
          First,
          RangeTy::at(Arguments[Call.Buffer],
                      Call.Count < 0 ? BUFSIZ : Arguments[Call.Count]),
          /*IsWritten=*/true);
    break;
  case LibcCallTy::EndsUse: {
    const long Result = Original();
    open_ranges::endLasting(First);
    return Result;
  }
  case LibcCallTy::BeginsRing:
    // From now on the kernel may use any memory at any time.
    open_ranges::beginLasting(&Call, RangeTy::everything(), /*IsWritten=*/true);
    break;
  }
  return Original();
}

static void *LibcOriginals[std::size(LibcCalls)],
    *LibcWrappers[std::size(LibcCalls)];

LLVM_ATTRIBUTE_NOINLINE static long callRow(uintptr_t A, uintptr_t B,
                                            uintptr_t C, uintptr_t D,
                                            uintptr_t E, uintptr_t F,
                                            size_t Index) {
  const long Result = callLibc(LibcCalls[Index], {A, B, C, D, E, F}, [&] {
    // Some of the functions are variadic, and the others do not mind.
    return reinterpret_cast<long (*)(uintptr_t, ...)>(LibcOriginals[Index])(
        A, B, C, D, E, F);
  });
  stepper::resume();
  return Result;
}

template <size_t Index>
static long wrapRow(uintptr_t A, uintptr_t B, uintptr_t C, uintptr_t D,
                    uintptr_t E, uintptr_t F) {
  return callRow(A, B, C, D, E, F, Index);
}

static const LibcCallTy &findRow(StringRef Name) {
  return *find_if(LibcCalls,
                  [&](const LibcCallTy &Call) { return Name == Call.Name; });
}

/// Returns the row of the function that makes this system call.
static const LibcCallTy &findRowOfSystemCall(long Number) {
  static constexpr LibcCallTy Plain{"syscall", LibcCallTy::Points, 0},
      Futex{"futex", LibcCallTy::Points, 1},
      Unknown{"syscall", LibcCallTy::MayUseAny, 6};
  constexpr long SetUpRing = 425;
  switch (Number) {
#define SAME(Name)                                                             \
  case SYS_##Name:                                                             \
    return findRow(#Name);
    // clang-format off
    SAME(read) SAME(pread64) SAME(readv) SAME(preadv) SAME(preadv2)
    SAME(write) SAME(pwrite64) SAME(writev) SAME(pwritev) SAME(pwritev2)
    SAME(recvfrom) SAME(recvmsg) SAME(recvmmsg) SAME(getrandom) SAME(vmsplice)
    SAME(sendto) SAME(sendmsg) SAME(sendmmsg) SAME(getdents64) SAME(io_setup)
    SAME(process_vm_readv) SAME(process_vm_writev)
    // clang-format on
#undef SAME
                      case SetUpRing:
    return findRow("io_uring_setup");
  case SYS_futex:
    return Futex;
  case SYS_gettid:
  case SYS_getpid:
  case SYS_sched_yield:
    return Plain;
    default : return Unknown;
  }
}

// NOLINTNEXTLINE(cert-dcl50-cpp)
static long wrapSystemCall(long Number, ...) {
  LibcArgumentsTy Arguments;
  const LibcCallTy *Call;
  {
    // As libc's does, this reads a word of the caller's stack in any case.
    const OwnCallTy Own;
    va_list List;
    va_start(List, Number);
    for (uintptr_t &Argument : Arguments)
      Argument = va_arg(List, uintptr_t);
    va_end(List);
    Call = &findRowOfSystemCall(Number);
    if (is_contained({SYS_mprotect, SYS_munmap, SYS_mremap}, Number))
      pages::giveUpAllIn(RangeTy::at(Arguments[0], Arguments[1]),
                         GapTy::PagesRefused);
  }
  const long Result = callLibc(*Call, Arguments, [&] {
    const auto [A, B, C, D, E, F] = Arguments;
    return OriginalOf<wrapSystemCall>(Number, A, B, C, D, E, F);
  });
  if (is_contained({SYS_mprotect, SYS_mmap, SYS_shmat}, Number))
    memory_map::noteChange();
  if (Number == SYS_rt_sigprocmask || Number == SYS_sigaltstack) {
    const OwnCallTy Own;
    signals::adoptThread();
  }
  return Result;
}

template <size_t... Indices>
static void addRows(WrapperTableTy &Table, std::index_sequence<Indices...>) {
  void *const Functions[] = {reinterpret_cast<void *>(wrapRow<Indices>)...};
  for (size_t I = 0; I < std::size(LibcCalls); ++I)
    Table[LibcCalls[I].Name] = {LibcWrappers[I] = Functions[I],
                                &LibcOriginals[I]};
}

static void *wrapLookUp(void *Module, const char *Name) {
  const auto *Row = find_if(LibcCalls, [&](const LibcCallTy &Call) {
    return !std::strcmp(Name, Call.Name);
  });
  // What else is found can depend on who asks.
  if (Module == RTLD_NEXT || Row == std::end(LibcCalls)) [[clang::musttail]]
    return OriginalOf<wrapLookUp>(Module, Name);
  const size_t Index = Row - LibcCalls;
  void *Usual = dlsym(RTLD_DEFAULT, Name),
       *Found = OriginalOf<wrapLookUp>(Module, Name);
  if (!Found || Found != Usual)
    return Found;
  if (!LibcOriginals[Index])
    LibcOriginals[Index] = Found;
  return LibcWrappers[Index];
}

void addLibcWrappers(WrapperTableTy &Table) {
  Table["dlsym"] = makeWrapper<wrapLookUp>();
  addRows(Table, std::make_index_sequence<std::size(LibcCalls)>());
  Table["syscall"] = makeWrapper<wrapSystemCall>();
}

} // namespace llvm::omp::target::force_sync
