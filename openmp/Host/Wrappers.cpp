//===- Wrappers.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Puts our wrappers between the program and the functions that it calls.
//
//===----------------------------------------------------------------------===//

#include "Host/Wrappers.h"
#include "Core/CompilerNames.h"
#include "Host/HitQueue.h"
#include "Host/MemoryMap.h"
#include "Host/Stepper.h"
#include "Host/WatchTable.h"
#include "Support/Lock.h"
#include "Support/Symbolizer.h"

namespace llvm::omp::target::force_sync {

void (*OnThreadStart)(bool) = nullptr;
std::atomic<void (*)(void *, size_t)> OnBlockChange{nullptr};

static std::atomic<uintptr_t> FirstWanted{0}, EndOfWanted{0};

void wantWritesTo(RangeTy Range) {
  Range = Range | RangeTy{FirstWanted, EndOfWanted};
  FirstWanted = Range.Begin;
  EndOfWanted = Range.End;
}

void queueWrite(RangeTy Range) {
  if (Range & RangeTy{FirstWanted, EndOfWanted} &&
      HostThreadTy::get().isInProgram())
    hits::submit({Range, BlockChangeTy::Written});
}

void queueCall(const char *Callee, RangeTy Range, bool IsWrite, bool IsExact,
               uint64_t WholeSize) {
  if (IsWrite && IsExact)
    queueWrite(Range);
  bool Matters = DeviceRanges.overlaps(Range);
  Watches.forEachOverlap(Range, [&](WatchTy &Watch) {
    if (!Watch.isHarmedBy(Range, IsWrite))
      return;
    if (const HostThreadTy &Thread = HostThreadTy::get(); Thread.isInProgram())
      Watch.noteUseBy(Thread.Actor);
    Matters |= Watch.isArmed();
  });
  if (!Matters || !HostThreadTy::get().isInProgram())
    return;
  const OwnCallTy Own;
  HitTy Hit{HitTy::Call, Range, IsWrite, IsExact, 0, 0, Callee};
  Hit.WholeSize = WholeSize;
  hits::submit(Hit);
}

static const WrapperTableTy &getWrappers() {
  static const WrapperTableTy &Wrappers = *[] {
    auto *Table = new WrapperTableTy;
    addLibcWrappers(*Table);
    addMemoryWrappers(*Table);
    addThreadWrappers(*Table);
    addMPIWrappers(*Table);
    addMPIRequestWrappers(*Table);
    addPinWrappers(*Table);
    return Table;
  }();
  return Wrappers;
}

static bool approveWrapper(StringRef Path, StringRef Name,
                           SymbolFinderTy Find) {
  if (Name.contains("MPI_"))
    bindMPI(Find);
  // The interposer has its own wrappers of these, which look at their caller.
  if (Name.starts_with("__kmpc_") &&
      findModule(Find(Name.data()), "").Module.contains("/libomp-sync-"))
    return false;
  if (!OnBlockChange && !AreReusedBlocksWanted &&
      is_contained(
          {"malloc", "calloc", "aligned_alloc", "memalign", "posix_memalign"},
          Name))
    return false;
  // libomp frees the program's memory in omp_free. Its other calls are its own.
  return !isRuntimeModule(Path) || Name == "free";
}

/// These are the runtimes, the drivers below them, and the host device's
/// images.
static bool isBelowTheProgram(StringRef Path) {
  constexpr StringLiteral Parts[] = {"/libLLVM",  "/libcuda.", "/libhsa",
                                     "/ld-linux", "/libc.so",  "/proc/",
                                     "/tmpfile_", "vdso"};
  return (isRuntimeModule(Path) && !Path.contains("/libomp.so") &&
          !Path.contains("/libiomp5")) ||
         any_of(Parts, [&](StringRef Part) { return Path.contains(Part); });
}

static ImportWrapperTy HostWrapper;

void rewrapCalls() { HostWrapper.forgetObjects(); }

void wrapCalls() {
  LeafLockTy::assertNotHeld();
  if (!HostWrapper.takeHasNewObjects())
    return;
  memory_map::noteChange();
  ImportWrapperTy::wrap(
      getWrappers(), [](StringRef Path) { return !isBelowTheProgram(Path); },
      approveWrapper);
}

} // namespace llvm::omp::target::force_sync
