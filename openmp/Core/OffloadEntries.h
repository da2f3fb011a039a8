//===- OffloadEntries.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The images, kernels and global variables that a module registers.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_OFFLOADENTRIES_H
#define OMPSYNC_CORE_OFFLOADENTRIES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <cstring>
#include <elf.h>

namespace llvm::omp::target::force_sync {

struct OffloadEntryTy {
  /// On the host. For a kernel, what a launch names it by.
  const void *Address;
  const char *Name;
  /// Zero for a kernel.
  uint64_t Size;

  /// It is a pointer to a variable with a link clause.
  bool isLink() const { return StringRef(Name).contains("_decl_tgt_ref_ptr"); }

  /// The others that have a size are pointers of the compiler's own.
  bool isVariable() const {
    return Size && !isLink() &&
           !StringRef(Name).starts_with("__omp_offloading");
  }
};

/// This is a __tgt_bin_desc.
struct ModuleDescriptionTy {
  struct ImageTy {
    const char *Begin, *End;
    const void *EntriesBegin, *EntriesEnd;
  };
  int32_t NumImages;
  const ImageTy *Images;
  const uint64_t *Begin, *End;
};

/// Returns whether each image of a __tgt_bin_desc is for a CPU. It may be wrong
/// only by saying no.
inline bool hasOnlyHostImages(const void *Description) {
  const auto &Table = *static_cast<const ModuleDescriptionTy *>(Description);
  return all_of(ArrayRef(Table.Images, Table.NumImages), [](const auto &Image) {
    Elf64_Ehdr Header = {};
    if (Image.End - Image.Begin >= static_cast<ptrdiff_t>(sizeof(Header)))
      std::memcpy(&Header, Image.Begin, sizeof(Header));
    return !std::memcmp(Header.e_ident, ELFMAG, SELFMAG) &&
           is_contained({EM_X86_64, EM_AARCH64, EM_PPC64}, Header.e_machine);
  });
}

/// Visits OpenMP's rows of a __tgt_bin_desc's table, with their flags and data.
inline void forEachOffloadRow(
    const void *Description,
    function_ref<void(const OffloadEntryTy &, uint32_t, uint32_t)> Visit) {
  const auto &Table = *static_cast<const ModuleDescriptionTy *>(Description);
  // From LLVM 20 on, two words come first, of which the first is zero. The
  // second has a version, a kind and the flags. CUDA and HIP have other kinds.
  constexpr uint16_t KindOfOpenMP = 1;
  const bool HasHeader = Table.Begin != Table.End && Table.Begin[0] == 0 &&
                         static_cast<uint16_t>(Table.Begin[1]) == 1;
  const ptrdiff_t NumWords = HasHeader ? 7 : 4;
  for (const uint64_t *Words = Table.Begin; Table.End - Words >= NumWords;
       Words += NumWords)
    if (!HasHeader)
      Visit(*reinterpret_cast<const OffloadEntryTy *>(Words), Words[3],
            Words[3] >> 32);
    else if (static_cast<uint16_t>(Words[1] >> 16) == KindOfOpenMP)
      Visit(*reinterpret_cast<const OffloadEntryTy *>(Words + 2),
            Words[1] >> 32, Words[5]);
}

/// Visits the kernels and variables of a __tgt_bin_desc.
inline void
forEachOffloadEntry(const void *Description,
                    function_ref<void(const OffloadEntryTy &)> Visit) {
  forEachOffloadRow(Description,
                    [&](const OffloadEntryTy &Entry, uint32_t, uint32_t) {
                      if (Entry.Address && Entry.Name)
                        Visit(Entry);
                    });
}

inline bool requiresUnifiedMemory(const void *Description) {
  constexpr uint32_t IsRequirement = 0x10, UnifiedSharedMemory = 0x8;
  bool Requires = false;
  forEachOffloadRow(Description, [&](const OffloadEntryTy &Entry,
                                     uint32_t Flags, uint32_t Data) {
    Requires |= !Entry.Address && Flags == IsRequirement &&
                (Data & UnifiedSharedMemory);
  });
  return Requires;
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_OFFLOADENTRIES_H
