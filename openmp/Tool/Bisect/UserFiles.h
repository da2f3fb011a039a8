//===- UserFiles.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeping the user's files as a search found them. The processes of a run save
// each path before they change it, and this undoes what they did.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_USERFILES_H
#define OMPSYNC_TOOL_BISECT_USERFILES_H

#include "Tool/Bisect/Journal.h"
#include "Tool/Bisect/Restore.h"
#include "Tool/Bisect/UnseenChanges.h"

namespace ompsync {

/// Returns the user's name for the file that is kept under \p KeptName.
StringRef getOriginalName(StringRef KeptName);

class UserFilesTy {
public:
  explicit UserFilesTy(const JournalTy &Journal) : Journal(Journal) {}
  UserFilesTy(const UserFilesTy &) = delete;
  ~UserFilesTy();

  /// Undoes the last run of a search that was killed, or waits for that
  /// search's guardian to do so.
  Error open();
  /// Whoever has this descriptor open may undo a run.
  int getLock() const { return Lock; }

  /// Asks the processes that have the census folder \p Census to save.
  Error beginRun(const std::string &Census);
  /// Notes that the run still goes on. Returns false if it should be ended,
  /// since a file could not be saved.
  bool continueRun() const;
  /// Puts the files that the run has written in the new folder \p KeepIn, and
  /// undoes the run. No process of it may be left.
  Error endRun(const std::string &KeepIn);

  /// Undoes a run that has not been ended. If \p IsLate, the user may have
  /// changed its files since.
  Error undoAbandonedRun(bool IsLate);

private:
  Error undo(const std::string &KeepIn, bool IsLate);
  Error keepWritten(const SavedPathTy &Saved, const std::string &KeepIn);
  std::string getKeptPath(StringRef Folder, StringRef Path) const;
  Error explainRefusal() const;

  const JournalTy &Journal;
  /// The last is the folder of the records of the run in progress.
  std::string StartFolder, SavedFolder, RecordFolder;
  int Lock = -1;
  /// The last run has announced a change to each of these.
  StringSet<> Announced;
  /// An earlier run opened these for writing, and did not write.
  StringSet<> OnlyRead;
  bool HasWarnedOfOtherNode = false;
  UnseenChangesTy Unseen;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_USERFILES_H
