//===- StdinReplay.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Giving every run the same standard input.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_STDINREPLAY_H
#define OMPSYNC_TOOL_BISECT_STDINREPLAY_H

#include "Tool/Common/Command.h"

#include <poll.h>

namespace ompsync {

/// Keeps what our own standard input has given so far in a file, and feeds each
/// run from that. Input is read only as a run takes it, so a pipe that never
/// ends, or never speaks, holds nothing up. A terminal counts as empty.
class StdinReplayTy {
public:
  StdinReplayTy() = default;
  StdinReplayTy(const StdinReplayTy &) = delete;
  ~StdinReplayTy();

  /// If \p Path is left from an earlier search, that much input is skipped.
  Error open(const std::string &Path);
  bool isEmpty() const { return Size == 0; }

  /// Returns the descriptor for a new run to read, which the caller closes.
  Expected<int> beginRun();
  void endRun();

  /// What feed is waiting for; the descriptor is negative if nothing.
  pollfd getWait() const;
  Error feed();

private:
  Error takeInput();

  std::string Path;
  int File = -1, Pipe = -1;
  off_t Size = 0, Fed = 0, Taken = 0;
  bool HasEnded = false;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_STDINREPLAY_H
