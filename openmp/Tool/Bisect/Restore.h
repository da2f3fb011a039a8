//===- Restore.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Putting back the paths that the processes of one run have saved.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_RESTORE_H
#define OMPSYNC_TOOL_BISECT_RESTORE_H

#include "Formats/SavedFiles.h"
#include "Tool/Common/Command.h"

#include <optional>

namespace ompsync {

/// This is a path, as it was before the run first changed it.
struct SavedPathTy : rt::saved::RecordTy {
  /// Returns nothing unless \p RecordPath holds a whole record.
  static std::optional<SavedPathTy> read(const std::string &RecordPath);

  /// Returns what is there now. Nothing is, if a link has taken the place of
  /// one of its folders.
  std::optional<struct stat> look() const;
  bool wasFile() const { return Kind == Present && S_ISREG(Status.st_mode); }
  /// Returns whether it is the file that it was, with no sign of a write.
  bool isUnwritten() const;

  std::string Path, CopyPath;
  /// This is another name of the same file, if it had several.
  std::string LinkPath;
  /// The run has removed or replaced it.
  bool IsReplaced = false;
};

/// Returns the records in \p Folder, with each folder before what it holds.
std::vector<SavedPathTy> readSavedPaths(const std::string &Folder);

/// Copies a file to a new one, and makes the folders for that.
Error copyFile(const std::string &From, const std::string &To);

/// Goes on after an error, and returns the first.
Error restore(ArrayRef<SavedPathTy> Paths);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_RESTORE_H
