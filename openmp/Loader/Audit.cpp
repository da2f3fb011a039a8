//===- Audit.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The audit library, which omp-sync names in LD_AUDIT. The dynamic linker asks
// it about each library of each process. It gives a program the patched
// runtimes or adds the interposer to its own, and does nothing to any other
// but to save the files that it changes during a search.
//
//===----------------------------------------------------------------------===//

#include "Arch/Constants.h"
#include "Formats/CensusFolder.h"
#include "Formats/RuntimeChoice.h"
#include "Loader/Environment.h"
#include "Loader/FileCalls.h"
#include "Loader/Rounding.h"
#include "Loader/Saving.h"
#include "Loader/SkewedClocks.h"
#include "Loader/StaticTLS.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm::omp::target::force_sync;

static FixedTextTy PatchedLibomptarget, PatchedLibomp, Interposer;
static RuntimeChoiceTy Choice = RuntimeChoiceTy::Auto;
static bool SavesFiles, IsUntouched;

/// The runtimes that are loaded. Only a process's first libomptarget is served.
static const link_map *Libomp, *Libomptarget;
/// Whether the libraries that the program was linked against are all loaded.
static bool HasStarted;
static RegisterLibraryTy *OriginalRegisterLibrary;

static bool isSameFile(const char *A, const char *B) {
  struct stat First, Second;
  return !stat(A, &First) && !stat(B, &Second) &&
         First.st_dev == Second.st_dev && First.st_ino == Second.st_ino;
}

/// Leaves word of a runtime that is not served, for omp-sync to explain.
static void noteForeign(const char *Library) {
  FixedTextTy Path;
  if (!Path.set(getSetting(CensusVariable)).Size)
    return;
  Path.add("/").add(getFileName(Library)).add(CensusForeignSuffix);
  if (const int Marker = open(Path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
      Marker >= 0)
    close(Marker);
}

/// Whether any object that is mapped so far was linked against a \p Kind.
static bool isNeeded(const link_map *Map, LibraryKindTy Kind) {
  while (Map && Map->l_prev)
    Map = Map->l_prev;
  bool IsNeeded = false;
  for (; Map; Map = Map->l_next)
    LoadedObjectTy(*Map).forEachNeeded(
        [&](const char *Name) { IsNeeded |= classifyLibrary(Name) == Kind; });
  return IsNeeded;
}

static bool mayPatch(const link_map *Asker) {
  return Choice != RuntimeChoiceTy::Own && !access(PatchedLibomptarget, R_OK) &&
         !isNeeded(Asker, LibraryKindTy::Later);
}

/// Stands for __tgt_register_lib, so the interposer is loaded when the first
/// offload image is, before libomptarget starts.
static void registerLibrary(void *Description) {
  static InterposerEntryTy *Entry;
  if (void *Library =
          Entry ? nullptr : dlmopen(LM_ID_BASE, Interposer, RTLD_NOW))
    Entry = reinterpret_cast<InterposerEntryTy *>(
        dlsym(Library, InterposerEntryName));
  if (Entry)
    return Entry(OriginalRegisterLibrary, Description);
  dprintf(STDERR_FILENO,
          "==%d== force-sync: warning: nothing is synchronized, for the "
          "interposer cannot be loaded: %s\n",
          getpid(), dlerror());
  OriginalRegisterLibrary(Description);
}

/// Returns whether the library is ours, or will get the interposer.
static bool serve(const link_map &Map) {
  const LoadedObjectTy Object(Map);
  if (Libomptarget ||
      (Choice != RuntimeChoiceTy::Own && Object.findExport(AMDExtensionName)))
    return false;
  Libomptarget = &Map;
  if (isSameFile(Map.l_name, PatchedLibomptarget))
    return true;
  if (Choice == RuntimeChoiceTy::Patched)
    return false;
  OriginalRegisterLibrary =
      reinterpret_cast<RegisterLibraryTy *>(Object.redirectExport(
          "__tgt_register_lib", reinterpret_cast<void *>(registerLibrary)));
  return OriginalRegisterLibrary != nullptr;
}

// The dynamic linker names these functions. A cookie is the object's link_map.
// NOLINTBEGIN(readability-identifier-naming,performance-no-int-to-ptr)
#pragma GCC visibility push(default)

unsigned la_version(unsigned Version) {
  SavesFiles = startSaving();
  IsUntouched = isRequested(CensusUntouchedRequest);
  if (Version < arch::FirstSoundAuditVersion && !*getSetting("LD_BIND_NOW")) {
    dprintf(
        STDERR_FILENO,
        "==%d== force-sync: warning: omp-sync stays out of this process, as "
        "this glibc would damage its calls; set LD_BIND_NOW=1, or use glibc "
        "2.35 or later\n",
        getpid());
    if (SavesFiles) {
      refuseToRun(ENOTSUP);
      _exit(1);
    }
    return 0;
  }
  Dl_info Self;
  if (!dladdr(&Interposer, &Self))
    return 0;
  auto PlaceBesideUs = [&](FixedTextTy &Path, const char *Name) {
    Path.set(Self.dli_fname, getFileName(Self.dli_fname)).add(Name);
  };
  PlaceBesideUs(PatchedLibomptarget, PatchedLibomptargetName);
  PlaceBesideUs(PatchedLibomp, PatchedLibompName);
  PlaceBesideUs(Interposer, InterposerName);
  if (isSameText(getSetting(RuntimeVariable), "patched"))
    Choice = RuntimeChoiceTy::Patched;
  if (isSameText(getSetting(RuntimeVariable), "own"))
    Choice = RuntimeChoiceTy::Own;
  // On AArch64 glibc takes no version but its own, which may be later than that
  // of the headers. Our functions are the same in these two.
  constexpr unsigned LatestKnown = 2;
  return Version < LatestKnown ? Version : LatestKnown;
}

char *la_objsearch(const char *Name, uintptr_t *Cookie, unsigned Flag) {
  const auto *Asker = reinterpret_cast<const link_map *>(*Cookie);
  const LibraryKindTy Kind = classifyLibrary(Name);
  char *Unchanged = const_cast<char *>(Name);
  if (IsUntouched ||
      (Kind != LibraryKindTy::Libomp && Kind != LibraryKindTy::Patchable))
    return Unchanged;

  // The library path may lead to ours, which are not the program's own. A
  // name that is not there lets the search go on, where null would end it.
  if (Flag != LA_SER_ORIG)
    return Choice == RuntimeChoiceTy::Own &&
                   (isSameFile(Name, PatchedLibomptarget) ||
                    isSameFile(Name, PatchedLibomp))
               ? const_cast<char *>("")
               : Unchanged;

  // The patched libomptarget can force no nowait on a libomp that came earlier.
  if (Kind == LibraryKindTy::Patchable)
    return mayPatch(Asker) && (Choice == RuntimeChoiceTy::Patched || !Libomp ||
                               isSameFile(Libomp->l_name, PatchedLibomp))
               ? PatchedLibomptarget.Text
               : Unchanged;

  // libomptarget reaches OMPT by opening "libomp.so", a name that may lead
  // nowhere or to a second copy.
  if (Libomp && Libomptarget && Name == getFileName(Name))
    return Libomp->l_name;
  // A program asks for libomp before it asks for libomptarget.
  const bool IsPatched =
      Libomptarget
          ? isSameFile(Libomptarget->l_name, PatchedLibomptarget)
          : mayPatch(Asker) && isNeeded(Asker, LibraryKindTy::Patchable);
  return IsPatched && !Libomp ? PatchedLibomp.Text : Unchanged;
}

void la_activity(uintptr_t *, unsigned Flag) {
  HasStarted |= Flag == LA_ACT_CONSISTENT;
}

unsigned la_objopen(link_map *Map, Lmid_t Namespace, uintptr_t *) {
  if (!HasStarted)
    reserveStaticTLS(*Map);
  if (SavesFiles && Namespace == LM_ID_BASE)
    takeOverFileCalls(*Map);
  if (IsUntouched)
    return 0;
  LibraryKindTy Kind = classifyLibrary(Map->l_name);
  if (Kind == LibraryKindTy::Foreign && Choice == RuntimeChoiceTy::Own)
    Kind = isForkOfLibomp(Map->l_name)         ? LibraryKindTy::Libomp
           : isForkOfLibomptarget(Map->l_name) ? LibraryKindTy::Later
                                               : Kind;
  if (Kind == LibraryKindTy::Libomp)
    Libomp = Libomp ? Libomp : Map;
  else if (Kind == LibraryKindTy::Foreign ||
           (Kind != LibraryKindTy::Other && !serve(*Map)))
    noteForeign(Map->l_name);
  return 0;
}

void la_preinit(uintptr_t *Cookie) {
  if (!SavesFiles)
    return;
  // A launcher keeps its clocks, but a script takes the time with `date`.
  const auto *Path = reinterpret_cast<const char *>(getauxval(AT_EXECFN));
  if ((Libomptarget || (Path && isSameText(getFileName(Path), "date"))) &&
      isRequested(CensusSkewRequest))
    skewClocks(*reinterpret_cast<const link_map *>(*Cookie));
  if (Libomptarget && isRequested(CensusRoundingRequest))
    changeRounding(*reinterpret_cast<const link_map *>(*Cookie));
}

unsigned la_objclose(uintptr_t *Cookie) {
  const auto *Map = reinterpret_cast<const link_map *>(*Cookie);
  if (Map == Libomp)
    Libomp = nullptr;
  if (Map == Libomptarget)
    Libomptarget = nullptr;
  return 0;
}

#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,performance-no-int-to-ptr)
