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

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <fstream>

namespace llvm::omp::target::force_sync {

Error readLog(const std::string &Path, LogVisitorTy &Visitor) {
  std::ifstream Log(Path);
  if (!Log || sys::fs::is_directory(Path))
    return createStringError("cannot read " + printable(Path) + ": " +
                             strerror(Log ? EISDIR : errno));
  bool HasProcess = false;
  std::string Text;
  for (uint64_t Number = 1; std::getline(Log, Text); ++Number) {
    auto Place = [&] {
      return formatv("{0}:{1}: ", printable(Path), Number).str();
    };
    StringRef Line = StringRef(Text).trim();
    Line.consume_front("\xEF\xBB\xBF");
    if (Line.empty())
      continue;
    std::optional<json::Object> Entry = parseObject(Line);
    if (!Entry && Log.eof() && (HasProcess || Line.starts_with("{\"event\""))) {
      Visitor.visitDamage(Place() +
                          "the last line was cut off, and is left out");
    } else if (Entry && Entry->getString("event") == "process") {
      if (Entry->getInteger("version") != LogVersion)
        return createStringError(
            Place() + "this log's version needs a later release of omp-sync");
      HasProcess = true;
      Visitor.visitProcess(*Entry);
    } else if (!HasProcess) {
      return createStringError(
          Place() + "this is not a log; write one with `omp-sync run --log`");
    } else if (!Entry) {
      Visitor.visitDamage(Place() +
                          "this line is not a JSON object, and is left out");
    } else if (Error Err = Visitor.visitEntry(std::move(*Entry))) {
      return createStringError(Place() + toString(std::move(Err)));
    }
  }
  if (!HasProcess)
    Visitor.visitDamage(printable(Path) + " is empty");
  return Error::success();
}

} // namespace llvm::omp::target::force_sync
