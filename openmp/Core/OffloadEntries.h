//===- OffloadEntries.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The table of kernels and global variables that a module registers.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_OFFLOADENTRIES_H
#define OMPSYNC_CORE_OFFLOADENTRIES_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>

namespace llvm::omp::target::force_sync {

struct OffloadEntryTy {
  /// On the host. For a kernel, what a launch names it by.
  const void *Address;
  const char *Name;
  /// Zero for a kernel.
  uint64_t Size;
};

/// Visits the entries of a __tgt_bin_desc.
inline void
forEachOffloadEntry(const void *Description,
                    function_ref<void(const OffloadEntryTy &)> Visit) {
  struct DescriptionTy {
    int32_t NumImages;
    const void *Images;
    const uint64_t *Begin, *End;
  };
  const auto &Table = *static_cast<const DescriptionTy *>(Description);
  // From LLVM 20 on, two words come first, of which the first is zero.
  const bool HasHeader = Table.Begin != Table.End && Table.Begin[0] == 0 &&
                         static_cast<uint16_t>(Table.Begin[1]) == 1;
  const ptrdiff_t NumWords = HasHeader ? 7 : 4;
  for (const uint64_t *Words = Table.Begin; Table.End - Words >= NumWords;
       Words += NumWords)
    if (const auto &Entry = *reinterpret_cast<const OffloadEntryTy *>(
            Words + (HasHeader ? 2 : 0));
        Entry.Address && Entry.Name)
      Visit(Entry);
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_OFFLOADENTRIES_H
