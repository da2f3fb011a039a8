//===- Launch.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Starting a command on our runtimes.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_LAUNCH_LAUNCH_H
#define OMPSYNC_TOOL_LAUNCH_LAUNCH_H

#include "Formats/RuntimeChoice.h"
#include "Tool/Common/Command.h"

#include <map>

namespace ompsync {

/// The folder of our runtimes, found from the place of this program.
Expected<std::string> findRuntimeFolder();

/// The value of --runtime.
rt::RuntimeChoiceTy getRuntimeChoice();

/// Whether \p Folder has the patched runtimes, which an installation may lack.
bool hasPatchedRuntime(StringRef Folder);

/// Variables to set in the environment.
using SettingsTy = std::map<std::string, std::string>;

/// What turns the mode on in each process, with a census in \p Census.
Expected<SettingsTy> getModeSettings(StringRef Census);

/// How to start this program from a shell: by name if the PATH finds it.
std::string getOwnName();

/// Those of --host-queues and --runtime that were given, as flags.
WordsTy getRuntimeFlags();

bool wantsHostQueues();

/// Pointers into \p Words, and a null one after them.
std::vector<char *> makeArgv(const WordsTy &Words);

/// Starts \p Command, which is killed if this process dies. \p Prepare runs in
/// the child first.
Expected<int> launch(const WordsTy &Command, const SettingsTy &Settings,
                     function_ref<void()> Prepare);

/// Ends this process as \p Signal would have, with no core file of its own.
[[noreturn]] void dieBy(int Signal);

} // namespace ompsync

#endif // OMPSYNC_TOOL_LAUNCH_LAUNCH_H
