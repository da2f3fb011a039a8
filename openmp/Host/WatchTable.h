//===- WatchTable.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The watches and the filters that signal handlers and wrapped calls search. A
// search takes no lock. Only one thread at a time may add or remove a watch.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_WATCHTABLE_H
#define OMPSYNC_HOST_WATCHTABLE_H

#include "Host/Watch.h"
#include "Support/AddressFilters.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

/// This has the first host address of each mapping, outstanding copy and watch.
/// A block that is freed can only concern us if it holds one of them.
inline AddressFilterTy HostStarts;

/// This has what is outstanding on the devices, for GPU-aware MPI.
inline RangeSetTy<limits::Accesses> DeviceRanges;

class WatchTableTy {
public:
  /// A check takes up to half, which leaves room for the others.
  static constexpr size_t Capacity = 2 * limits::Watches;

  void add(WatchTy &Watch) {
    HostStarts.add(Watch.Range.Begin);
    Watch.IndexInTable = Ranges.add(Watch.Range | Watch.Pages);
    Slots[Watch.IndexInTable] = &Watch;
  }

  /// \p Watch must stay alive until isUnsearched has returned true.
  void remove(const WatchTy &Watch) {
    Slots[Watch.IndexInTable] = nullptr;
    Ranges.remove(Watch.IndexInTable);
    HostStarts.remove(Watch.Range.Begin);
  }

  bool isEmpty() const { return Ranges.isEmpty(); }
  bool isUnsearched() const { return NumSearching == 0; }
  bool overlaps(RangeTy Range) const { return Ranges.overlaps(Range); }

  template <typename VisitorTy>
  void forEachOverlap(RangeTy Range, VisitorTy Visit) {
    Ranges.anyOverlap(Range, [&](size_t Index) {
      ++NumSearching;
      if (WatchTy *Watch = Slots[Index];
          Watch && (Watch->Range & Range || Watch->Pages & Range))
        Visit(*Watch);
      --NumSearching;
      return false;
    });
  }

private:
  RangeSetTy<Capacity> Ranges;
  std::atomic<WatchTy *> Slots[Capacity] = {};
  alignas(64) std::atomic<unsigned> NumSearching{0};
};

inline WatchTableTy Watches;

/// Returns whether the host has memory at \p Address, even if we have closed
/// it.
inline bool isOfHost(uintptr_t Address) {
  return Watches.overlaps(RangeTy::at(Address, 1)) || isReadable(Address);
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_WATCHTABLE_H
