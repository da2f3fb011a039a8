//===- ImportWrappers.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Puts wrappers between the loaded objects and the functions that they import.
//
//===----------------------------------------------------------------------===//

#include "Support/ImportWrappers.h"

#include "Support/LoadedObject.h"

#include <dlfcn.h>
#include <vector>

namespace llvm::omp::target::force_sync {

bool ImportWrapperTy::takeHasNewObjects() {
  uint64_t NumLoaded = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Data) {
        return *static_cast<uint64_t *>(Data) = Info->dlpi_adds, 1;
      },
      &NumLoaded);
  return NumSeen != NumLoaded && NumSeen.exchange(NumLoaded) != NumLoaded;
}

static void
wrapImportsOf(const LoadedObjectTy &Object, void *Handle,
              const WrapperTableTy &Table,
              function_ref<bool(StringRef, SymbolFinderTy)> Approve) {
  auto Find = [&](const char *Name) {
    void *Global = dlsym(RTLD_DEFAULT, Name);
    return Global ? Global : dlsym(Handle, Name);
  };
  Object.forEachImport([&](const char *Name, uintptr_t &Slot) {
    const auto Found = Table.find(Name);
    if (Found == Table.end())
      return;
    const WrapperTy &Wrapper = Found->second;
    const auto Function = reinterpret_cast<uintptr_t>(Wrapper.Function);
    void *Original = Slot == Function ? nullptr : Find(Name);
    // A program that takes a function's address has it stand for that slot.
    if (!Original || Object.contains(Original) ||
        (*Wrapper.Original && *Wrapper.Original != Original) ||
        !Approve(Name, Find))
      return;
    *Wrapper.Original = Original;
    Object.write(Slot, Function);
  });
}

void ImportWrapperTy::wrap(
    const WrapperTableTy &Table, function_ref<bool(StringRef)> IsWanted,
    function_ref<bool(StringRef, StringRef, SymbolFinderTy)> Approve) {
  std::vector<std::pair<std::string, dl_phdr_info>> Objects;
  forEachLoadedObject([&](const dl_phdr_info &Info) {
    if (IsWanted(Info.dlpi_name) &&
        !LoadedObjectTy(Info).contains(reinterpret_cast<void *>(wrapImportsOf)))
      Objects.emplace_back(Info.dlpi_name, Info);
  });
  // Opening one waits until it is relocated, and keeps it from going meanwhile.
  for (const auto &[Path, Info] : Objects)
    if (void *Handle = dlopen(Path.empty() ? nullptr : Path.c_str(),
                              RTLD_LAZY | RTLD_NOLOAD)) {
      if (link_map * Map;
          !dlinfo(Handle, RTLD_DI_LINKMAP, static_cast<void *>(&Map)) &&
          Map->l_addr == Info.dlpi_addr)
        wrapImportsOf(LoadedObjectTy(Info), Handle, Table,
                      [&, &Path = Path](StringRef Name, SymbolFinderTy Find) {
                        return !Approve || Approve(Path, Name, Find);
                      });
      dlclose(Handle);
    }
  // A lookup that failed is no error of the program's.
  dlerror();
}

void bindImportsEarly(function_ref<bool(StringRef Path)> IsWanted) {
  std::vector<dl_phdr_info> Objects;
  forEachLoadedObject([&](const dl_phdr_info &Info) {
    if (IsWanted(Info.dlpi_name))
      Objects.push_back(Info);
  });
  for (const dl_phdr_info &Info : Objects) {
    const LoadedObjectTy Object(Info);
    Object.forEachUnbound(
        [&](const char *Name, const char *Version, uintptr_t &Slot) {
          // Where the two differ, only the linker knows which one it would
          // take.
          void *Found = dlsym(RTLD_DEFAULT, Name);
          if (Found && !Object.contains(Found) &&
              (!Version || Found == dlvsym(RTLD_DEFAULT, Name, Version)))
            Object.write(Slot, reinterpret_cast<uintptr_t>(Found));
        });
  }
  dlerror();
}

} // namespace llvm::omp::target::force_sync
