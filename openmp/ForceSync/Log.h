//===- Log.h ----------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The log of operations and reports. Its format is in docs/reference.md.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCESYNC_LOG_H
#define OMPSYNC_FORCESYNC_LOG_H

#include "ForceSync/LineFile.h"
#include "ForceSync/Operation.h"
#include "ForceSync/Process.h"
#include "ForceSync/Registry.h"
#include "ForceSync/Text.h"

namespace llvm::omp::target::force_sync {

/// Adds "file", "line", "column" and "function", as far as they are known.
void addLocation(json::OStream &JSON, const LocationTy &Location);

class LogTy {
public:
  static constexpr int FormatVersion = 1;
  static constexpr size_t MaxReportSize = 65536;

  /// Warns and stays closed if the file cannot be made.
  void open(StringRef Pattern, const ProcessTy &Process);
  bool isOpen() const { return File.isOpen(); }

  /// The operation's site must have been located.
  void start(const OperationTy &Operation, int Thread);
  void end(const OperationTy &Operation);

  /// Async-signal-safe, for one thread at a time. The texts must be UTF-8.
  void report(StringRef Cause, const OperationTy &Operation, bool IsCertain,
              StringRef Summary, StringRef Text);

private:
  LineFileTy File;
  /// Quoting can double a report, and the summary is in the line twice.
  FixedStream<4 * MaxReportSize> ReportLine;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCESYNC_LOG_H
