//===- LogReader.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reads the log.
//
//===----------------------------------------------------------------------===//

#include "Formats/Log.h"
#include "Support/LineReader.h"

namespace llvm::omp::target::force_sync {

Error readLog(std::istream &Log, StringRef Path, LogVisitorTy &Visitor) {
  // Four times the longest that the runtime writes.
  constexpr size_t MaxLineSize = size_t{1} << 20;
  bool HasProcess = false;
  auto ReadLine = [&](StringRef Line, uint64_t Number, bool IsWhole) -> Error {
    auto LeaveOut = [&](StringRef Reason) {
      Visitor.visitDamage(printable(Path) + ":" + Twine(Number) + ": " +
                          Reason + ", and is left out");
      return Error::success();
    };
    Line.consume_front("\xEF\xBB\xBF");
    Line = Line.trim();
    if (Line.empty())
      return Error::success();
    std::optional<json::Object> Entry = parseObject(Line);
    if (!Entry && !IsWhole && (HasProcess || Line.starts_with("{\"event\"")))
      return LeaveOut("the last line was cut off");
    if (Entry && Entry->getString("event") == "process") {
      if (Entry->getInteger("version") != LogVersion)
        return createStringError(
            "this log's version needs a later release of omp-sync");
      HasProcess = true;
      Visitor.visitProcess(*Entry);
      return Error::success();
    }
    if (!HasProcess)
      return createStringError(
          "this is not a log; write one with `omp-sync run --log`");
    return Entry ? Visitor.visitEntry(std::move(*Entry), Line)
                 : LeaveOut("this line is not a JSON object");
  };
  if (Error Err = forEachLine(Log, MaxLineSize, ReadLine))
    return createStringError(printable(Path) + ":" + toString(std::move(Err)));
  if (!HasProcess)
    Visitor.visitDamage(printable(Path) + " is empty");
  return Error::success();
}

} // namespace llvm::omp::target::force_sync
