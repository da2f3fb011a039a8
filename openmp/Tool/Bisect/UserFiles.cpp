//===- UserFiles.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeping the user's files as a search found them.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/UserFiles.h"
#include "Support/Text.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <sys/file.h>

namespace ompsync {

static cl::opt<unsigned> MaxSaved(
    "max-saved", cl::sub(BisectCommand), cl::value_desc("MiB"), cl::init(2048),
    cl::desc(
        "The largest file to save before a run changes it (default: 2048)"));

/// A file from outside the current folder is kept in this, by its whole path.
static constexpr StringLiteral OutsideName = "_outside_";

StringRef getOriginalName(StringRef KeptName) {
  return KeptName.starts_with((OutsideName + "/").str())
             ? KeptName.substr(OutsideName.size())
             : KeptName;
}

std::string UserFilesTy::getKeptPath(StringRef Folder, StringRef Path) const {
  return Path.consume_front(StartFolder + "/")
             ? joinPath(Folder, Path)
             : joinPath(Folder, OutsideName + Path);
}

static WordsTy listRecordFolders(const std::string &SavedFolder) {
  WordsTy Paths = listFolder(SavedFolder);
  erase_if(Paths, [](StringRef Path) {
    return !sys::path::filename(Path).starts_with(rt::saved::ScratchPrefix);
  });
  return Paths;
}

UserFilesTy::~UserFilesTy() {
  if (Lock < 0)
    return;
  if (listRecordFolders(SavedFolder).empty())
    (void)sys::fs::remove_directories(SavedFolder);
  close(Lock);
}

Error UserFilesTy::open() {
  SmallString<128> Here;
  (void)sys::fs::real_path(".", Here);
  StartFolder = Here.str();
  SavedFolder = Journal.getPath(rt::saved::FolderName);
  mkdir(SavedFolder.c_str(), S_IRWXU);
  Lock = ::open(joinPath(SavedFolder, "lock").c_str(),
                O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (Lock < 0)
    return fileError("write in", SavedFolder, errnoAsErrorCode());
  sys::RetryAfterSignal(-1, [&] { return flock(Lock, LOCK_EX); });
  return undoAbandonedRun(/*IsLate=*/true);
}

Error UserFilesTy::undoAbandonedRun(bool IsLate) {
  for (const std::string &Folder : listRecordFolders(SavedFolder)) {
    RecordFolder = Folder;
    const std::string Kept = "killed.files";
    printNote("undoing the run that was cut off; what it wrote is kept in " +
              quote(joinPath(Journal.getFolder(), Kept)));
    if (Error Err = undo(Journal.getPath(Kept), IsLate))
      return Err;
  }
  return Error::success();
}

Error UserFilesTy::beginRun(const std::string &Census) {
  rt::saved::RequestTy Request{uint64_t{MaxSaved} << 20, ""};
  rt::saved::readBootId(Request.BootId);
  if (Error Err =
          writeFile(joinPath(Census, rt::saved::RequestName),
                    {reinterpret_cast<char *>(&Request), sizeof(Request)}))
    return Err;
  Unseen.beginRun(StartFolder);
  RecordFolder = joinPath(SavedFolder, sys::path::filename(Census));
  if (mkdir(RecordFolder.c_str(), S_IRWXU))
    return fileError("make", RecordFolder, errnoAsErrorCode());
  return writeFile(joinPath(RecordFolder, rt::saved::SoundName), "");
}

bool UserFilesTy::continueRun() const {
  return !utimensat(AT_FDCWD,
                    joinPath(RecordFolder, rt::saved::SoundName).c_str(),
                    nullptr, 0) ||
         errno != ENOENT;
}

Error UserFilesTy::explainRefusal() const {
  const std::optional<SavedPathTy> Refusal =
      SavedPathTy::read(joinPath(RecordFolder, rt::saved::RefusalName));
  const int Cause = Refusal ? Refusal->Cause : ENOSPC;
  if (Refusal && Refusal->Path.empty())
    return createStringError(
        "no search is possible: libc's calls cannot be taken over here (" +
        Twine(strerror(Cause)) + "), so no run could be undone");
  return createStringError(
      "the run was about to change " +
      (Refusal ? quote(Refusal->Path) : "a file") + ", which " +
      (Cause == EFBIG
           ? "is too large to save (" +
                 rt::describeSize(Refusal->Status.st_size) +
                 "). It is left as it was; raise --max-saved, or make the file "
                 "read-only if the program only reads it"
           : "cannot be saved in " + quote(Journal.getFolder()) + " (" +
                 strerror(Cause) + "). It is left as it was" +
                 (Cause == ENOSPC || Cause == EDQUOT
                      ? "; name a --work-dir with more room"
                      : "")));
}

Error UserFilesTy::keepWritten(const SavedPathTy &Saved,
                               const std::string &KeepIn) {
  const std::optional<struct stat> Now = Saved.look();
  if (!Now || !S_ISREG(Now->st_mode))
    return Error::success();
  if (Saved.isUnwritten()) {
    OnlyRead.insert(Saved.Path);
    return Error::success();
  }
  // Nothing tells the run's write from the user's, so neither is lost.
  if (OnlyRead.erase(Saved.Path)) {
    const char *Name = "edited.files";
    if (Error Err = copyFile(Saved.Path,
                             getKeptPath(Journal.getPath(Name), Saved.Path)))
      return Err;
    printWarning(
        quote(Saved.Path) +
        " changed while a run had it open for writing, and is put back. If "
        "you edited it, your version is " +
        quote(getKeptPath(joinPath(Journal.getFolder(), Name), Saved.Path)));
  }
  const std::string Kept = getKeptPath(KeepIn, Saved.Path);
  (void)sys::fs::create_directories(sys::path::parent_path(Kept));
  if (Saved.Kind == SavedPathTy::Absent && Now->st_nlink == 1 &&
      !sys::fs::rename(Saved.Path, Kept))
    return Error::success();
  return copyFile(Saved.Path, Kept);
}

Error UserFilesTy::undo(const std::string &KeepIn, bool IsLate) {
  // The processes of a run may outlive the search by a moment.
  constexpr time_t SlackSeconds = 5;
  struct stat LastSeen;
  IsLate &=
      !stat(joinPath(RecordFolder, rt::saved::SoundName).c_str(), &LastSeen);
  auto IsUsers = [&](const SavedPathTy &Saved) {
    const std::optional<struct stat> Now = Saved.look();
    if (IsLate && Now && S_ISREG(Now->st_mode) && !Saved.isUnwritten() &&
        Now->st_mtime > LastSeen.st_mtime + SlackSeconds)
      return true;
    // Most editors save by putting a new file in the place of the old.
    return Saved.wasFile() && !Saved.IsReplaced &&
           (!Now || Now->st_ino != Saved.Status.st_ino);
  };

  (void)sys::fs::create_directory(KeepIn);
  std::vector<SavedPathTy> Paths;
  StringSet<> UsefulCopies;
  Error Problems = Error::success();
  auto Add = [&](Error Err) {
    if (Problems)
      consumeError(std::move(Err));
    else
      Problems = std::move(Err);
  };
  Announced.clear();
  for (SavedPathTy &Saved : readSavedPaths(RecordFolder)) {
    Announced.insert(Saved.Path);
    if (Saved.Kind == SavedPathTy::Remote &&
        !std::exchange(HasWarnedOfOtherNode, true))
      printWarning("a run changes " + quote(Saved.Path) +
                   " on another node's own disk, where nothing is undone");
    if (Saved.Kind > SavedPathTy::Present)
      continue;
    if (!IsUsers(Saved)) {
      Add(keepWritten(Saved, KeepIn));
      if (OnlyRead.contains(Saved.Path))
        UsefulCopies.insert(sys::path::filename(Saved.CopyPath));
      Paths.push_back(std::move(Saved));
    } else if (Saved.look()) {
      const char *Name = "original.files";
      if (Saved.wasFile())
        Add(copyFile(Saved.CopyPath,
                     getKeptPath(Journal.getPath(Name), Saved.Path)));
      printWarning(quote(Saved.Path) +
                   " was changed from outside the run, and is left as it is" +
                   (Saved.wasFile()
                        ? "; what it held before the run is in " +
                              quote(joinPath(Journal.getFolder(), Name))
                        : ""));
    }
  }
  if (Error Err = restore(Paths)) {
    consumeError(std::move(Problems));
    return createStringError(toString(std::move(Err)) +
                             ". To try again, add --resume --work-dir " +
                             quote(Journal.getFolder()));
  }
  // The records go all at once, and before the copies that they name.
  const std::string Done = joinPath(SavedFolder, "undone");
  (void)sys::fs::remove_directories(Done);
  if (std::error_code Failure = sys::fs::rename(RecordFolder, Done)) {
    Add(fileError("remove", RecordFolder, Failure));
    return Problems;
  }
  (void)sys::fs::remove_directories(Done);
  for (const std::string &Path : listFolder(SavedFolder))
    if (const StringRef Name = sys::path::filename(Path);
        Name.starts_with(rt::saved::CopyPrefix) && !UsefulCopies.contains(Name))
      (void)sys::fs::remove(Path);
  return Problems;
}

Error UserFilesTy::endRun(const std::string &KeepIn) {
  Error Refusal = continueRun() ? Error::success() : explainRefusal();
  if (Error Err =
          joinErrors(std::move(Refusal), undo(KeepIn, /*IsLate=*/false)))
    return Err;
  Unseen.endRun(Announced);
  return Error::success();
}

} // namespace ompsync
