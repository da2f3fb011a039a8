//===- Log.cpp ------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The log of operations and reports.
//
//===----------------------------------------------------------------------===//

#include "ForceSync/Log.h"
#include "ForceSync/Options.h"

#include <chrono>

namespace llvm::omp::target::force_sync {

/// Wall-clock time, so that the logs of several nodes line up.
static void addTime(json::OStream &JSON) {
  using namespace std::chrono;
  JSON.attribute("time_us", duration_cast<microseconds>(
                                system_clock::now().time_since_epoch())
                                .count());
}

void addLocation(json::OStream &JSON, const LocationTy &Location) {
  if (Location.isKnown()) {
    JSON.attribute("file", toJSONText(Location.File));
    JSON.attribute("line", Location.Line);
    JSON.attribute("column", Location.Column);
  }
  if (!Location.Function.empty())
    JSON.attribute("function", toJSONText(Location.Function));
}

void LogTy::open(StringRef Pattern, const ProcessTy &Process) {
  const int Rank = Process.Rank.value_or(0);
  std::string Path =
      expandLogPattern(Pattern, Process.Pid, Process.Host, Rank).value_or("");
  // The processes of one job get a file each, even if the pattern gives one.
  if (Rank && !Pattern.contains("%p") && !Pattern.contains("%r") &&
      !Pattern.starts_with("/dev/"))
    Path += ".rank" + std::to_string(Rank);
  std::error_code Failure = File.open(Path);
  if (Failure == std::errc::device_or_resource_busy)
    Failure = File.open(Path += "." + std::to_string(Process.Pid));
  if (Failure)
    warn("cannot write " + printable(Path) + " (" +
         getVariable(OptionIdTy::Log) + "): " + Failure.message() +
         "; going on without it");
  File.append("process", [&](json::OStream &JSON) {
    JSON.attribute("version", FormatVersion);
    addTime(JSON);
    JSON.attribute("pid", Process.Pid);
    JSON.attribute("host", toJSONText(Process.Host));
    if (Process.Rank)
      JSON.attribute("rank", Rank);
    JSON.attribute("program", toJSONText(Process.Executable));
  });
}

void LogTy::start(const OperationTy &Operation, int Thread) {
  File.append("start", [&](json::OStream &JSON) {
    JSON.attribute("id", Operation.Id);
    addTime(JSON);
    JSON.attribute("thread", Thread);
    JSON.attribute("kind", getNames(Operation.Kind).InLog);
    JSON.attribute("device", Operation.Device);
    if (Operation.Peer >= 0)
      JSON.attribute("to_device", Operation.Peer);
    JSON.attribute("synchronized", Operation.IsSelected);
    addLocation(JSON, Operation.Site->Location);
    if (Operation.Kernel)
      JSON.attribute("kernel", toJSONText(Operation.Kernel->Text));
    if (Operation.Variable)
      JSON.attribute("variable", toJSONText(Operation.Variable->Text));
    if (Operation.Size)
      JSON.attribute("bytes", Operation.Size);
  });
}

void LogTy::end(const OperationTy &Operation) {
  File.append("end", [&](json::OStream &JSON) {
    JSON.attribute("id", Operation.Id);
    addTime(JSON);
    JSON.attribute("status", getName(Operation.Status));
  });
}

void LogTy::report(StringRef Cause, const OperationTy &Operation,
                   bool IsCertain, StringRef Summary, StringRef Text) {
  if (!isOpen())
    return;
  ReportLine.clear();
  LineFileTy::format(ReportLine, "report", [&](json::OStream &JSON) {
    if (Operation.Id)
      JSON.attribute("id", Operation.Id);
    addTime(JSON);
    JSON.attribute("cause", Cause);
    JSON.attribute("certain", IsCertain);
    JSON.attribute("summary", Summary);
    JSON.attribute("text", Text);
  });
  File.write(ReportLine.str());
}

} // namespace llvm::omp::target::force_sync
