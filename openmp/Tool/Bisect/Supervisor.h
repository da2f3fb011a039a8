//===- Supervisor.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Running a command to its end or to a limit, and leaving none of its processes
// behind.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_SUPERVISOR_H
#define OMPSYNC_TOOL_BISECT_SUPERVISOR_H

#include "Tool/Bisect/Guardian.h"
#include "Tool/Bisect/StdinReplay.h"
#include "Tool/Launch/Launch.h"

#include <csignal>

namespace ompsync {

struct EndingTy {
  /// A wait status, unless it timed out.
  int Status = 0;
  bool HasTimedOut = false;
  double Seconds = 0;

  /// Such as "exit status 1"; empty for success.
  std::string describeFailure() const;
};

struct JobTy {
  WordsTy Command;
  SettingsTy Settings;
  std::string OutputPath, ErrorPath;
  /// Its standard input: this if it is set, or else the file.
  StdinReplayTy *Input = nullptr;
  std::string InputPath;
};

/// This is the error of a job that was ended because we were sent a signal.
struct InterruptTy : ErrorInfo<InterruptTy> {
  static inline char ID;
  void log(raw_ostream &OS) const override { OS << "interrupted"; }
  std::error_code convertToErrorCode() const override {
    return std::make_error_code(std::errc::interrupted);
  }
};

class SupervisorTy {
public:
  /// From here on SIGINT, SIGTERM, SIGHUP and SIGQUIT end the job first, and
  /// make run return an error.
  explicit SupervisorTy(const GuardianTy &Guardian);
  SupervisorTy(const SupervisorTy &) = delete;
  ~SupervisorTy();

  /// \p IsOverdue is asked a few times a second, with the seconds so far.
  Expected<EndingTy> run(const JobTy &Job,
                         function_ref<bool(double)> IsOverdue);

  /// The signal that interrupted us, or 0.
  int getInterrupt() const { return Interrupt; }

private:
  Expected<int> start(const JobTy &Job);
  void takeSignals();

  const GuardianTy &Guardian;
  sigset_t OriginalMask;
  int Signals;
  int Interrupt = 0;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_SUPERVISOR_H
