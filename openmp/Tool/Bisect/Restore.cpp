//===- Restore.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Putting back the paths that the processes of one run have saved.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Restore.h"
#include "Support/ScopeExit.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cstring>

namespace ompsync {

std::optional<SavedPathTy> SavedPathTy::read(const std::string &RecordPath) {
  const auto File = readFile(RecordPath);
  if (File->getBufferSize() < sizeof(RecordTy))
    return std::nullopt;
  SavedPathTy Saved{};
  memcpy(static_cast<RecordTy *>(&Saved), File->getBufferStart(),
         sizeof(RecordTy));
  const StringRef Folder = sys::path::parent_path(RecordPath);
  Saved.Path = File->getBuffer().substr(sizeof(RecordTy));
  Saved.CopyPath = joinPath(Folder, Saved.Copy);
  Saved.LinkPath =
      joinPath(Folder, formatv("{0}{1:x-}-{2:x-}", rt::saved::LinkPrefix,
                               Saved.Status.st_dev, Saved.Status.st_ino));
  Saved.IsReplaced = sys::fs::exists(RecordPath + rt::saved::ReplacedSuffix);
  return Saved;
}

std::vector<SavedPathTy> readSavedPaths(const std::string &Folder) {
  std::vector<SavedPathTy> Paths;
  for (const std::string &Path : listFolder(Folder))
    if (sys::path::filename(Path).starts_with(rt::saved::RecordPrefix))
      if (std::optional<SavedPathTy> Saved = SavedPathTy::read(Path))
        Paths.push_back(std::move(*Saved));
  sort(Paths, [](auto &A, auto &B) { return A.Path < B.Path; });
  return Paths;
}

static bool isFolderInPlace(StringRef Path) {
  SmallString<128> Real;
  return !sys::fs::real_path(sys::path::parent_path(Path), Real) &&
         Real == sys::path::parent_path(Path);
}

std::optional<struct stat> SavedPathTy::look() const {
  struct stat Now;
  if (lstat(Path.c_str(), &Now) || !isFolderInPlace(Path))
    return std::nullopt;
  return Now;
}

static bool isSameTime(const timespec &A, const timespec &B) {
  return A.tv_sec == B.tv_sec && A.tv_nsec == B.tv_nsec;
}

bool SavedPathTy::isUnwritten() const {
  const std::optional<struct stat> Now = look();
  // A write through a mapping need not change the time.
  return wasFile() && Now && Now->st_ino == Status.st_ino &&
         Now->st_size == Status.st_size &&
         isSameTime(Now->st_mtim, Status.st_mtim) &&
         readFile(Path)->getBuffer() == readFile(CopyPath)->getBuffer();
}

/// A file that is there keeps its inode. On failure errno has the cause.
static bool overwrite(const std::string &From, const std::string &To) {
  const int Source = open(From.c_str(), O_RDONLY | O_CLOEXEC);
  if (Source < 0)
    return false;
  const auto Close = rt::atScopeExit([&] { close(Source); });
  const int Target = open(
      To.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (Target < 0)
    return false;
  char Block[65536];
  const bool IsCopied = rt::saved::copyBytes(Source, Target, Block);
  return !close(Target) && IsCopied;
}

Error copyFile(const std::string &From, const std::string &To) {
  (void)sys::fs::create_directories(sys::path::parent_path(To));
  return overwrite(From, To) ? Error::success()
                             : fileError("copy", From, errnoAsErrorCode());
}

/// Returns whether what is there cannot become what was.
static bool isInTheWay(const SavedPathTy &Saved, const struct stat &Now) {
  if (Saved.Kind == SavedPathTy::Absent ||
      (Now.st_mode & S_IFMT) != (Saved.Status.st_mode & S_IFMT))
    return true;
  return !S_ISDIR(Now.st_mode) && Saved.IsReplaced &&
         (Now.st_ino != Saved.Status.st_ino || S_ISLNK(Now.st_mode));
}

/// Gives the path its kind and its bytes. On failure errno has the cause.
static bool bringBack(const SavedPathTy &Saved) {
  const char *Path = Saved.Path.c_str();
  const mode_t Mode = Saved.Status.st_mode;
  const bool IsThere = Saved.look().has_value();
  if (S_ISREG(Mode)) {
    if (!IsThere)
      (void)sys::fs::create_hard_link(Saved.LinkPath, Path);
    if (Saved.isUnwritten())
      return true;
    if (access(Path, W_OK))
      chmod(Path, S_IRUSR | S_IWUSR);
    return overwrite(Saved.CopyPath, Saved.Path);
  }
  if (IsThere)
    return true;
  if (S_ISLNK(Mode))
    return !symlink(readFile(Saved.CopyPath)->getBuffer().str().c_str(), Path);
  // A socket is of no use without the process that made it.
  return S_ISDIR(Mode)    ? !mkdir(Path, S_IRWXU)
         : S_ISFIFO(Mode) ? !mkfifo(Path, S_IRUSR | S_IWUSR)
                          : true;
}

/// Only a file's owner may do this, so it is done as far as it can be.
static void restoreStatus(const SavedPathTy &Saved, const struct stat &Now) {
  const char *Path = Saved.Path.c_str();
  const struct stat &Old = Saved.Status;
  if (S_ISCHR(Old.st_mode) || S_ISBLK(Old.st_mode))
    return;
  if (Now.st_uid != Old.st_uid || Now.st_gid != Old.st_gid)
    std::ignore = lchown(Path, Old.st_uid, Old.st_gid);
  if (Now.st_mode != Old.st_mode && !S_ISLNK(Now.st_mode))
    chmod(Path, Old.st_mode & ALLPERMS);
  if (const timespec Times[] = {Old.st_atim, Old.st_mtim};
      !isSameTime(Now.st_mtim, Old.st_mtim))
    utimensat(AT_FDCWD, Path, Times, AT_SYMLINK_NOFOLLOW);
}

Error restore(ArrayRef<SavedPathTy> Paths) {
  std::string Problem;
  auto Fail = [&](const SavedPathTy &Saved) {
    if (const std::error_code Cause = errnoAsErrorCode(); Problem.empty())
      Problem = toString(fileError("put back", Saved.Path, Cause));
  };
  for (const SavedPathTy &Saved : Paths)
    if (const auto Now = Saved.look();
        Now && S_ISDIR(Now->st_mode) && ~Now->st_mode & S_IRWXU)
      chmod(Saved.Path.c_str(), Now->st_mode | S_IRWXU);
  for (const SavedPathTy &Saved : reverse(Paths)) {
    const auto Now = Saved.look();
    if (!Now || !isInTheWay(Saved, *Now) || !remove(Saved.Path.c_str()))
      continue;
    if (errno != ENOTEMPTY || Saved.Kind != SavedPathTy::Absent)
      Fail(Saved);
    else
      printWarning("the run made " + quote(Saved.Path) +
                   ", which is left since it holds something else too");
  }
  // A folder that is still missing was removed by someone else.
  for (const SavedPathTy &Saved : Paths)
    if (Saved.Kind == SavedPathTy::Present && isFolderInPlace(Saved.Path) &&
        !bringBack(Saved))
      Fail(Saved);
  for (const SavedPathTy &Saved : reverse(Paths))
    if (const auto Now = Saved.look();
        Now && Saved.Kind == SavedPathTy::Present)
      restoreStatus(Saved, *Now);
  return Problem.empty() ? Error::success() : createStringError(Problem);
}

} // namespace ompsync
