//===- LoadedObject.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A program or library as the dynamic linker has mapped it. This needs neither
// LLVM nor the C++ library, since the audit library uses it too.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_LOADEDOBJECT_H
#define OMPSYNC_SUPPORT_LOADEDOBJECT_H

#include "Arch/Constants.h"

#include <cstdint>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace llvm::omp::target::force_sync {

/// These two read no byte beyond the end of a string. libc's do, and Valgrind
/// does not know the copy of libc that an audit library gets.
inline const char *skipPrefix(const char *Text, const char *Prefix) {
  for (; *Prefix; ++Prefix, ++Text)
    if (*Text != *Prefix)
      return nullptr;
  return Text;
}
inline bool isSameText(const char *A, const char *B) {
  const char *Rest = skipPrefix(A, B);
  return Rest && !*Rest;
}

class LoadedObjectTy {
public:
  explicit LoadedObjectTy(const link_map &Map)
      : Base(Map.l_addr), Dynamic(Map.l_ld) {}

  explicit LoadedObjectTy(const dl_phdr_info &Info)
      : Base(Info.dlpi_addr), Segments(Info.dlpi_phdr),
        NumSegments(Info.dlpi_phnum) {
    for (size_t I = 0; I < NumSegments; ++I)
      if (Segments[I].p_type == PT_DYNAMIC)
        Dynamic = at<ElfW(Dyn)>(Base + Segments[I].p_vaddr);
  }

  /// Calls \p Visit with the name of each library that it was linked against.
  template <typename VisitorTy> void forEachNeeded(VisitorTy Visit) const {
    for (const ElfW(Dyn) *Entry = Dynamic; Entry && Entry->d_tag; ++Entry)
      if (Entry->d_tag == DT_NEEDED)
        Visit(getTable<char>(DT_STRTAB) + Entry->d_un.d_val);
  }

  /// Calls \p Visit with the name and the slot of each symbol that it reaches
  /// through its global offset table.
  template <typename VisitorTy> void forEachImport(VisitorTy Visit) const {
    const auto *Symbols = getTable<ElfW(Sym)>(DT_SYMTAB);
    const char *Names = getTable<char>(DT_STRTAB);
    forEachRelocation([&](uint32_t Type, const ElfW(Rela) & Entry) {
      if (Type == arch::CallSlot || Type == arch::AddressSlot)
        Visit(Names + Symbols[ELF64_R_SYM(Entry.r_info)].st_name,
              *at<uintptr_t>(Base + Entry.r_offset));
    });
  }

  /// Calls \p Visit with the name, the version or null, and the slot of each
  /// function that the dynamic linker is yet to look up for it.
  template <typename VisitorTy> void forEachUnbound(VisitorTy Visit) const {
    const auto *Symbols = getTable<ElfW(Sym)>(DT_SYMTAB);
    const char *Names = getTable<char>(DT_STRTAB);
    forEachRelocation([&](uint32_t Type, const ElfW(Rela) & Entry) {
      const size_t Index = ELF64_R_SYM(Entry.r_info);
      if (uintptr_t *Slot = at<uintptr_t>(Base + Entry.r_offset);
          Type == arch::CallSlot && Symbols[Index].st_shndx == SHN_UNDEF &&
          contains(at<void>(*Slot)))
        Visit(Names + Symbols[Index].st_name, findVersion(Index), *Slot);
    });
  }

  /// Whether it reaches thread-local storage at fixed offsets.
  bool usesStaticTLS() const { return hasRelocation(arch::ThreadOffsetSlot); }

  /// Whether it reaches that through descriptors, as is the default on AArch64.
  bool usesTLSDescriptors() const {
    return hasRelocation(arch::ThreadDescriptorSlot);
  }

  size_t getTLSSize() const {
    size_t Size = 0;
    forEachSegment([&](const ElfW(Phdr) & Segment) {
      Size += Segment.p_type == PT_TLS ? Segment.p_memsz + Segment.p_align : 0;
    });
    return Size;
  }

  bool contains(const void *Address) const {
    bool Contains = false;
    forEachSegment([&](const ElfW(Phdr) & Segment) {
      Contains |=
          Segment.p_type == PT_LOAD &&
          reinterpret_cast<uintptr_t>(Address) - Base - Segment.p_vaddr <
              Segment.p_memsz;
    });
    return Contains;
  }

  /// Its definition of \p Name, or null.
  ElfW(Sym) * findExport(const char *Name) const {
    auto *Symbols = getTable<ElfW(Sym)>(DT_SYMTAB);
    const char *Names = getTable<char>(DT_STRTAB);
    for (size_t I = 0, Count = countSymbols(); I < Count; ++I)
      if (Symbols[I].st_shndx != SHN_UNDEF &&
          isSameText(Names + Symbols[I].st_name, Name))
        return &Symbols[I];
    return nullptr;
  }

  /// Makes each later lookup of this library's \p Name give \p Replacement.
  /// Returns what it gave before, or null if nothing was changed.
  void *redirectExport(const char *Name, void *Replacement) const {
    ElfW(Sym) *Symbol = findExport(Name);
    if (!Symbol)
      return nullptr;
    void *Original = at<void>(Base + Symbol->st_value);
    return write(Symbol->st_value,
                 reinterpret_cast<uintptr_t>(Replacement) - Base)
               ? Original
               : nullptr;
  }

  /// Sets one of its words, even if that is read-only, while its code may run.
  bool write(uintptr_t &Word, uintptr_t Value) const {
    const uintptr_t PageSize = getauxval(AT_PAGESZ);
    const uintptr_t Page = reinterpret_cast<uintptr_t>(&Word) & -PageSize;
    const int Protection =
        getProtection(reinterpret_cast<uintptr_t>(&Word), PageSize);
    const bool IsReadOnly = !(Protection & PROT_WRITE);
    if (IsReadOnly &&
        mprotect(at<void>(Page), PageSize, Protection | PROT_WRITE))
      return false;
    __atomic_store_n(&Word, Value, __ATOMIC_RELEASE);
    if (IsReadOnly)
      mprotect(at<void>(Page), PageSize, Protection);
    return true;
  }

private:
  template <typename Ty> static Ty *at(uintptr_t Address) {
    return reinterpret_cast<Ty *>(Address); // NOLINT(performance-no-int-to-ptr)
  }

  template <typename VisitorTy> void forEachRelocation(VisitorTy Visit) const {
    auto VisitTable = [&](int Tag, int SizeTag, size_t First) {
      const auto *Table = getTable<ElfW(Rela)>(Tag);
      for (size_t I = First, Count = getValue(SizeTag) / sizeof(*Table);
           Table && I < Count; ++I)
        Visit(ELF64_R_TYPE(Table[I].r_info), Table[I]);
    };
    VisitTable(DT_JMPREL, DT_PLTRELSZ, 0);
    // The many that need no symbol come first.
    VisitTable(DT_RELA, DT_RELASZ, getValue(DT_RELACOUNT));
  }

  const char *findVersion(size_t Symbol) const {
    const auto *Numbers = getTable<ElfW(Half)>(DT_VERSYM);
    auto GetNext = [](const auto *Entry, size_t Distance) {
      return Distance ? reinterpret_cast<uintptr_t>(Entry) + Distance : 0;
    };
    for (const auto *File = getTable<ElfW(Verneed)>(DT_VERNEED);
         Numbers && File;
         File = at<ElfW(Verneed)>(GetNext(File, File->vn_next)))
      for (const auto *Version = at<ElfW(Vernaux)>(GetNext(File, File->vn_aux));
           Version;
           Version = at<ElfW(Vernaux)>(GetNext(Version, Version->vna_next)))
        if (Version->vna_other == Numbers[Symbol])
          return getTable<char>(DT_STRTAB) + Version->vna_name;
    return nullptr;
  }

  bool hasRelocation(uint32_t Wanted) const {
    bool Has = false;
    forEachRelocation(
        [&](uint32_t Type, const ElfW(Rela) &) { Has |= Type == Wanted; });
    return Has;
  }

  template <typename VisitorTy> void forEachSegment(VisitorTy Visit) const {
    // A library starts with its ELF header.
    const auto *Header = at<ElfW(Ehdr)>(Base);
    const ElfW(Phdr) *Table =
        Segments ? Segments : at<ElfW(Phdr)>(Base + Header->e_phoff);
    for (size_t I = 0, Count = Segments ? NumSegments : Header->e_phnum;
         I < Count; ++I)
      Visit(Table[I]);
  }

  uintptr_t getValue(int Tag) const {
    for (const ElfW(Dyn) *Entry = Dynamic; Entry && Entry->d_tag; ++Entry)
      if (Entry->d_tag == Tag)
        return Entry->d_un.d_val;
    return 0;
  }

  /// The linker adds the base to these entries only where it can write them.
  template <typename Ty> Ty *getTable(int Tag) const {
    const uintptr_t Value = getValue(Tag);
    return Value ? at<Ty>(Value < Base ? Base + Value : Value) : nullptr;
  }

  /// ELF gives the number only by way of a hash table.
  size_t countSymbols() const {
    if (const auto *Plain = getTable<uint32_t>(DT_HASH))
      return Plain[1];
    const auto *Header = getTable<uint32_t>(DT_GNU_HASH);
    if (!Header)
      return 0;
    const uint32_t NumBuckets = Header[0], FirstHashed = Header[1];
    const uint32_t *Buckets = Header + 4 + Header[2] * sizeof(uintptr_t) / 4;
    uint32_t Last = 0;
    for (uint32_t I = 0; I < NumBuckets; ++I)
      Last = Buckets[I] > Last ? Buckets[I] : Last;
    if (Last < FirstHashed)
      return FirstHashed;
    while (!(Buckets[NumBuckets + Last - FirstHashed] & 1))
      ++Last;
    return Last + 1;
  }

  int getProtection(uintptr_t Address, uintptr_t PageSize) const {
    int Protection = PROT_READ;
    bool IsSealed = false;
    forEachSegment([&](const ElfW(Phdr) & Segment) {
      const uintptr_t Begin = Base + Segment.p_vaddr,
                      End = Begin + Segment.p_memsz;
      IsSealed |= Segment.p_type == PT_GNU_RELRO &&
                  Address >= (Begin & -PageSize) && Address < (End & -PageSize);
      if (Segment.p_type == PT_LOAD && Address >= Begin && Address < End)
        Protection |= (Segment.p_flags & PF_W ? PROT_WRITE : 0) |
                      (Segment.p_flags & PF_X ? PROT_EXEC : 0);
    });
    return IsSealed ? PROT_READ : Protection;
  }

  uintptr_t Base;
  const ElfW(Dyn) *Dynamic = nullptr;
  const ElfW(Phdr) *Segments = nullptr;
  size_t NumSegments = 0;
};

/// Calls \p Visit with the description of each object that is loaded.
template <typename VisitorTy> void forEachLoadedObject(VisitorTy Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Data) {
        (*static_cast<VisitorTy *>(Data))(*Info);
        return 0;
      },
      &Visit);
}

/// Sends the calls of \p Name that the object holding \p Address makes to \p
/// Replacement.
inline void redirectImport(const void *Address, const char *Name,
                           void *Replacement) {
  forEachLoadedObject([&](const dl_phdr_info &Info) {
    if (const LoadedObjectTy Object(Info); Object.contains(Address))
      Object.forEachImport([&](const char *Import, uintptr_t &Slot) {
        if (isSameText(Import, Name))
          Object.write(Slot, reinterpret_cast<uintptr_t>(Replacement));
      });
  });
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_LOADEDOBJECT_H
