//===- Files.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Small helpers for files.
//
//===----------------------------------------------------------------------===//

#include "Tool/Common/Files.h"
#include "Formats/Log.h"
#include "Tool/Common/Console.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace ompsync {

std::string joinPath(StringRef Folder, const Twine &Name) {
  SmallString<128> Path(Folder);
  sys::path::append(Path, Name);
  return Path.str().str();
}

Error fileError(StringRef Verb, StringRef Path, std::error_code Cause) {
  return createStringError("cannot " + Verb + " " + quote(Path) + ": " +
                           Cause.message());
}

Error writeFile(StringRef Path, StringRef Text) {
  return rt::writeOutput(Path.str(), [&](raw_ostream &OS) {
    OS << Text;
    return Error::success();
  });
}

std::string expandOutputName(const std::string &Pattern) {
  const rt::ProcessTy Process(getenv);
  return rt::expandLogPattern(Pattern, Process.Pid, Process.Host,
                              Process.Rank.value_or(0))
      .value_or(Pattern);
}

Expected<std::string> chooseOutput(const std::string &Path,
                                   rt::IsOursTy IsOurs) {
  const std::string Choice = rt::chooseOutput(Path, IsOurs);
  if (std::error_code Failure = rt::checkOutput(Choice))
    return fileError("write", Choice, Failure);
  if (Choice != Path)
    printWarning(quote(Path) +
                 " holds something else, and is left as it is; writing to " +
                 quote(Choice));
  return Choice;
}

Expected<std::string> chooseJSONOutput(const std::string &Path) {
  return chooseOutput(Path, [](StringRef Text) {
    return !rt::startsLog(Text) && !errorToBool(json::parse(Text).takeError());
  });
}

} // namespace ompsync
