//===- Constructs.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns a program's calls of its own libomptarget into events.
//
//===----------------------------------------------------------------------===//

#include "Interposer/Constructs.h"
#include "Core/OffloadEntries.h"
#include "Interposer/MappedPadding.h"

namespace llvm::omp::target::force_sync {

static thread_local InterposedConstructTy *CurrentConstruct = nullptr;
static int (*GetDefaultDevice)();
static int (*GetHostNumber)();

static std::mutex KernelsMutex;
static auto &KernelNames = *new DenseMap<const void *, const char *>;

void addKernelNames(const void *Description) {
  std::lock_guard Lock(KernelsMutex);
  forEachOffloadEntry(Description, [](const OffloadEntryTy &Entry) {
    KernelNames[Entry.Address] = Entry.Name;
  });
}

static const NameTy *findKernel(ThreadTy &Thread, const void *Key) {
  return ActiveEngine->getKernel(Thread, Key, [&] {
    std::lock_guard Lock(KernelsMutex);
    return KernelNames.lookup(Key);
  });
}

/// flang tells a kernel's line only in its name. The code of its launch may
/// have that of the statement before.
static void takeLineFromName(const void *Ident, const void *ReturnAddress,
                             const void *Key) {
  ThreadTy &Thread = ActiveEngine->getThread();
  SiteTy &Site = ActiveEngine->getSite(Thread, Ident, ReturnAddress);
  if (const NameTy *Kernel =
          Site.IsLocated || Site.OwnLine ? nullptr : findKernel(Thread, Key))
    Site.OwnLine = Kernel->Line;
}

InterposedConstructTy::InterposedConstructTy(
    ConstructKindTy Kind, const void *Ident, const void *ReturnAddress,
    int64_t Device, const MapListTy &Maps, const void *KernelKey)
    : ReturnAddress(ReturnAddress) {
  EngineTy *Engine = ActiveEngine;
  if (!Engine || Engine->getThread().IsInspecting)
    return;
  Thread = &Engine->getThread();
  this->Kind = Kind;
  this->Maps = Maps;
  const bool IsCall = Kind == ConstructKindTy::Call;
  Operation.Site = IsCall ? &Engine->getCallSite(*Thread, ReturnAddress)
                          : &Engine->getSite(*Thread, Ident, ReturnAddress);
  Operation.Device = static_cast<int16_t>(
      Device == -1 && !IsCall ? GetDefaultDevice() : Device);
  if (KernelKey)
    Operation.Kernel = findKernel(*Thread, KernelKey);
  Enclosing = std::exchange(CurrentConstruct, this);
  Engine->begin(*Thread, *this);
}

InterposedConstructTy::~InterposedConstructTy() {
  if (!Thread)
    return;
  CurrentConstruct = Enclosing;
  if (ActiveEngine)
    ActiveEngine->end(*Thread, *this);
}

InterposedConstructTy *InterposedConstructTy::getCurrent() {
  return ActiveEngine && CurrentConstruct &&
                 !CurrentConstruct->Thread->IsInspecting
             ? CurrentConstruct
             : nullptr;
}

void InterposedConstructTy::beginStep(OperationKindTy Kind, int Device,
                                      int Peer, int64_t Size, const void *From,
                                      const void *To) {
  Step = {};
  Step.From = From;
  Step.To = Kind == OperationKindTy::Deallocation
                ? static_cast<const char *>(To) + Padding.Front
                : To;
  Step.Padding = Padding;
  if (Kind == OperationKindTy::Allocation)
    Size -= static_cast<int64_t>(Padding.size());
  Step.Operation.Kind = Kind;
  Step.Operation.Device = static_cast<int16_t>(Device);
  Step.Operation.Peer = static_cast<int16_t>(Peer);
  Step.Operation.Size = Size;
  if (const int Item =
          Size && Maps.Names
              ? Maps.findItem(
                    Kind == OperationKindTy::CopyFromDevice ? To : From, Size)
              : -1;
      Item >= 0)
    Step.Operation.Variable = ActiveEngine->getItem(*Thread, Maps, Item);
  ActiveEngine->begin(*Thread, Step);
  if (Kind == OperationKindTy::Allocation && From)
    mapped_padding::beginAllocation(Size);
}

void InterposedConstructTy::endStep(bool MayBeQueued, const void *Allocation) {
  if (Allocation)
    Step.To = static_cast<const char *>(Allocation) + Padding.Front;
  if (Step.Operation.Kind == OperationKindTy::Allocation && Step.From)
    Step.Padding = mapped_padding::endAllocation(Allocation);
  // The runtime waits at the end of the construct, and does not tell of it.
  const bool IsQueued = MayBeQueued && Step.Operation.isWork();
  if (IsQueued)
    Step.Queue = Queue = this;
  ActiveEngine->end(*Thread, Step, IsQueued);
}

static uint64_t readPoolLimit() {
  uint64_t Limit;
  return StringRef(getenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD"))
                 .getAsInteger(10, Limit)
             ? DefaultPoolLimit
             : Limit;
}

size_t InterposedConstructTy::pad(size_t Size) {
  static const uint64_t PoolLimit = readPoolLimit();
  Padding =
      Thread && ActiveEngine
          ? ActiveEngine->choosePadding(*Thread, {Size, Padding, PoolLimit})
          : PaddingTy();
  return Size + Padding.size();
}

const void *InterposedConstructTy::makeFill(size_t Size) {
  Fill.reset(new char[Size]);
  return std::memset(Fill.get(), *FillByte, Size);
}

void InterposedConstructTy::fail() {
  if (Thread && ActiveEngine && !HasFailed)
    ActiveEngine->fail(*Thread, "the call returned an error; any reason that "
                                "the runtime gave is above");
}

namespace {
/// A construct that only moves data. With nowait it has a task of its own, in
/// which it may as well block: then its end is the end of its work.
template <ConstructKindTy Kind> struct DataConstructTy {
  static void run(const void *Ident, int64_t Device, int32_t Count,
                  void **Bases, void **Pointers, int64_t *Sizes, int64_t *Types,
                  void **Names, void **Mappers) {
    const InterposedConstructTy Construct(
        Kind, Ident, __builtin_return_address(0), Device,
        {static_cast<uint32_t>(Count), Pointers, Sizes, Types, Names});
    Original(Ident, Device, Count, Bases, Pointers, Sizes, Types, Names,
             Mappers);
  }

  static void wrap(RuntimeLibraryTy &Library, const std::string &Name) {
    Library.wrap(("__tgt_target_data_" + Name + "_mapper").c_str(), run,
                 Original);
    // Its four further arguments are dependences, which nothing reads.
    decltype(Original) Unused;
    Library.wrap(("__tgt_target_data_" + Name + "_nowait_mapper").c_str(), run,
                 Unused);
  }

  static inline decltype(run) *Original;
};

/// A function of the API. \p Id tells apart those of one signature.
template <int Id, typename ResultTy, typename... ParametersTy> struct CallTy {
  static ResultTy run(ParametersTy... Arguments) {
    InterposedConstructTy Call(ConstructKindTy::Call, nullptr,
                               __builtin_return_address(0), -1);
    if constexpr (std::is_same_v<ResultTy, int>) {
      const int Result = Original(Arguments...);
      // Given no buffers, a rectangular copy tells how many dimensions it
      // takes.
      if (Result < 0)
        Call.fail();
      return Result;
    } else {
      // Only a memset returns a pointer.
      Call.FillByte = static_cast<char>(std::get<1>(std::tie(Arguments...)));
      if (Call.Operation.Site)
        Call.Operation.Site->HasOwnHostBuffer = true;
      return Original(Arguments...);
    }
  }

  static void wrap(RuntimeLibraryTy &Library, const char *Name) {
    Library.wrap(Name, run, Original);
  }

  static inline decltype(run) *Original;
};

enum class MemoryKindTy : uint8_t { Default, Device, Pinned, Managed };

/// The two functions for one kind of memory. omp_alloc calls these too.
template <MemoryKindTy Kind> struct AllocatorTy {
  static void *allocate(size_t Size, int Device) {
    InterposedConstructTy Call(ConstructKindTy::Call, nullptr,
                               __builtin_return_address(0), -1);
    if (Device < 0 || Device == GetHostNumber())
      return OriginalAllocate(Size, Device);
    char *Allocation;
    do {
      const size_t Padded = Call.pad(Size);
      Call.Padding.IsOpenToHost = Kind >= MemoryKindTy::Pinned;
      Allocation = static_cast<char *>(OriginalAllocate(Padded, Device));
    } while (!Allocation && Call.Padding.size());
    return Allocation ? Allocation + Call.Padding.Front : nullptr;
  }

  static void release(void *Buffer, int Device) {
    InterposedConstructTy Call(ConstructKindTy::Call, nullptr,
                               __builtin_return_address(0), -1);
    if (ActiveEngine)
      Call.Padding.Front = ActiveEngine->getFrontPadding(Buffer);
    OriginalRelease(static_cast<char *>(Buffer) - Call.Padding.Front, Device);
  }

  static void wrap(RuntimeLibraryTy &Library, const char *AllocateName,
                   const char *ReleaseName) {
    Library.wrap(AllocateName, allocate, OriginalAllocate);
    Library.wrap(ReleaseName, release, OriginalRelease);
  }

  static inline decltype(allocate) *OriginalAllocate;
  static inline decltype(release) *OriginalRelease;
};
} // namespace

static int (*OriginalLaunch)(const void *, int64_t, int32_t, int32_t, void *,
                             KernelArgumentsTy *);

static int launchKernel(const void *Ident, int64_t Device, int32_t NumTeams,
                        int32_t NumThreads, void *Key,
                        KernelArgumentsTy *Arguments) {
  if (!ActiveEngine)
    return OriginalLaunch(Ident, Device, NumTeams, NumThreads, Key, Arguments);
  if (!std::strncmp(getSource(Ident), ";unknown;", std::strlen(";unknown;")))
    takeLineFromName(Ident, __builtin_return_address(0), Key);
  if (LaunchRequestTy Request{nullptr, Device, Key, __builtin_return_address(0),
                              NumTeams, NumThreads, *Arguments};
      ActiveEngine->divertsToHost(Request, Ident))
    return -1;
  const MapListTy Maps = Arguments->getMaps();
  if (Arguments->isKnown()) {
    Arguments->Flags &= ~KernelArgumentsTy::NowaitFlag;
  } else {
    static std::atomic<bool> HasSaidSo{false};
    if (!HasSaidSo.exchange(true))
      warn("the program's kernels take their arguments in version " +
           Twine(Arguments->Version) +
           " of a form that this omp-sync knows up to " +
           Twine(KernelArgumentsTy::LastVersion) +
           ", so their map clauses are not read; get a later omp-sync");
  }
  const InterposedConstructTy Construct(ConstructKindTy::Kernel, Ident,
                                        __builtin_return_address(0), Device,
                                        Maps, Key);
  return OriginalLaunch(Ident, Device, NumTeams, NumThreads, Key, Arguments);
}

static bool (*OriginalHasTaskTeam)(int32_t);

/// libomptarget leaves a nowait's work queued only if its task can be run again
/// later. So this makes a kernel block whose flags we cannot read.
static bool hasTaskTeam(int32_t Gtid) {
  const InterposedConstructTy *Construct = InterposedConstructTy::getCurrent();
  return !(Construct && Construct->Maps.IsUnknown) && OriginalHasTaskTeam(Gtid);
}

void wrapTaskTeamQuery(RuntimeLibraryTy &Libomp) {
  Libomp.wrap("__kmpc_omp_has_task_team", hasTaskTeam, OriginalHasTaskTeam);
}

void wrapConstructs(RuntimeLibraryTy &Libomptarget, const LibompTy &Libomp) {
  GetDefaultDevice = Libomp.GetDefaultDevice;
  Libomptarget.wrap("__tgt_target_kernel", launchKernel, OriginalLaunch);
  DataConstructTy<ConstructKindTy::EnterData>::wrap(Libomptarget, "begin");
  DataConstructTy<ConstructKindTy::ExitData>::wrap(Libomptarget, "end");
  DataConstructTy<ConstructKindTy::Update>::wrap(Libomptarget, "update");

  GetHostNumber =
      reinterpret_cast<int (*)()>(Libomptarget.find("omp_get_initial_device"));
  AllocatorTy<MemoryKindTy::Default>::wrap(Libomptarget, "omp_target_alloc",
                                           "omp_target_free");
  AllocatorTy<MemoryKindTy::Device>::wrap(Libomptarget,
                                          "llvm_omp_target_alloc_device",
                                          "llvm_omp_target_free_device");
  AllocatorTy<MemoryKindTy::Pinned>::wrap(
      Libomptarget, "llvm_omp_target_alloc_host", "llvm_omp_target_free_host");
  AllocatorTy<MemoryKindTy::Managed>::wrap(Libomptarget,
                                           "llvm_omp_target_alloc_shared",
                                           "llvm_omp_target_free_shared");
#define WRAP(Name, ...) CallTy<__LINE__, __VA_ARGS__>::wrap(Libomptarget, Name)
#define COPY void *, void *, size_t, size_t, size_t, int, int
#define RECTANGLE                                                              \
  void *, void *, size_t, int, void *, void *, void *, void *, void *, int, int
  WRAP("omp_target_memcpy", int, COPY);
  WRAP("omp_target_memcpy_async", int, COPY, int, void *);
  WRAP("omp_target_memcpy_rect", int, RECTANGLE);
  WRAP("omp_target_memcpy_rect_async", int, RECTANGLE, int, void *);
  WRAP("omp_target_memset", void *, void *, int, size_t, int);
  WRAP("omp_target_memset_async", void *, void *, int, size_t, int, int,
       void *);
#undef RECTANGLE
#undef COPY
#undef WRAP
}

} // namespace llvm::omp::target::force_sync
