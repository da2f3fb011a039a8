//===- LogWriter.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Writes the log.
//
//===----------------------------------------------------------------------===//

#include "Formats/Log.h"
#include "Support/Output.h"

#include <chrono>

namespace llvm::omp::target::force_sync {

/// Wall-clock time, so that the logs of several nodes line up.
static void addTime(json::OStream &JSON) {
  using namespace std::chrono;
  JSON.attribute("time_us", duration_cast<microseconds>(
                                system_clock::now().time_since_epoch())
                                .count());
}

std::optional<std::string> expandLogPattern(StringRef Pattern, int Pid,
                                            StringRef Host, int Rank) {
  std::string Path;
  while (!Pattern.empty()) {
    if (Pattern.consume_front("%p"))
      Path += std::to_string(Pid);
    else if (Pattern.consume_front("%h"))
      Path += Host;
    else if (Pattern.consume_front("%r"))
      Path += std::to_string(Rank);
    else if (Pattern.consume_front("%%"))
      Path += '%';
    else if (Pattern.front() == '%')
      return std::nullopt;
    else {
      Path += Pattern.front();
      Pattern = Pattern.drop_front();
    }
  }
  return Path;
}

bool startsLog(StringRef Start) {
  return Start.starts_with(R"({"event":"process")");
}

void LogWriterTy::open(StringRef Pattern, const ProcessTy &Process) {
  const int Rank = Process.Rank.value_or(0);
  std::string Path =
      expandLogPattern(Pattern, Process.Pid, Process.Host, Rank).value_or("");
  // A log of this name is a file, and not stdout.
  if (Path == "-")
    Path = "./-";
  // The processes of one job get a file each, even if the pattern gives one.
  if (Rank && !Pattern.contains("%p") && !Pattern.contains("%r") &&
      !isStream(Path))
    Path += ".rank" + std::to_string(Rank);
  if (const std::string Choice = chooseOutput(Path, startsLog);
      Choice != Path) {
    warn(printable(Path) +
         " is not a log, and is left as it is; writing the log to " +
         printable(Choice));
    Path = Choice;
  }
  std::error_code Failure = File.open(Path);
  if (Failure == std::errc::device_or_resource_busy)
    Failure =
        File.open(Path = chooseOutput(Path + "." + std::to_string(Process.Pid),
                                      startsLog));
  if (Failure)
    warn("cannot write the log " + printable(Path) + ": " + Failure.message() +
         "; going on without it");
  File.append("process", [&](json::OStream &JSON) {
    JSON.attribute("version", LogVersion);
    addTime(JSON);
    JSON.attribute("pid", Process.Pid);
    JSON.attribute("host", toJSONText(Process.Host));
    if (Process.Rank)
      JSON.attribute("rank", Rank);
    JSON.attribute("program", toJSONText(Process.Executable));
  });
}

void LogWriterTy::write(const StartRecordTy &Start) {
  File.append("start", [&](json::OStream &JSON) {
    JSON.attribute("id", Start.Id);
    addTime(JSON);
    JSON.attribute("thread", Start.Thread);
    JSON.attribute("kind", Start.Kind);
    JSON.attribute("device", Start.Device);
    if (Start.ToDevice >= 0)
      JSON.attribute("to_device", Start.ToDevice);
    JSON.attribute("synchronized", Start.IsSynchronized);
    addLocation(JSON, Start.Location);
    if (!Start.Kernel.empty())
      JSON.attribute("kernel", toJSONText(Start.Kernel));
    if (!Start.Variable.empty())
      JSON.attribute("variable", toJSONText(Start.Variable));
    if (Start.Bytes)
      JSON.attribute("bytes", Start.Bytes);
  });
}

void LogWriterTy::writeEnd(uint64_t Id, StringRef Status) {
  File.append("end", [&](json::OStream &JSON) {
    JSON.attribute("id", Id);
    addTime(JSON);
    JSON.attribute("status", Status);
  });
}

void LogWriterTy::write(const FindingRecordTy &Finding) {
  File.append("finding", [&](json::OStream &JSON) {
    addTime(JSON);
    addFields(JSON, Finding.toJSON());
  });
}

void ReportRecordTy::writeTo(JSONLinesFileTy &File) const {
  // Quoting can double a report, and the summary is in the line twice.
  static char Storage[4 * MaxSize];
  if (!File.isOpen())
    return;
  ArrayStream Line(Storage);
  JSONLinesFileTy::format(Line, "report", [&](json::OStream &JSON) {
    if (Id)
      JSON.attribute("id", Id);
    addTime(JSON);
    JSON.attribute("cause", Cause);
    JSON.attribute("certain", IsCertain);
    JSON.attribute("summary", Summary);
    JSON.attribute("text", Text);
  });
  File.write(Line.str());
}

} // namespace llvm::omp::target::force_sync
