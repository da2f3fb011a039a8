//===- LoaderLock.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps signal handlers clear of the dynamic linker's lock.
//
//===----------------------------------------------------------------------===//

#include "Support/LoaderLock.h"
#include "Support/LoadedObject.h"
#include "Support/Memory.h"

#include "llvm/ADT/ArrayRef.h"

#include <atomic>
#include <unwind.h>

namespace llvm::omp::target::force_sync {

/// This is not for one thread, since the first use of a thread's own variable
/// may allocate. The other threads get the same answers either way.
static std::atomic<unsigned> NumWithoutLoaderLock{0};

WithoutLoaderLockTy::WithoutLoaderLockTy() { ++NumWithoutLoaderLock; }
WithoutLoaderLockTy::~WithoutLoaderLockTy() { --NumWithoutLoaderLock; }

/// Copies the segments of \p Map to \p Room. Returns none if they are not
/// where linkers put them, or if another thread has just unloaded the object.
static ArrayRef<ElfW(Phdr)> readSegments(const link_map &Map,
                                         MutableArrayRef<ElfW(Phdr)> Room) {
  uintptr_t Table = getauxval(AT_PHDR);
  size_t Count = getauxval(AT_PHNUM);
  if (Map.l_prev) {
    ElfW(Ehdr) Header = {};
    readSafely(Map.l_addr, Header);
    Table = Map.l_addr + Header.e_phoff;
    Count = Header.e_phnum;
  }
  if (Count > Room.size() ||
      !readSafely(RangeTy::at(Table, Count * sizeof(Room[0])), Room.data()))
    return {};
  for (const ElfW(Phdr) & Segment : Room.take_front(Count))
    if (Segment.p_type == PT_DYNAMIC &&
        Map.l_addr + Segment.p_vaddr == reinterpret_cast<uintptr_t>(Map.l_ld))
      return Room.take_front(Count);
  return {};
}

int listObjects(int (*Visit)(dl_phdr_info *, size_t, void *), void *Data) {
  if (!NumWithoutLoaderLock)
    return dl_iterate_phdr(Visit, Data);
  constexpr size_t MaxSegments = 24;
  ElfW(Phdr) Room[MaxSegments];
  bool HasSeenAll = true;
  link_map Map;
  for (const link_map *Last = nullptr, *Next = _r_debug.r_map; Next;
       Last = Next, Next = Map.l_next) {
    if (!readSafely(reinterpret_cast<uintptr_t>(Next), Map) ||
        Map.l_prev != Last)
      return dl_iterate_phdr(Visit, Data);
    const ArrayRef<ElfW(Phdr)> Segments = readSegments(Map, Room);
    HasSeenAll &= !Segments.empty();
    dl_phdr_info Info = {};
    Info.dlpi_addr = Map.l_addr;
    Info.dlpi_name = Map.l_name;
    Info.dlpi_phdr = Segments.data();
    Info.dlpi_phnum = Segments.size();
    // Without the later fields, an unwinder leaves out its cache, which only
    // the lock guards.
    if (const int Result =
            Visit(&Info, offsetof(dl_phdr_info, dlpi_adds), Data))
      return Result;
  }
  return HasSeenAll ? 0 : dl_iterate_phdr(Visit, Data);
}

void redirectUnwinder() {
  redirectImport(reinterpret_cast<void *>(_Unwind_Backtrace), "dl_iterate_phdr",
                 reinterpret_cast<void *>(listObjects));
}

} // namespace llvm::omp::target::force_sync
