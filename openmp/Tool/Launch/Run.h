//===- Run.h ----------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The flags of run, of which check has some.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_LAUNCH_RUN_H
#define OMPSYNC_TOOL_LAUNCH_RUN_H

#include "Tool/Launch/Launch.h"

namespace ompsync {

/// Adds the variables of the flags that \p Command was given. It checks each as
/// the runtime would, but before anything is run.
Error addFlags(cl::SubCommand &Command, SettingsTy &Settings);

} // namespace ompsync

#endif // OMPSYNC_TOOL_LAUNCH_RUN_H
