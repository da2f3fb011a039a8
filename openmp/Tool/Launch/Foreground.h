//===- Foreground.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Running a command once, as if the user had started it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_LAUNCH_FOREGROUND_H
#define OMPSYNC_TOOL_LAUNCH_FOREGROUND_H

#include "Formats/Census.h"
#include "Tool/Launch/Launch.h"

namespace ompsync {

struct ForegroundRunTy {
  /// A wait status.
  int Status;
  rt::CensusTy Census;

  /// Returns the command's exit status, or dies by its signal.
  int passOn() const;
};

/// Runs \p Command with the mode on and with \p Settings. Its streams and the
/// signals that we are sent are its own.
Expected<ForegroundRunTy> runInForeground(const WordsTy &Command,
                                          const SettingsTy &Settings,
                                          bool NeedsStdout = false);

} // namespace ompsync

#endif // OMPSYNC_TOOL_LAUNCH_FOREGROUND_H
