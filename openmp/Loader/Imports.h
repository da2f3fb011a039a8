//===- Imports.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Redirecting the calls that a program and its libraries make.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LOADER_IMPORTS_H
#define OMPSYNC_LOADER_IMPORTS_H

#include "Formats/RuntimeChoice.h"
#include "Support/LoadedObject.h"

#include <initializer_list>

namespace llvm::omp::target::force_sync {

struct ReplacementTy {
  template <typename FunctionTy>
  ReplacementTy(const char *Name, FunctionTy *Function)
      : Name(Name), Address(reinterpret_cast<uintptr_t>(Function)) {}
  const char *Name;
  uintptr_t Address;
};

/// These libraries print no results, and read the clocks for their own
/// deadlines.
inline bool isLeftAlone(const char *Name) {
  for (const char *Prefix :
       {"ld-", "libc.", "libc-", "libpthread", "libomp", "libLLVM", "libmpi",
        "libopen-", "libpmi", "libevent", "libuc", "libfabric", "libpsm",
        "libcuda", "libnvidia", "libhsa", "libslurm"})
    if (skipPrefix(Name, Prefix))
      return true;
  return false;
}

/// Redirects the calls of \p Program and of the libraries that it has loaded.
inline void replaceImports(const link_map &Program,
                           std::initializer_list<ReplacementTy> Replacements) {
  auto Replace = [&](const LoadedObjectTy &Object) {
    Object.forEachImport([&](const char *Name, uintptr_t &Slot) {
      for (const ReplacementTy &Replacement : Replacements)
        if (isSameText(Name, Replacement.Name))
          Object.write(Slot, Replacement.Address);
    });
  };
  // Unlike a library, a program need not have its ELF header at its base.
  dl_phdr_info Info = {};
  Info.dlpi_addr = Program.l_addr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Info.dlpi_phdr = reinterpret_cast<const ElfW(Phdr) *>(getauxval(AT_PHDR));
  Info.dlpi_phnum = getauxval(AT_PHNUM);
  Replace(LoadedObjectTy(Info));
  for (const link_map *Map = Program.l_next; Map; Map = Map->l_next)
    if (!isLeftAlone(getFileName(Map->l_name)))
      Replace(LoadedObjectTy(*Map));
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LOADER_IMPORTS_H
