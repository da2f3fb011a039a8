//===- Journal.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The work folder of a search, and the record from which the search resumes.
// That is a record of outcomes. A search resumes by starting over, and looks
// each trial up before it runs it, whichever release has written the record.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_JOURNAL_H
#define OMPSYNC_TOOL_BISECT_JOURNAL_H

#include "Formats/Census.h"
#include "Tool/Bisect/Search.h"
#include "Tool/Common/Command.h"

#include <map>

namespace ompsync {

struct RunRecordTy {
  /// Identifies the trial.
  std::string Key;
  /// Empty if it passed.
  std::string Failure;
  double Seconds = 0;
  /// This is its place among all the runs, from one.
  unsigned Number = 0;
  /// This is the sum of the delays in it, some of which may have overlapped.
  uint64_t DelayMs = 0;
  /// These are for a run with cures.
  std::vector<rt::CureRecordTy> Cures = {};
  std::vector<std::string> CuresLeftOut = {};
  /// These are for a run with probes, by the number of each.
  std::map<uint64_t, rt::SideTy> HostLines = {};
};

/// Changes when the file does. It is empty if there is none.
std::string getFileStamp(StringRef Path);

class JournalTy {
public:
  JournalTy() = default;
  JournalTy(const JournalTy &) = delete;
  ~JournalTy();

  /// Opens \p Folder, or if that is empty a new or the latest folder here.
  Error open(StringRef Folder, bool Resume);
  /// Reads the record, or begins it. A search resumes only if \p Identity,
  /// \p Context and the modules of its sites are what they were.
  Error load(const std::string &Identity, const std::string &Context = "");

  /// As the user would name it, and a file in it from anywhere.
  const std::string &getFolder() const { return Folder; }
  std::string getPath(const Twine &Name) const;

  const std::vector<rt::SiteRecordTy> &getSites() const { return Sites; }
  Error recordSites(ArrayRef<rt::SiteRecordTy> NewSites);

  /// What the check of the first run found.
  ArrayRef<rt::FindingRecordTy> getFindings() const { return Findings; }
  Error recordFindings(std::vector<rt::FindingRecordTy> NewFindings);

  /// This counts each run on record, even one that no trial has asked for.
  unsigned getNumRuns() const { return NumRuns; }

  /// Returns the next stored run of the trial \p Key, and each only once.
  std::optional<RunRecordTy> takeStored(const std::string &Key);
  /// Gives \p Run its number.
  Error record(RunRecordTy &Run);

  /// Removes each file and folder whose name starts with \p Prefix.
  void removeScratch(StringRef Prefix) const;

  /// Removes the files of a search that has no run on record.
  void removeIfUnused() const;

private:
  Error append(json::Object Entry) const;

  std::string Folder, AbsoluteFolder;
  int File = -1;
  bool IsFolderNew = false, IsLoaded = false;
  unsigned NumRuns = 0;
  std::vector<rt::FindingRecordTy> Findings;
  std::vector<rt::SiteRecordTy> Sites;
  /// Those with the same key are in the order in which they were made.
  std::multimap<std::string, RunRecordTy> Stored;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_JOURNAL_H
