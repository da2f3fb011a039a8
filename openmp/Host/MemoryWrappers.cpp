//===- MemoryWrappers.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The wrappers of the functions that free, map or protect memory.
//
//===----------------------------------------------------------------------===//

#include "Host/HitQueue.h"
#include "Host/MemoryMap.h"
#include "Host/Pages.h"
#include "Host/Stepper.h"
#include "Host/WatchTable.h"
#include "Host/Wrappers.h"
#include "Support/Symbolizer.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

namespace llvm::omp::target::force_sync {

static std::atomic<bool> HasQueuedFree{false};

static void queueFree(const char *Callee, RangeTy Range) {
  const bool IsWatched = Watches.overlaps(Range);
  if (!IsWatched && !HostStarts.mayHoldAnyOf(Range))
    return;
  const bool IsInProgram = HostThreadTy::get().isInProgram();
  const OwnCallTy Own;
  HasQueuedFree = true;
  // A block that is moved keeps its bytes.
  passGates(Range);
  if (IsInProgram && IsWatched)
    hits::submit({HitTy::Free, Range, /*IsWrite=*/true, true, 0, 0, Callee});
  else if (IsInProgram)
    hits::submit({Range, BlockChangeTy::Freed});
  // The server has ended these watches by now, unless it is held up.
  Watches.forEachOverlap(Range, [](WatchTy &Watch) {
    if (!Watch.IsGone.exchange(true))
      Watch.lose(GapTy::OpenForACall);
    pages::giveBack(Watch);
  });
}

namespace {
enum class AllocatorTy : uint8_t { Glibc, WithSizes, Unknown };
} // namespace
static AllocatorTy Allocator;

/// glibc keeps the size in the word before a block, and reading it there takes
/// a third of the time that asking does.
[[clang::no_sanitize("address")]] static size_t
getSizeFromGlibc(const void *Block) {
  constexpr size_t Flags = 7, IsMapped = 2;
  const size_t Word = static_cast<const size_t *>(Block)[-1];
  return (Word & ~Flags) - sizeof(size_t) * (Word & IsMapped ? 2 : 1);
}

static RangeTy getBlock(void *Block) {
  if (!Block || Allocator == AllocatorTy::Unknown)
    return RangeTy::of(Block, Block != nullptr);
  return RangeTy::of(Block, Allocator == AllocatorTy::Glibc
                                ? getSizeFromGlibc(Block)
                                : malloc_usable_size(Block));
}

static void *noteBlock(void *Block, size_t Size) {
  if (auto *const Tell = OnBlockChange.load())
    Tell(Block, Size);
  if (const RangeTy Range = RangeTy::of(Block, Size);
      Block && HasQueuedFree && AreReusedBlocksWanted &&
      HostStarts.mayHoldAnyOf(Range))
    if (HostThreadTy::get().isInProgram())
      hits::submit({Range, BlockChangeTy::Allocated});
  return Block;
}

static void *wrapMalloc(size_t Size) {
  return noteBlock(OriginalOf<wrapMalloc>(Size), Size);
}

static void *wrapCalloc(size_t Count, size_t Size) {
  return noteBlock(OriginalOf<wrapCalloc>(Count, Size), Count * Size);
}

template <int Spelling>
static void *wrapAligned(size_t Alignment, size_t Size) {
  return noteBlock(OriginalOf<wrapAligned<Spelling>>(Alignment, Size), Size);
}

static int wrapPosixAligned(void **Block, size_t Alignment, size_t Size) {
  const int Result = OriginalOf<wrapPosixAligned>(Block, Alignment, Size);
  if (!Result)
    noteBlock(*Block, Size);
  return Result;
}

static void wrapFree(void *Block);

LLVM_ATTRIBUTE_NOINLINE static void queueAndFree(void *Block) {
  queueFree("free", getBlock(Block));
  OriginalOf<wrapFree>(noteBlock(Block, 0));
}

static void wrapFree(void *Block) {
  if (LLVM_LIKELY(Block && Allocator == AllocatorTy::Glibc &&
                  !OnBlockChange.load(std::memory_order_relaxed) &&
                  HostStarts.isSurelyClear(reinterpret_cast<uintptr_t>(Block),
                                           getSizeFromGlibc(Block))))
    return OriginalOf<wrapFree>(Block);
  queueAndFree(Block);
}

static void *wrapRealloc(void *Block, size_t Size) {
  queueFree("realloc", getBlock(Block));
  return noteBlock(OriginalOf<wrapRealloc>(noteBlock(Block, 0), Size), Size);
}

static void *wrapReallocArray(void *Block, size_t Count, size_t Size) {
  queueFree("reallocarray", getBlock(Block));
  return noteBlock(
      OriginalOf<wrapReallocArray>(noteBlock(Block, 0), Count, Size),
      Count * Size);
}

/// The usual delete goes on to call free, but another library's may not. Its
/// blocks cannot be asked for their size.
template <bool IsOfArray, typename... SizeTy>
static void wrapDelete(void *Block, SizeTy... Size) {
  const size_t Known = (Size + ... + (sizeof...(Size) ? 0 : 1));
  if (!HostStarts.isSurelyClear(reinterpret_cast<uintptr_t>(Block), Known))
    queueFree("delete", RangeTy::of(Block, Known));
  OriginalOf<wrapDelete<IsOfArray, SizeTy...>>(Block, Size...);
}

static int wrapUnmap(void *Start, size_t Size) {
  queueFree("munmap", RangeTy::of(Start, Size));
  return OriginalOf<wrapUnmap>(Start, Size);
}

static void *wrapRemap(void *Start, size_t Size, size_t NewSize, int Flags,
                       void *NewStart) {
  queueFree("mremap", RangeTy::of(Start, Size));
  memory_map::noteChange();
  return OriginalOf<wrapRemap>(Start, Size, NewSize, Flags, NewStart);
}

template <int Spelling>
static void *wrapMap(void *Start, size_t Size, int Protection, int Flags,
                     int File, off_t Offset) {
  if (Flags & MAP_FIXED)
    queueFree("mmap", RangeTy::of(Start, Size));
  void *Result = OriginalOf<wrapMap<Spelling>>(Start, Size, Protection, Flags,
                                               File, Offset);
  if (Protection != (PROT_READ | PROT_WRITE) || Flags & MAP_SHARED)
    memory_map::noteChange();
  return Result;
}

static void *wrapAttach(int Segment, const void *Start, int Flags) {
  void *Result = OriginalOf<wrapAttach>(Segment, Start, Flags);
  memory_map::noteChange();
  return Result;
}

/// The pages are the program's to protect, so we let go of them first.
template <typename... KeyTy>
static int wrapProtect(void *Start, size_t Size, int Protection, KeyTy... Key) {
  if (const RangeTy Range = RangeTy::of(Start, Size); Watches.overlaps(Range)) {
    const OwnCallTy Own;
    pages::giveUpAllIn(Range, GapTy::PagesRefused);
  }
  const int Result =
      OriginalOf<wrapProtect<KeyTy...>>(Start, Size, Protection, Key...);
  memory_map::noteChange();
  return Result;
}

/// Each of memset, memcpy and memmove takes the target first and the size last.
template <int Spelling>
static void *wrapFill(void *To, uintptr_t From, size_t Size) {
  OriginalOf<wrapFill<Spelling>>(To, From, Size);
  queueWrite(RangeTy::of(To, Size));
  return To;
}

static AllocatorTy findAllocator() {
  auto GetModule = [](const char *Name) {
    return findModule(dlsym(RTLD_DEFAULT, Name), "program").Module;
  };
  if (GetModule("free").contains("/libc.so"))
    return AllocatorTy::Glibc;
  return GetModule("malloc") == GetModule("malloc_usable_size")
             ? AllocatorTy::WithSizes
             : AllocatorTy::Unknown;
}

void addMemoryWrappers(WrapperTableTy &Table) {
  Allocator = findAllocator();
  Table["malloc"] = makeWrapper<wrapMalloc>();
  Table["calloc"] = makeWrapper<wrapCalloc>();
  Table["aligned_alloc"] = makeWrapper<wrapAligned<0>>();
  Table["memalign"] = makeWrapper<wrapAligned<1>>();
  Table["posix_memalign"] = makeWrapper<wrapPosixAligned>();
  Table["free"] = makeWrapper<wrapFree>();
  Table["realloc"] = makeWrapper<wrapRealloc>();
  Table["reallocarray"] = makeWrapper<wrapReallocArray>();
  Table["_ZdlPv"] = makeWrapper<wrapDelete<false>>();
  Table["_ZdaPv"] = makeWrapper<wrapDelete<true>>();
  Table["_ZdlPvm"] = makeWrapper<wrapDelete<false, size_t>>();
  Table["_ZdaPvm"] = makeWrapper<wrapDelete<true, size_t>>();
  if (AreFillsWanted) {
    Table["memset"] = makeWrapper<wrapFill<0>>();
    Table["memcpy"] = makeWrapper<wrapFill<1>>();
    Table["memmove"] = makeWrapper<wrapFill<2>>();
  }
  Table["munmap"] = makeWrapper<wrapUnmap>();
  Table["mremap"] = makeWrapper<wrapRemap>();
  Table["mmap"] = makeWrapper<wrapMap<0>>();
  Table["mmap64"] = makeWrapper<wrapMap<1>>();
  Table["shmat"] = makeWrapper<wrapAttach>();
  Table["mprotect"] = makeWrapper<wrapProtect<>>();
  Table["pkey_mprotect"] = makeWrapper<wrapProtect<int>>();
}

} // namespace llvm::omp::target::force_sync
