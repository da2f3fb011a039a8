//===- Command.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The commands of omp-sync, and what they share.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_COMMON_COMMAND_H
#define OMPSYNC_TOOL_COMMON_COMMAND_H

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

// Inline, so that they are constructed before the options of any file.
inline cl::SubCommand
    RunCommand("run",
               "Run a command with each operation finished before it goes on");
inline cl::SubCommand CheckCommand(
    "check",
    "Run a command once, and name its races, missing copies and overruns");
inline cl::SubCommand
    BisectCommand("bisect",
                  "Rerun a failing command to prove which line is at fault");
inline cl::SubCommand
    DoctorCommand("doctor", "Check the runtimes, the devices and a program");
inline cl::SubCommand TraceCommand("trace",
                                   "Merge logs into one trace for Perfetto");

/// Each takes the words that are not options and returns the exit status. An
/// error stands for UsageExit.
Expected<int> runMain(const WordsTy &Command);
Expected<int> checkMain(const WordsTy &Command);
Expected<int> bisectMain(const WordsTy &Command);
Expected<int> doctorMain(const WordsTy &Command);
Expected<int> traceMain(const WordsTy &Logs);

} // namespace ompsync

#endif // OMPSYNC_TOOL_COMMON_COMMAND_H
