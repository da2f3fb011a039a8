//===- Saving.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Saving a path before a process of a search changes it.
//
// Any number of processes may do so at once. Each publishes a complete record
// with one link, and changes the path only after that, so the first record is
// always of the state before the run.
//
//===----------------------------------------------------------------------===//

#include "Loader/Saving.h"
#include "Formats/CensusFolder.h"
#include "Formats/RuntimeChoice.h"
#include "Formats/SavedFiles.h"
#include "Loader/Environment.h"
#include "Loader/FixedText.h"

#include <cstdio>
#include <ctime>
#include <dirent.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>

namespace llvm::omp::target::force_sync {

/// The first ends in a slash.
static FixedTextTy WorkFolder, RecordFolder;
static saved::RequestTy Request;
static bool IsOnOtherNode;

bool startSaving() {
  const char *Census = getSetting(CensusVariable);
  if (!*Census)
    return false;
  const int File =
      open(RecordFolder.set(Census).add("/").add(saved::RequestName),
           O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return false;
  const bool IsWhole = read(File, &Request, sizeof(Request)) == sizeof(Request);
  close(File);
  WorkFolder.set(Census, getFileName(Census));
  RecordFolder.set(WorkFolder).add(saved::FolderName).add("/");
  RecordFolder.add(getFileName(Census));
  char BootId[sizeof(Request.BootId)] = "";
  saved::readBootId(BootId);
  IsOnOtherNode = !isSameText(BootId, Request.BootId);
  return IsWhole;
}

namespace {

class OpenFileTy {
public:
  explicit OpenFileTy(int File) : File(File) {}
  OpenFileTy(const OpenFileTy &) = delete;
  ~OpenFileTy() {
    const int Cause = errno;
    if (File >= 0)
      close(File);
    errno = Cause;
  }
  operator int() const { return File; }

private:
  int File;
};

/// The buffers and the work of one call. A function that returns an int returns
/// the number of an error, or 0.
struct SaverTy {
  int resolve(const PathUseTy &Use, FixedTextTy &Result);
  int save(const FixedTextTy &Which, unsigned Effects);
  int saveContents(FixedTextTy &From, FixedTextTy &To);
  int refuse(const FixedTextTy &Which, int Cause);

  int describe(const FixedTextTy &Which, unsigned Effects);
  int copy(const FixedTextTy &Which);
  int publish(const char *NewName, const FixedTextTy &Which);
  const char *nameTemporary();
  int create(const char *NewName) const {
    return openat(Records, NewName, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  }
  bool has(const char *Wanted) const {
    return !faccessat(Records, Wanted, F_OK, 0);
  }

  int Records;
  saved::RecordTy Record;
  FixedTextTy Path, OtherPath, Name, OtherName, Temporary;
  char Block[65536];
};

} // namespace

static bool isOnLocalDisk(const char *Folder) {
  constexpr long Xfs = 0x58465342, Overlay = 0x794C7630;
  struct statfs System;
  const long Type = statfs(Folder, &System) ? 0 : System.f_type;
  return Type == EXT4_SUPER_MAGIC || Type == BTRFS_SUPER_MAGIC ||
         Type == TMPFS_MAGIC || Type == Xfs || Type == Overlay;
}

/// Sets \p Result to the whole path, with no link in its folder. It stays empty
/// if the call cannot change anything.
int SaverTy::resolve(const PathUseTy &Use, FixedTextTy &Result) {
  // The kernel reads the text first, in case the pointer is bad.
  if (!Use.Path || (faccessat(Use.Folder, Use.Path, F_OK, 0) &&
                    (errno == EFAULT || errno == ENAMETOOLONG)))
    return 0;
  constexpr unsigned MaxLinks = 40;
  Name.set(Use.Path);
  for (unsigned NumLinks = 0; NumLinks <= MaxLinks; ++NumLinks) {
    while (Name.Size > 1 && Name.Text[Name.Size - 1] == '/')
      Name.cut(Name.Size - 1);
    const char *Last = getFileName(Name);
    if (!*Last || isSameText(Last, ".") || isSameText(Last, ".."))
      break;
    const OpenFileTy Folder(openat(Use.Folder,
                                   OtherName.set(Name, Last).add("."),
                                   O_PATH | O_DIRECTORY | O_CLOEXEC));
    // The call fails here, or another process might make the folder meanwhile.
    if (Folder < 0)
      return errno;
    const ssize_t Size =
        readlink(OtherName.set("/proc/self/fd/").addNumber(Folder, 10),
                 Result.Text, sizeof(Result.Text) - 1);
    if (Size < 0)
      return refuse(Name, errno);
    const size_t FolderSize = Result.cut(Size).add(Size > 1 ? "/" : "").Size;
    if (Result.add(Last).isFull())
      return refuse(Result, ENAMETOOLONG);
    const ssize_t Length = Use.Effects & PathUseTy::Follows
                               ? readlink(Result, Block, PATH_MAX)
                               : -1;
    if (Length < 0)
      return 0;
    Name.set(Result.cut(*Block == '/' ? 0 : FolderSize));
    Name.add(Block, Block + Length);
  }
  Result.cut(0);
  return 0;
}

const char *SaverTy::nameTemporary() {
  timespec Now;
  clock_gettime(CLOCK_REALTIME, &Now);
  uint64_t Random = Now.tv_nsec;
  syscall(SYS_getrandom, &Random, sizeof(Random), GRND_NONBLOCK);
  Temporary.set("new.").addNumber(syscall(SYS_gettid));
  return Temporary.add(".").addNumber(Random);
}

/// Writes the record as \p NewName, unless another process has been first.
int SaverTy::publish(const char *NewName, const FixedTextTy &Which) {
  int Cause = 0;
  {
    const OpenFileTy File(create(nameTemporary()));
    const iovec Parts[] = {{&Record, sizeof(Record)},
                           {const_cast<char *>(Which.Text), Which.Size}};
    errno = File < 0 ? errno : ENOSPC;
    if (File < 0 || writev(File, Parts, 2) !=
                        static_cast<ssize_t>(sizeof(Record) + Which.Size))
      Cause = errno;
  }
  if (!Cause && linkat(Records, Temporary, Records, NewName, 0) &&
      errno != EEXIST)
    Cause = errno;
  unlinkat(Records, Temporary, 0);
  return Cause;
}

int SaverTy::refuse(const FixedTextTy &Which, int Cause) {
  unlinkat(Records, saved::SoundName, 0);
  Record.Cause = Cause;
  publish(saved::RefusalName, Which);
  return Cause;
}

/// A copy's name changes whenever its file does, so it serves later runs too.
int SaverTy::copy(const FixedTextTy &Which) {
  const struct stat &Status = Record.Status;
  OtherName.set("../").add(saved::CopyPrefix);
  const uint64_t Parts[] = {Status.st_dev, Status.st_ino,
                            static_cast<uint64_t>(Status.st_ctim.tv_sec),
                            static_cast<uint64_t>(Status.st_ctim.tv_nsec)};
  for (const uint64_t Part : Parts)
    OtherName.addNumber(Part).add("-");
  OtherName.addNumber(Status.st_size);
  for (size_t At = 0; At <= OtherName.Size; ++At)
    Record.Copy[At] = OtherName.Text[At];
  if (static_cast<uint64_t>(Status.st_size) > Request.MaxBytes)
    return EFBIG;

  // A thousand ranks should not each copy one large file. The lock goes with
  // its holder, and the result does not depend on it.
  const OpenFileTy Turn(Status.st_size > 1 << 20 ? create("turn") : -1);
  flock(Turn, LOCK_EX);
  int Cause = 0;
  if (!has(OtherName) && !has(Name)) {
    const OpenFileTy To(create(nameTemporary()));
    if (To < 0) {
      Cause = errno;
    } else if (S_ISLNK(Status.st_mode)) {
      const ssize_t Size = readlink(Which, Block, PATH_MAX);
      Cause = Size < 0 || write(To, Block, Size) != Size ? errno : 0;
    } else {
      const OpenFileTy From(open(Which, O_RDONLY | O_CLOEXEC));
      Cause = From < 0 || !saved::copyBytes(From, To, Block) ? errno : 0;
    }
    // NFS tells of a full disk only when a file is closed.
    if (!Cause && close(dup(To)))
      Cause = errno;
    if (!Cause && linkat(Records, Temporary, Records, OtherName, 0) &&
        errno != EEXIST)
      Cause = errno;
    unlinkat(Records, Temporary, 0);
  }
  flock(Turn, LOCK_UN);
  return Cause;
}

/// Completes the record, whose status has been taken.
int SaverTy::describe(const FixedTextTy &Which, unsigned Effects) {
  const struct stat &Status = Record.Status;
  if (IsOnOtherNode && isOnLocalDisk(OtherName.set(Which, getFileName(Which))))
    Record.Kind = saved::RecordTy::Remote;
  // This is how shm_open asks.
  if (Record.Kind == saved::RecordTy::Present &&
      skipPrefix(Which, "/dev/shm/") &&
      (Effects & (PathUseTy::Writes | PathUseTy::Follows)) == PathUseTy::Writes)
    Record.Kind = saved::RecordTy::SharedMemory;
  if (Record.Kind != saved::RecordTy::Present ||
      !(S_ISREG(Status.st_mode) || S_ISLNK(Status.st_mode)))
    return 0;

  // A file with several names may have been changed through another.
  auto NameInode = [&](const char *Prefix) -> const char * {
    OtherName.set(Prefix).addNumber(Status.st_dev);
    return OtherName.add("-").addNumber(Status.st_ino);
  };
  if (!has(NameInode("inode."))) {
    if (const int Cause = copy(Which); Cause || Status.st_nlink < 2)
      return Cause;
    linkat(AT_FDCWD, Which, Records, NameInode(saved::LinkPrefix), 0);
    if (const int Cause = publish(NameInode("inode."), Which))
      return Cause;
  }
  const OpenFileTy First(openat(Records, OtherName, O_RDONLY | O_CLOEXEC));
  return First < 0 || read(First, &Record, sizeof(Record)) < 0 ? errno : 0;
}

int SaverTy::save(const FixedTextTy &Which, unsigned Effects) {
  if (const char *Own = skipPrefix(Which, WorkFolder)) {
    const char *Rest = skipPrefix(Own, saved::FolderName);
    if ((Rest && (!*Rest || *Rest == '/')) ||
        isSameText(Own, saved::JournalName))
      return EPERM;
    if (skipPrefix(Own, saved::ScratchPrefix))
      return 0;
  }
  if (!Which.Size || skipPrefix(Which, "/proc/") || skipPrefix(Which, "/sys/"))
    return 0;

  Record = {};
  const bool IsThere = !lstat(Which, &Record.Status);
  const mode_t Mode = Record.Status.st_mode;
  if (!IsThere && errno != ENOENT && errno != ENOTDIR)
    return 0;
  Record.Kind = IsThere ? saved::RecordTy::Present : saved::RecordTy::Absent;
  // Fortran opens its inputs for writing too, if it may.
  const bool IsChanged =
      !IsThere
          ? Effects & PathUseTy::MayCreate
          : Effects & (PathUseTy::Removes | PathUseTy::ChangesStatus) ||
                (Effects & PathUseTy::Writes && S_ISREG(Mode) &&
                 !(access(Which, W_OK) && (errno == EACCES || errno == EROFS)));
  if (!IsChanged)
    return 0;

  // This is the hash FNV-1a, of 128 bits.
  __uint128_t Hash = 0x6C62272E07BB0142;
  Hash = Hash << 64 | 0x62B821756295C58D;
  for (size_t At = 0; At < Which.Size; ++At)
    Hash = (Hash ^ static_cast<uint8_t>(Which.Text[At])) *
           ((__uint128_t{1} << 88) + 0x13B);
  Name.set(saved::RecordPrefix).addNumber(Hash >> 64).add("-").addNumber(Hash);
  if (!has(Name)) {
    int Cause = describe(Which, Effects);
    if (!Cause)
      Cause = publish(Name, Which);
    // Another process may have saved it, and removed it since.
    if (Cause && !has(Name))
      return refuse(Which, Cause);
  }
  if (Effects & PathUseTy::Removes &&
      OpenFileTy(create(Name.add(saved::ReplacedSuffix))) < 0)
    return refuse(Which, errno);
  return 0;
}

static constexpr unsigned Replaces = PathUseTy::MayCreate | PathUseTy::Removes;

/// If \p From is a folder, saves each path in it, and the same path in \p To.
int SaverTy::saveContents(FixedTextTy &From, FixedTextTy &To) {
  const OpenFileTy Folder(
      open(From, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (Folder < 0)
    return errno == EACCES || errno == EMFILE ? refuse(From, errno) : 0;
  const size_t FromSize = From.Size, ToSize = To.Size;
  alignas(dirent64) char Entries[sizeof(dirent64) + 8];
  for (long Size;
       (Size = syscall(SYS_getdents64, +Folder, Entries, sizeof(Entries))) > 0;)
    for (long At = 0; At < Size;) {
      const auto *Entry = reinterpret_cast<const dirent64 *>(Entries + At);
      At += Entry->d_reclen;
      if (isSameText(Entry->d_name, ".") || isSameText(Entry->d_name, ".."))
        continue;
      if (From.add("/").add(Entry->d_name).isFull() ||
          To.add("/").add(Entry->d_name).isFull())
        return refuse(From, ENAMETOOLONG);
      int Cause = save(From, Replaces);
      Cause = Cause ? Cause : save(To, Replaces);
      Cause = Cause ? Cause : saveContents(From, To);
      if (Cause)
        return Cause;
      From.cut(FromSize), To.cut(ToSize);
    }
  return 0;
}

template <typename WorkTy> static int withSaver(WorkTy Work) {
  // Once the run is over, a process that is left of it changes nothing.
  const OpenFileTy Records(open(RecordFolder, O_PATH | O_CLOEXEC));
  if (Records < 0)
    return errno == ENOENT ? EROFS : errno;
  void *Memory = mmap(nullptr, sizeof(SaverTy), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Memory == MAP_FAILED)
    return ENOMEM;
  auto &Saver = *static_cast<SaverTy *>(Memory);
  Saver.Records = Records;
  const int Cause = Work(Saver);
  munmap(Memory, sizeof(SaverTy));
  return Cause;
}

int saveBeforeUse(const PathUseTy &Use) {
  return withSaver([&](SaverTy &Saver) {
    const int Cause = Saver.resolve(Use, Saver.Path);
    return Cause ? Cause : Saver.save(Saver.Path, Use.Effects);
  });
}

int saveBeforeRename(const PathUseTy &From, const PathUseTy &To,
                     unsigned RenameFlags) {
  return withSaver([&](SaverTy &Saver) {
    FixedTextTy &Old = Saver.Path, &New = Saver.OtherPath;
    int Cause = Saver.resolve(From, Old);
    Cause = Cause ? Cause : Saver.resolve(To, New);
    if (struct stat Status;
        Cause || !New.Size || lstat(Old, &Status) ||
        (RenameFlags & RENAME_NOREPLACE && !lstat(New, &Status)))
      return Cause;
    Cause = Saver.save(Old, Replaces);
    Cause = Cause ? Cause : Saver.save(New, Replaces);
    Cause = Cause ? Cause : Saver.saveContents(Old, New);
    return Cause || !(RenameFlags & RENAME_EXCHANGE)
               ? Cause
               : Saver.saveContents(New, Old);
  });
}

void refuseToRun(int Cause) {
  withSaver([&](SaverTy &Saver) { return Saver.refuse(Saver.Path, Cause); });
}

} // namespace llvm::omp::target::force_sync
