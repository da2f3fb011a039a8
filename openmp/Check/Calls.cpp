//===- Calls.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The calls of libc that a check must hear of, and the redirection of those and
// of MPI's. Wrapping them also keeps a system call from meeting a protected
// page.
//
//===----------------------------------------------------------------------===//

#include "Check/Calls.h"
#include "Check/Checker.h"
#include "Core/CompilerNames.h"
#include "Support/LoadedObject.h"
#include "Support/Thread.h"

#include "llvm/ADT/StringMap.h"

#include <csignal>
#include <dlfcn.h>
#include <malloc.h>
#include <sys/uio.h>

namespace llvm::omp::target::force_sync {

template <typename Ty> static Ty *asPointer(uintptr_t Argument) {
  return reinterpret_cast<Ty *>(Argument); // NOLINT(performance-no-int-to-ptr)
}

static void beforeTransfer(const WrappedCallTy &Call, ArgumentsTy Arguments) {
  const BufferArgumentTy &Buffer = Call.Buffers[0];
  const uint64_t Size = SaturatingMultiply<uint64_t>(
      Arguments[Buffer.Count], Buffer.Unit < 0 ? 1 : Arguments[Buffer.Unit]);
  ActiveChecker->hostCall(
      StringRef(Call.Name).ltrim('_'),
      RangeTy::of(asPointer<void>(Arguments[Buffer.Pointer]), Size),
      ActionTy::HostCall, Buffer.IsWritten);
}

static void beforeVectorTransfer(const WrappedCallTy &Call,
                                 ArgumentsTy Arguments) {
  if (!ActiveChecker->isAnyOutstanding())
    return;
  iovec Part;
  for (int I = 0;
       I < std::min(static_cast<int>(Arguments[2]), IOV_MAX) &&
       readSafely(RangeTy::of(asPointer<iovec>(Arguments[1]) + I, sizeof(Part)),
                  &Part);
       ++I)
    ActiveChecker->hostCall(Call.Name, RangeTy::of(Part.iov_base, Part.iov_len),
                            ActionTy::HostCall, Call.Buffers[0].IsWritten);
}

static bool HasMallocSize;

static void beforeFree(const WrappedCallTy &Call, ArgumentsTy Arguments) {
  void *Block = asPointer<void>(Arguments[0]);
  if (!Block)
    return;
  // Only malloc's blocks can be asked for their size. The usual delete calls
  // free.
  const int8_t Count = Call.Buffers[0].Count;
  const bool IsOfMalloc = HasMallocSize && Call.Name[0] != '_';
  const size_t Size = Count >= 0   ? Arguments[Count]
                      : IsOfMalloc ? malloc_usable_size(Block)
                                   : 1;
  ActiveChecker->hostCall(Call.Name, RangeTy::of(Block, Size),
                          ActionTy::HostFree, /*IsWrite=*/true);
}

static void beforeSignal(const WrappedCallTy &, ArgumentsTy Arguments) {
  if (is_contained({SIGSEGV, SIGTRAP, SIGURG}, static_cast<int>(Arguments[0])))
    ActiveChecker->standBack();
}

static constexpr WrappedCallTy LibcCalls[] = {
    // clang-format off
    {"read", beforeTransfer, {{1, 2, -1, true}}},
    {"__read_chk", beforeTransfer, {{1, 2, -1, true}}},
    {"pread", beforeTransfer, {{1, 2, -1, true}}},
    {"pread64", beforeTransfer, {{1, 2, -1, true}}},
    {"recv", beforeTransfer, {{1, 2, -1, true}}},
    {"recvfrom", beforeTransfer, {{1, 2, -1, true}}},
    {"fread", beforeTransfer, {{0, 2, 1, true}}},
    {"fread_unlocked", beforeTransfer, {{0, 2, 1, true}}},
    {"__fread_chk", beforeTransfer, {{0, 3, 2, true}}},
    {"write", beforeTransfer, {{1, 2}}},
    {"pwrite", beforeTransfer, {{1, 2}}},
    {"pwrite64", beforeTransfer, {{1, 2}}},
    {"send", beforeTransfer, {{1, 2}}},
    {"sendto", beforeTransfer, {{1, 2}}},
    {"fwrite", beforeTransfer, {{0, 2, 1}}},
    {"fwrite_unlocked", beforeTransfer, {{0, 2, 1}}},
    {"readv", beforeVectorTransfer, {{1, 2, -1, true}}},
    {"preadv", beforeVectorTransfer, {{1, 2, -1, true}}},
    {"writev", beforeVectorTransfer},
    {"pwritev", beforeVectorTransfer},
    {"free", beforeFree},
    {"realloc", beforeFree},
    {"munmap", beforeFree, {{0, 1}}},
    {"mremap", beforeFree, {{0, 1}}},
    {"_ZdlPv", beforeFree},
    {"_ZdaPv", beforeFree},
    {"_ZdlPvm", beforeFree, {{0, 1}}},
    {"_ZdaPvm", beforeFree, {{0, 1}}},
    {"sigaction", beforeSignal},
    {"signal", beforeSignal},
    // clang-format on
};

namespace {
struct WrapperTy {
  std::string Name;
  void *Function, **Original;
};

template <size_t> using WordTy = uintptr_t;
} // namespace

/// Each of MPI's functions has two names, and its Fortran side calls the
/// second.
static constexpr size_t NumCalls = std::size(LibcCalls) + 2 * NumMPICalls;
static void *Originals[NumCalls];

static const WrappedCallTy &getCall(size_t Index) {
  return Index < std::size(LibcCalls)
             ? LibcCalls[Index]
             : getMPICalls()[(Index - std::size(LibcCalls)) / 2];
}

LLVM_ATTRIBUTE_NOINLINE static void hear(size_t Index, ArgumentsTy Arguments) {
  if (TableMutexTy::isAnyHeldByThisThread())
    return;
  const CheckerTy::EntryTy Entry(*ActiveChecker);
  getCall(Index).Before(getCall(Index), Arguments);
}

template <size_t Index, typename... WordsTy>
static uintptr_t wrapCall(WordsTy... Words) {
  if (isHeard())
    hear(Index, {Words...});
  return reinterpret_cast<uintptr_t (*)(WordsTy...)>(Originals[Index])(
      Words...);
}

template <size_t Index, size_t... Places>
static void *getWrapper(std::index_sequence<Places...>) {
  return reinterpret_cast<void *>(wrapCall<Index, WordTy<Places>...>);
}

/// The runtime's every free passes through one, so those of libc copy no
/// argument from the stack.
template <size_t Index> static void *getWrapper() {
  constexpr size_t NumWords =
      Index < std::size(LibcCalls)
          ? 6
          : std::extent_v<std::remove_reference_t<ArgumentsTy>>;
  return getWrapper<Index>(std::make_index_sequence<NumWords>());
}

static void *OriginalCreateThread;

/// A thread that never meets OpenMP gets watchpoints too.
static void adoptThread() {
  if (ActiveChecker)
    const CheckerTy::EntryTy Entry(*ActiveChecker);
}

static int createWatchedThread(pthread_t *Thread,
                               const pthread_attr_t *Attributes,
                               void *(*Routine)(void *), void *Argument) {
  return createThreadWith<adoptThread>(
      reinterpret_cast<decltype(pthread_create) *>(OriginalCreateThread),
      Thread, Attributes, Routine, Argument);
}

template <size_t... Indices>
static StringMap<WrapperTy> makeWrappers(std::index_sequence<Indices...>) {
  StringMap<WrapperTy> Wrappers;
  auto Add = [&](const std::string &Name, auto *Function, void *&Original) {
    Wrappers[Name] = {Name, reinterpret_cast<void *>(Function), &Original};
  };
  void *const Functions[] = {getWrapper<Indices>()...};
  for (size_t I = 0; I < NumCalls; ++I)
    Add((I >= std::size(LibcCalls) && (I - std::size(LibcCalls)) % 2 ? "P"
                                                                     : "") +
            std::string(getCall(I).Name),
        Functions[I], Originals[I]);
  Add("pthread_create", createWatchedThread, OriginalCreateThread);
  return Wrappers;
}

static void wrapCallsOf(const dl_phdr_info &Info, void *Handle) {
  static const auto &Wrappers = *new StringMap<WrapperTy>(
      makeWrappers(std::make_index_sequence<NumCalls>()));
  auto Find = [&](const char *Name) {
    void *Global = dlsym(RTLD_DEFAULT, Name);
    return Global ? Global : dlsym(Handle, Name);
  };
  const LoadedObjectTy Object(Info);
  Object.forEachImport([&](const char *Name, uintptr_t &Slot) {
    const auto Found = Wrappers.find(Name);
    void *Original = Found == Wrappers.end() ? nullptr : Find(Name);
    // A program that takes a function's address has it stand for that slot.
    if (!Original || Object.contains(Original) ||
        (*Found->second.Original && *Found->second.Original != Original))
      return;
    if (StringRef(Name).contains("MPI_"))
      bindMPI(Find);
    *Found->second.Original = Original;
    Object.write(Slot, reinterpret_cast<uintptr_t>(Found->second.Function));
  });
}

void wrapCalls() {
  static std::atomic<uint64_t> Wrapped{0};
  uint64_t NumLoaded = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Data) {
        return *static_cast<uint64_t *>(Data) = Info->dlpi_adds, 1;
      },
      &NumLoaded);
  if (Wrapped == NumLoaded || Wrapped.exchange(NumLoaded) == NumLoaded)
    return;
  auto GetModule = [](const char *Name) {
    return findModule(dlsym(RTLD_DEFAULT, Name), "program").Module;
  };
  HasMallocSize = GetModule("malloc") == GetModule("malloc_usable_size");

  std::vector<std::pair<std::string, dl_phdr_info>> Objects;
  forEachLoadedObject([&](const dl_phdr_info &Info) {
    const StringRef Path = Info.dlpi_name;
    // The runtimes and the drivers below them, and the host device's images.
    const bool IsBelow =
        isRuntimeModule(Path) ||
        any_of(ArrayRef<StringRef>{"/libLLVM", "/libcuda.", "/libhsa",
                                   "/ld-linux", "/libc.so", "/proc/",
                                   "/tmpfile_", "vdso"},
               [&](StringRef Part) { return Path.contains(Part); });
    if (!IsBelow &&
        !LoadedObjectTy(Info).contains(reinterpret_cast<void *>(wrapCalls)))
      Objects.emplace_back(Path, Info);
  });
  // Opening one waits until it is relocated, and keeps it from going meanwhile.
  for (const auto &[Path, Info] : Objects)
    if (void *Handle = dlopen(Path.empty() ? nullptr : Path.c_str(),
                              RTLD_LAZY | RTLD_NOLOAD)) {
      if (link_map * Map;
          !dlinfo(Handle, RTLD_DI_LINKMAP, static_cast<void *>(&Map)) &&
          Map->l_addr == Info.dlpi_addr)
        wrapCallsOf(Info, Handle);
      dlclose(Handle);
    }
}

} // namespace llvm::omp::target::force_sync
