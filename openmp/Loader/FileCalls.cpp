//===- FileCalls.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Taking over the functions by which libc changes the file system.
//
// fopen, mkstemp and their like call those directly, past the dynamic linker,
// so each gets a jump at its start. The call is then made by the copy of libc
// that an audit library has to itself. This needs no privilege and no feature
// of the kernel, and goes wherever a launcher takes the environment.
//
//===----------------------------------------------------------------------===//

#include "Loader/FileCalls.h"
#include "Arch/Freestanding.h"
#include "Formats/RuntimeChoice.h"
#include "Loader/Saving.h"
#include "Support/LoadedObject.h"

#include <cerrno>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace llvm::omp::target::force_sync {

namespace {
enum class ActionTy : uint8_t {
  Open,
  Truncate,
  Create,
  ChangeStatus,
  Make,
  Remove,
  Rename,
  Link,
  /// The first argument is the number of a system call.
  ByNumber
};

struct FileCallTy {
  const char *Name;
  ActionTy Action;
  /// These are the places of the arguments: d for a folder's descriptor, p for
  /// a path and f for flags.
  const char *Form;
  /// This is the system call with the same arguments, if there is one.
  long Number = -1;
};
} // namespace

// Newer processors have only the calls that take a folder.
#ifdef SYS_open
#define OLD_CALL(Name) SYS_##Name
#else
#define OLD_CALL(Name) (-1)
#endif

/// A name that ends in 64 stands for the same code as the one without.
static constexpr FileCallTy FileCalls[] = {
    {"open", ActionTy::Open, "pf", OLD_CALL(open)},
    {"__open64_nocancel", ActionTy::Open, "pf"},
    {"openat", ActionTy::Open, "dpf", SYS_openat},
    {"creat", ActionTy::Create, "p", OLD_CALL(creat)},
    {"truncate", ActionTy::Truncate, "p", SYS_truncate},
    {"chmod", ActionTy::ChangeStatus, "p", OLD_CALL(chmod)},
    {"fchmodat", ActionTy::ChangeStatus, "dp-f"},
    {"utime", ActionTy::ChangeStatus, "p"},
    {"utimes", ActionTy::ChangeStatus, "p"},
    {"utimensat", ActionTy::ChangeStatus, "dp-f", SYS_utimensat},
    {"mkdir", ActionTy::Make, "p", OLD_CALL(mkdir)},
    {"mkdirat", ActionTy::Make, "dp", SYS_mkdirat},
    {"mknodat", ActionTy::Make, "dp", SYS_mknodat},
    {"__xmknod", ActionTy::Make, "-p"},
    {"__xmknodat", ActionTy::Make, "-dp"},
    {"symlink", ActionTy::Make, "-p", OLD_CALL(symlink)},
    {"symlinkat", ActionTy::Make, "-dp", SYS_symlinkat},
    {"unlink", ActionTy::Remove, "p", OLD_CALL(unlink)},
    {"unlinkat", ActionTy::Remove, "dp", SYS_unlinkat},
    {"rmdir", ActionTy::Remove, "p", OLD_CALL(rmdir)},
    {"rename", ActionTy::Rename, "pp", OLD_CALL(rename)},
    {"renameat", ActionTy::Rename, "dpdp", SYS_renameat},
    {"renameat2", ActionTy::Rename, "dpdpf", SYS_renameat2},
    {"link", ActionTy::Link, "pp", OLD_CALL(link)},
    {"linkat", ActionTy::Link, "dpdpf", SYS_linkat},
    {"syscall", ActionTy::ByNumber, ""}};
#undef OLD_CALL
static constexpr size_t NumFileCalls = sizeof(FileCalls) / sizeof(*FileCalls);

/// These are in our own copy of libc.
static long (*Originals[NumFileCalls])(long, ...);
static int *(*GetProgramErrno)();

static unsigned getEffectsOfOpen(unsigned Flags) {
  if (Flags & O_PATH)
    return 0;
  if (Flags & O_CREAT && Flags & O_EXCL)
    return PathUseTy::MayCreate;
  const unsigned Effects =
      (Flags & O_CREAT ? PathUseTy::MayCreate : 0) |
      (Flags & (O_ACCMODE | O_TRUNC) ? PathUseTy::Writes : 0);
  return Effects && !(Flags & O_NOFOLLOW) ? Effects | PathUseTy::Follows
                                          : Effects;
}

/// Returns 0 if the call may go ahead, or else its error.
static int saveBefore(const FileCallTy &Call, const long *Arguments) {
  PathUseTy Uses[2] = {{AT_FDCWD, nullptr, 0}, {AT_FDCWD, nullptr, 0}};
  unsigned Flags = 0;
  for (size_t At = 0, NumPaths = 0; Call.Form[At]; ++At)
    if (Call.Form[At] == 'd')
      Uses[NumPaths].Folder = static_cast<int>(Arguments[At]);
    else if (Call.Form[At] == 'p') // NOLINTNEXTLINE(performance-no-int-to-ptr)
      Uses[NumPaths++].Path = reinterpret_cast<const char *>(Arguments[At]);
    else if (Call.Form[At] == 'f')
      Flags = Arguments[At];
  auto Save = [&](unsigned Effects, size_t Which = 0) {
    Uses[Which].Effects = Effects;
    return Effects ? saveBeforeUse(Uses[Which]) : 0;
  };
  switch (Call.Action) {
  case ActionTy::Open:
    return Save(getEffectsOfOpen(Flags));
  case ActionTy::Truncate:
    return Save(getEffectsOfOpen(O_TRUNC));
  case ActionTy::Create:
    return Save(getEffectsOfOpen(O_CREAT | O_TRUNC));
  case ActionTy::ChangeStatus:
    return Save(PathUseTy::ChangesStatus |
                (Flags & AT_SYMLINK_NOFOLLOW ? 0 : PathUseTy::Follows));
  case ActionTy::Make:
    return Save(PathUseTy::MayCreate);
  case ActionTy::Remove:
    return Save(PathUseTy::Removes);
  case ActionTy::Rename:
    return saveBeforeRename(Uses[0], Uses[1], Flags);
  case ActionTy::Link:
    // The file may be written under its new name.
    if (const int Cause =
            Save(PathUseTy::ChangesStatus |
                 (Flags & AT_SYMLINK_FOLLOW ? PathUseTy::Follows : 0)))
      return Cause;
    return Save(PathUseTy::MayCreate, 1);
  case ActionTy::ByNumber:
    for (const FileCallTy &Other : FileCalls)
      if (Other.Number >= 0 && Other.Number == Arguments[0])
        return saveBefore(Other, Arguments + 1);
  }
  return 0;
}

/// None of the calls has more arguments, or any but integers and pointers.
template <size_t Index>
static long makeCall(long A, long B, long C, long D, long E, long F, long G) {
  const long Arguments[] = {A, B, C, D, E, F, G};
  // This may have interrupted another call, whose error must be kept.
  const int Interrupted = errno;
  errno = saveBefore(FileCalls[Index], Arguments);
  const long Result = errno ? -1 : Originals[Index](A, B, C, D, E, F, G);
  if (errno && static_cast<int>(Result) == -1)
    *GetProgramErrno() = errno;
  errno = Interrupted;
  return Result;
}

/// On failure errno has the cause.
static bool writeJump(uintptr_t From, uintptr_t To) {
  constexpr size_t CodeSize = sizeof(arch::JumpToNextWord);
  // NOLINTBEGIN(performance-no-int-to-ptr)
  char *Code = reinterpret_cast<char *>(From),
       *End = Code + CodeSize + sizeof(To),
       *Page = reinterpret_cast<char *>(From & -getauxval(AT_PAGESZ));
  // NOLINTEND(performance-no-int-to-ptr)
  if (mprotect(Page, End - Page, PROT_READ | PROT_WRITE | PROT_EXEC))
    return false;
  __builtin_memcpy(Code, arch::JumpToNextWord, CodeSize);
  __builtin_memcpy(Code + CodeSize, &To, sizeof(To));
  __builtin___clear_cache(Code, End);
  return !mprotect(Page, End - Page, PROT_READ | PROT_EXEC);
}

template <size_t... Indices>
static bool takeOver(const link_map &Library, const link_map &OwnLibc,
                     std::index_sequence<Indices...>) {
  const uintptr_t Replacements[] = {
      reinterpret_cast<uintptr_t>(makeCall<Indices>)...};
  for (size_t Index = 0; Index < NumFileCalls; ++Index) {
    const char *Name = FileCalls[Index].Name;
    const ElfW(Sym) *Theirs = LoadedObjectTy(Library).findExport(Name),
                    *Ours = LoadedObjectTy(OwnLibc).findExport(Name);
    // A function with no room for the jump only passes the call on to another.
    if (!Theirs || !Ours ||
        Theirs->st_size < sizeof(arch::JumpToNextWord) + sizeof(uintptr_t))
      continue;
    Originals[Index] = // NOLINTNEXTLINE(performance-no-int-to-ptr)
        reinterpret_cast<long (*)(long, ...)>(OwnLibc.l_addr + Ours->st_value);
    if (!writeJump(Library.l_addr + Theirs->st_value, Replacements[Index]))
      return false;
  }
  return true;
}

void takeOverFileCalls(const link_map &Library) {
  // Before glibc 2.34 the library for threads has an open of its own.
  const char *Name = getFileName(Library.l_name);
  if (!skipPrefix(Name, "libc.so.") && !skipPrefix(Name, "libc-2.") &&
      !skipPrefix(Name, "libpthread.so.") && !skipPrefix(Name, "libpthread-2."))
    return;
  if (const ElfW(Sym) *Getter =
          LoadedObjectTy(Library).findExport("__errno_location"))
    GetProgramErrno = // NOLINTNEXTLINE(performance-no-int-to-ptr)
        reinterpret_cast<int *(*)()>(Library.l_addr + Getter->st_value);
  Dl_info Info;
  link_map *OwnLibc = nullptr;
  dladdr1(reinterpret_cast<void *>(unlink), &Info,
          reinterpret_cast<void **>(&OwnLibc), RTLD_DL_LINKMAP);
  errno = ENOSYS;
  if (OwnLibc &&
      takeOver(Library, *OwnLibc, std::make_index_sequence<NumFileCalls>()))
    return;
  refuseToRun(errno);
  _exit(1);
}

} // namespace llvm::omp::target::force_sync
