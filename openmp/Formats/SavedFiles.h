//===- SavedFiles.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// How the processes of a search save a path before they first change it, so
// that the tool can put it back. The format is private to a release.
//
// The work folder has a folder "saved". That holds the copies of files, and for
// the run in progress a folder with the name of its census, which has one
// record for each path. A record gives the state before the run, so the records
// need no order, and can be applied twice.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_SAVEDFILES_H
#define OMPSYNC_FORMATS_SAVEDFILES_H

#include <cerrno>
#include <cstdint>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync::saved {

constexpr char FolderName[] = "saved";
constexpr char JournalName[] = "journal.jsonl";
/// This starts the names in the work folder that belong to a run in progress.
constexpr char ScratchPrefix[] = "current.";

/// These start the names of a path's record, of a file's copy, and of a further
/// link to a file that has several.
constexpr char RecordPrefix[] = "path.", CopyPrefix[] = "copy.",
               LinkPrefix[] = "link.";
/// A record's name with this after it says that the run has removed or
/// replaced the path, and not only written to it.
constexpr char ReplacedSuffix[] = ".replaced";

/// A process that cannot save a path removes the first of these files, which
/// takes no room. It then writes the second, as a record.
constexpr char SoundName[] = "sound", RefusalName[] = "refusal";

/// A file of this name in the census folder holds a RequestTy.
constexpr char RequestName[] = "files-wanted";
struct RequestTy {
  uint64_t MaxBytes;
  /// This is of the machine that the tool runs on.
  char BootId[40];
};

/// The path follows it.
struct RecordTy {
  enum KindTy : uint8_t {
    Absent,
    Present,
    /// It is memory that is shared with a process outside the run.
    SharedMemory,
    /// It is on a disk of another node, which the tool cannot reach.
    Remote
  } Kind;
  /// In a refusal, this is the number of the error.
  int Cause;
  struct stat Status;
  /// This names the copy of a file's bytes, or of a symbolic link's target.
  char Copy[80];
};

inline void readBootId(char (&BootId)[40]) {
  const int File =
      open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return;
  if (read(File, BootId, sizeof(BootId) - 1) < 0)
    BootId[0] = '\0';
  close(File);
}

/// Copies \p From to the empty file \p To, with holes for long runs of zeros.
/// On failure errno has the cause.
inline bool copyBytes(int From, int To, char (&Block)[65536]) {
  for (off_t Done = 0;;) {
    const ssize_t Count = pread(From, Block, sizeof(Block), Done);
    if (Count == 0)
      return !ftruncate(To, Done);
    if (Count < 0 && errno == EINTR)
      continue;
    if (Count < 0)
      return false;
    ssize_t NumZeros = 0;
    while (NumZeros < Count && !Block[NumZeros])
      ++NumZeros;
    const ssize_t Written =
        NumZeros == sizeof(Block) ? Count : pwrite(To, Block, Count, Done);
    if (Written < 0 && errno != EINTR)
      return false;
    Done += Written < 0 ? 0 : Written;
  }
}

} // namespace llvm::omp::target::force_sync::saved

#endif // OMPSYNC_FORMATS_SAVEDFILES_H
