//===- Job.h ----------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turning a trial into a job: its variables, and its files in the work folder.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_JOB_H
#define OMPSYNC_TOOL_BISECT_JOB_H

#include "Tool/Bisect/Journal.h"
#include "Tool/Bisect/Supervisor.h"

namespace ompsync {

/// These are the files of one run, which go when this does. Each run has new
/// names, since over NFS another node may still see what an old one stood for.
class RunFilesTy {
public:
  explicit RunFilesTy(const JournalTy &Journal);
  RunFilesTy(const RunFilesTy &) = delete;
  ~RunFilesTy() { Journal.removeScratch(Name); }

  /// The names of the files start with this path too.
  std::string getCensus() const { return Journal.getPath(Name); }
  std::string getPath(StringRef Suffix) const {
    return Journal.getPath(Name + Suffix);
  }
  /// Leaves a request for the run's processes in its census folder.
  Error request(StringRef Request) const;

  /// Keeps the file or folder with \p Suffix under the name \p NewName, with
  /// the same suffix, in the place of an older one.
  void keep(StringRef NewName, StringRef Suffix) const;

private:
  const JournalTy &Journal;
  const std::string Name;
};

/// Returns --replay if it was given, or says what is wrong with it.
Expected<WordsTy> getReplayOptions();

/// Returns the variables with which a process saves the files that it changes,
/// and is otherwise left as it is.
Expected<SettingsTy> getUntouchedSettings(const RunFilesTy &Files);

/// \p IsFirst says that this run is to collect the sites and the findings. With
/// a \p Timeout, a hang is reported before that time is up.
Expected<JobTy> makeJob(const WordsTy &Command, const TrialTy &Trial,
                        const RunFilesTy &Files, const JournalTy &Journal,
                        bool IsFirst, double Timeout);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_JOB_H
