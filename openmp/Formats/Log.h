//===- Log.h ----------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The log of operations and reports. Its format is in docs/reference.md.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_LOG_H
#define OMPSYNC_FORMATS_LOG_H

#include "Formats/Findings.h"
#include "Support/JSONLinesFile.h"
#include "Support/Process.h"
#include "Support/Text.h"

namespace llvm::omp::target::force_sync {

constexpr int LogVersion = 1;

/// Replaces %p, %h, %r and %%. Returns nothing if there is any other directive.
std::optional<std::string> expandLogPattern(StringRef Pattern, int Pid,
                                            StringRef Host, int Rank);

struct StartRecordTy {
  uint64_t Id;
  int Thread, Device;
  /// The destination of a copy between devices, or negative.
  int ToDevice;
  bool IsSynchronized;
  int64_t Bytes;
  StringRef Kind, Kernel, Variable;
  LocationTy Location;
};

/// Its texts must be UTF-8.
struct ReportRecordTy {
  static constexpr size_t MaxSize = 65536;

  StringRef Cause;
  /// Of its operation, or zero.
  uint64_t Id;
  bool IsCertain;
  StringRef Summary, Text;

  /// Appends it to \p File. Async-signal-safe, for one thread at a time.
  void writeTo(JSONLinesFileTy &File) const;
};

class LogWriterTy {
public:
  /// Warns and stays closed if the file cannot be made.
  void open(StringRef Pattern, const ProcessTy &Process);
  bool isOpen() const { return File.isOpen(); }

  void write(const StartRecordTy &Start);
  void writeEnd(uint64_t Id, StringRef Status);
  void write(const FindingRecordTy &Finding);
  void write(const ReportRecordTy &Report) { Report.writeTo(File); }

private:
  JSONLinesFileTy File;
};

class LogVisitorTy {
public:
  virtual ~LogVisitorTy() = default;
  /// The entries that follow are this process's.
  virtual void visitProcess(const json::Object &Header) = 0;
  virtual Error visitEntry(json::Object Entry, StringRef Line) = 0;
  /// Something was left out, for this reason.
  virtual void visitDamage(const Twine &Warning) = 0;
};

/// Reads a log a line at a time. \p Path is for the messages.
Error readLog(std::istream &Log, StringRef Path, LogVisitorTy &Visitor);

/// Whether a file that starts so is a log, as the runtime has written it.
bool startsLog(StringRef Start);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORMATS_LOG_H
