//===- UnseenChanges.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Noticing a change to the current folder that no process has announced.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/UnseenChanges.h"
#include "Formats/SavedFiles.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace ompsync {

UnseenChangesTy::ListingTy UnseenChangesTy::list(bool AddsFolders) {
  // Each file costs a parallel file system a request, in each run.
  constexpr size_t EnoughFiles = 2000, MaxFolders = 200;
  ListingTy Listing;
  for (size_t Next = 0; Next < Folders.size(); ++Next) {
    for (const std::string &Path : listFolder(Folders[Next])) {
      sys::fs::file_status Status;
      if (sys::path::filename(Path).starts_with(".") ||
          sys::path::filename(Path).starts_with(rt::saved::ScratchPrefix) ||
          sys::fs::status(Path, Status, /*follow=*/false))
        continue;
      if (sys::fs::is_regular_file(Status))
        Listing[Path] = {
            Status.getSize(),
            Status.getLastModificationTime().time_since_epoch().count()};
      else if (AddsFolders && sys::fs::is_directory(Status) &&
               Folders.size() < MaxFolders &&
               !sys::fs::exists(joinPath(Path, rt::saved::JournalName)))
        Folders.push_back(Path);
    }
    if (AddsFolders && Listing.size() >= EnoughFiles)
      Folders.resize(Next + 1);
  }
  return Listing;
}

void UnseenChangesTy::beginRun(const std::string &Folder) {
  Folders = {Folder};
  Before = list(/*AddsFolders=*/true);
}

/// No process of the run is left, so these files are written by others.
static StringSet<> listOpenFiles() {
  StringSet<> Paths;
  for (const std::string &Process : listFolder("/proc"))
    for (const std::string &Link : listFolder(Process + "/fd"))
      if (char Path[PATH_MAX] = "";
          readlink(Link.c_str(), Path, sizeof(Path) - 1) > 0)
        Paths.insert(Path);
  return Paths;
}

void UnseenChangesTy::endRun(const StringSet<> &Announced) {
  const ListingTy After = list(/*AddsFolders=*/false);
  std::vector<ListingTy::value_type> Changed;
  std::set_symmetric_difference(Before.begin(), Before.end(), After.begin(),
                                After.end(), std::back_inserter(Changed));
  std::optional<StringSet<>> Open;
  constexpr unsigned MaxWarnings = 5;
  for (const std::string &Path : make_first_range(Changed)) {
    if (Announced.contains(Path) || NumWarnings == MaxWarnings ||
        !Known.insert(Path).second)
      continue;
    if (!Open)
      Open = listOpenFiles();
    if (Open->contains(Path))
      continue;
    ++NumWarnings;
    printWarning(
        quote(Path) +
        " changed during a run, and is left as it is. If you did not change "
        "it, a program did that is static, bypasses libc or lacks LD_AUDIT; "
        "the search cannot undo that, and its runs start from different files");
  }
}

} // namespace ompsync
