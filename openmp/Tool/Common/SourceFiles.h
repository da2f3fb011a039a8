//===- SourceFiles.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the source files that a run's places name, and tells whether they are
// still what was compiled.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_COMMON_SOURCEFILES_H
#define OMPSYNC_TOOL_COMMON_SOURCEFILES_H

#include "Formats/Census.h"
#include "Tool/Common/Command.h"

#include <map>

namespace ompsync {

/// Replaces whole lines of a source file.
struct EditTy {
  /// The file's full path.
  std::string Path;
  /// The first of the old lines, from one, and where that starts in the file.
  unsigned Line;
  size_t Offset;
  /// Each has its line ends. Either may be empty.
  std::string Old, New;
};

class SourceFilesTy {
public:
  /// The program's binaries are those of the \p Sites that \p Command reached.
  SourceFilesTy(ArrayRef<rt::SiteRecordTy> Sites, const WordsTy &Command);

  /// Returns the full paths that the file of \p Frame may have, or the name
  /// that it was compiled by if none is found.
  const WordsTy &find(const rt::FrameTy &Frame);

  /// Returns why the file at \p Path may not be what was compiled, or nothing.
  std::string whyOutdated(StringRef Path, StringRef Text) const;

  /// Returns the binary that stands for a place with no line.
  const std::string &getProgram() const { return Modules.front(); }

private:
  /// This is never empty.
  WordsTy Modules;
  std::map<std::pair<std::string, unsigned>, WordsTy> Found;
};

/// Returns \p Path relative to the current folder, if it lies within that.
std::optional<std::string> makeRelative(StringRef Path);

} // namespace ompsync

#endif // OMPSYNC_TOOL_COMMON_SOURCEFILES_H
