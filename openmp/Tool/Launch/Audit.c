//===- Audit.c ------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Loaded into each process of a run through LD_AUDIT, to hand it our runtimes.
// The library path loses to an RPATH and to scripts that reset it, and
// LD_PRELOAD would force the runtimes on shells, launchers and programs of
// other compilers.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char Libomptarget[] = "libomptarget.so.19.1";
static char LibomptargetPath[PATH_MAX], LibompPath[PATH_MAX];

static const char *getFileName(const char *Path) {
  const char *Slash = strrchr(Path, '/');
  return Slash ? Slash + 1 : Path;
}

static int startsWith(const char *Text, const char *Prefix) {
  return strncmp(Text, Prefix, strlen(Prefix)) == 0;
}

// The dynamic linker names these functions.
// NOLINTBEGIN(readability-identifier-naming)

unsigned la_version(unsigned Version) {
  Dl_info Self;
  if (!dladdr(LibompPath, &Self))
    return 0;
  int Length = (int)(getFileName(Self.dli_fname) - Self.dli_fname);
  snprintf(LibomptargetPath, PATH_MAX, "%.*s%s", Length, Self.dli_fname,
           Libomptarget);
  snprintf(LibompPath, PATH_MAX, "%.*slibomp.so.5", Length, Self.dli_fname);
  return Version < LAV_CURRENT ? Version : LAV_CURRENT;
}

char *la_objsearch(const char *Name, uintptr_t *Cookie, unsigned Flag) {
  (void)Cookie;
  const char *File = getFileName(Name);
  if (Flag == LA_SER_ORIG && !strcmp(File, Libomptarget))
    return LibomptargetPath;
  if (Flag == LA_SER_ORIG &&
      (!strcmp(File, "libomp.so.5") || !strcmp(File, "libomp.so")))
    return LibompPath;
  return (char *)Name;
}

/// Leaves word of another OpenMP runtime, to explain why ours was not used.
unsigned la_objopen(struct link_map *Map, Lmid_t Namespace, uintptr_t *Cookie) {
  (void)Namespace;
  (void)Cookie;
  const char *File = getFileName(Map->l_name);
  const char *Census = getenv("OMP_SYNC_CENSUS");
  if (Census &&
      (startsWith(File, "libgomp") || (startsWith(File, "libomptarget.so") &&
                                       strcmp(File, Libomptarget) != 0))) {
    char Path[PATH_MAX];
    snprintf(Path, sizeof(Path), "%s/%s.foreign", Census, File);
    int Marker = open(Path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (Marker >= 0)
      close(Marker);
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming)
