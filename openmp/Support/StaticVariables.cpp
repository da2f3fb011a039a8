//===- StaticVariables.cpp ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the extent of a static variable. LLVM's reader of object files is no
// part of the runtime.
//
//===----------------------------------------------------------------------===//

#include "Support/StaticVariables.h"
#include "Support/Files.h"

#include <elf.h>

namespace llvm::omp::target::force_sync {

/// Returns nothing if \p File is too short for the table.
template <typename Ty>
static ArrayRef<Ty> getTable(StringRef File, uint64_t Offset, uint64_t Count) {
  if (Offset % alignof(Ty) || Offset > File.size() ||
      Count > (File.size() - Offset) / sizeof(Ty))
    return {};
  return {reinterpret_cast<const Ty *>(File.data() + Offset), Count};
}

RangeTy findVariableAt(CodeAddressTy Address) {
  const std::unique_ptr<MemoryBuffer> Buffer = readFile(Address.Module);
  const StringRef File = Buffer->getBuffer();
  for (const Elf64_Ehdr &Header : getTable<Elf64_Ehdr>(File, 0, 1))
    for (const Elf64_Shdr &Section :
         getTable<Elf64_Shdr>(File, Header.e_shoff, Header.e_shnum))
      for (const Elf64_Sym &Symbol :
           getTable<Elf64_Sym>(File, Section.sh_offset,
                               Section.sh_type == SHT_SYMTAB
                                   ? Section.sh_size / sizeof(Elf64_Sym)
                                   : 0))
        if (const RangeTy Own = RangeTy::at(Symbol.st_value, Symbol.st_size);
            ELF64_ST_TYPE(Symbol.st_info) == STT_OBJECT &&
            Own.contains(Address.Offset))
          return Own;
  return {};
}

} // namespace llvm::omp::target::force_sync
