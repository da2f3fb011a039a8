//===- Command.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The commands of omp-sync, and what they share.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_COMMAND_H
#define OMPSYNC_TOOL_COMMAND_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace llvm::omp::target::force_sync {}

namespace ompsync {

using namespace llvm;
namespace rt = llvm::omp::target::force_sync;

using WordsTy = std::vector<std::string>;

/// For wrong usage, and for a command that cannot be run with this runtime.
constexpr int UsageExit = 2;

extern cl::SubCommand RunCommand, BisectCommand, DoctorCommand, TraceCommand;

/// Each takes the words that are not options and returns the exit status. An
/// error stands for UsageExit.
Expected<int> runMain(const WordsTy &Command);
Expected<int> bisectMain(const WordsTy &Command);
Expected<int> doctorMain(const WordsTy &Command);
Expected<int> traceMain(const WordsTy &Logs);

} // namespace ompsync

#endif // OMPSYNC_TOOL_COMMAND_H
