//===- Rounding.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// printf may go by the mode of rounding too, and would then print 0.1 as 0.2.
//
//===----------------------------------------------------------------------===//

#include "Loader/Rounding.h"
#include "Arch/Freestanding.h"
#include "Loader/Imports.h"

#include <cstdarg>
#include <cstdio>

namespace llvm::omp::target::force_sync {

namespace {
/// This is a form of printf that takes \p ArgumentTys before its format, and
/// passes them on to the function of the program's libc that takes a list.
template <typename... ArgumentTys> struct PrinterTy {
  static inline int (*Original)(ArgumentTys..., const char *, va_list);

  static int printList(ArgumentTys... Arguments, const char *Format,
                       va_list List) {
    arch::roundUpward(false);
    const int Result = Original(Arguments..., Format, List);
    arch::roundUpward(true);
    return Result;
  }
  static int print(ArgumentTys... Arguments, const char *Format, ...) {
    va_list List;
    va_start(List, Format);
    const int Result = printList(Arguments..., Format, List);
    va_end(List);
    return Result;
  }

  static void install(const link_map &Program, const char *Name,
                      const char *ListName) {
    for (const link_map *Map = &Program; Map && !Original; Map = Map->l_next)
      if (const ElfW(Sym) *Symbol = LoadedObjectTy(*Map).findExport(ListName))
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        Original = reinterpret_cast<decltype(Original)>(Map->l_addr +
                                                        Symbol->st_value);
    if (Original)
      replaceImports(Program, {{Name, print}, {ListName, printList}});
  }
};
} // namespace

void changeRounding(const link_map &Program) {
  PrinterTy<>::install(Program, "printf", "vprintf");
  PrinterTy<FILE *>::install(Program, "fprintf", "vfprintf");
  PrinterTy<char *>::install(Program, "sprintf", "vsprintf");
  PrinterTy<char *, size_t>::install(Program, "snprintf", "vsnprintf");
  PrinterTy<int>::install(Program, "__printf_chk", "__vprintf_chk");
  PrinterTy<FILE *, int>::install(Program, "__fprintf_chk", "__vfprintf_chk");
  PrinterTy<char *, int, size_t>::install(Program, "__sprintf_chk",
                                          "__vsprintf_chk");
  PrinterTy<char *, size_t, int, size_t>::install(Program, "__snprintf_chk",
                                                  "__vsnprintf_chk");
  arch::roundUpward(true);
}

} // namespace llvm::omp::target::force_sync
