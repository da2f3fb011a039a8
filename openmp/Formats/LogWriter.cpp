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

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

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

bool isLog(const std::string &Path) {
  constexpr StringLiteral Start = R"({"event":"process")";
  if (!sys::fs::is_regular_file(Path))
    return false;
  auto Head = MemoryBuffer::getFileSlice(Path, Start.size(), /*Offset=*/0);
  return Head && (*Head)->getBuffer() == Start;
}

void LogWriterTy::open(StringRef Pattern, const ProcessTy &Process) {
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
