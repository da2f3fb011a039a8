//===- Redirect.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Taking the calls that a program makes to a runtime that is already loaded.
//
//===----------------------------------------------------------------------===//

#include "Support/Redirect.h"

#include <dlfcn.h>

namespace llvm::omp::target::force_sync {

RuntimeLibraryTy::RuntimeLibraryTy(const void *Function) {
  Dl_info Info;
  dladdr1(Function, &Info, reinterpret_cast<void **>(&Map), RTLD_DL_LINKMAP);
  // A runtime that was linked statically is part of the program.
  Handle = dlopen(*Map->l_name ? Map->l_name : nullptr,
                  RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void *RuntimeLibraryTy::find(const char *Name) const {
  return dlsym(Handle, Name);
}

void RuntimeLibraryTy::redirect(const char *Name, void *Wrapper) {
  void *Original = LoadedObjectTy(*Map).redirectExport(Name, Wrapper);
  HasFailed |= !Original;
  if (Original)
    Wrappers[reinterpret_cast<uintptr_t>(Original)] =
        reinterpret_cast<uintptr_t>(Wrapper);
}

bool RuntimeLibraryTy::rebindCallers() {
  forEachLoadedObject([&](const dl_phdr_info &Info) {
    const LoadedObjectTy Object(Info);
    Object.forEachImport([&](const char *, uintptr_t &Slot) {
      // The two highest values are the map's own markers.
      if (const uintptr_t Wrapper =
              Slot < UINTPTR_MAX - 1 ? Wrappers.lookup(Slot) : 0)
        HasFailed |= !Object.write(Slot, Wrapper);
    });
  });
  return !HasFailed;
}

} // namespace llvm::omp::target::force_sync
