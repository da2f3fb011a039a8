//===- UnseenChanges.h ------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Noticing a change to the current folder that no process has announced. The
// user's editor makes those, but so does a static program.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_UNSEENCHANGES_H
#define OMPSYNC_TOOL_BISECT_UNSEENCHANGES_H

#include "Tool/Common/Command.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace ompsync {

class UnseenChangesTy {
public:
  void beginRun(const std::string &Folder);
  /// Warns once of each file that has changed and is not in \p Announced.
  void endRun(const StringSet<> &Announced);

private:
  /// Each file has its size and the time of its last change.
  using ListingTy = std::map<std::string, std::pair<uint64_t, int64_t>>;
  /// Lists the folders, and with \p AddsFolders adds those that it meets.
  ListingTy list(bool AddsFolders);

  ListingTy Before;
  /// These are the folders that were listed.
  WordsTy Folders;
  /// These changes have been looked into.
  StringSet<> Known;
  unsigned NumWarnings = 0;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_UNSEENCHANGES_H
