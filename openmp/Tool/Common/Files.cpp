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

Error writeFile(StringRef Path, function_ref<Error(raw_ostream &)> Write) {
  // A link, a pipe or a device, such as /dev/stdout, must not be replaced.
  sys::fs::file_status Status;
  const bool IsInPlace =
      Path == "-" || (!sys::fs::status(Path, Status, /*follow=*/false) &&
                      !sys::fs::is_regular_file(Status));
  const std::string Partial = (Path + (IsInPlace ? "" : ".partial")).str();
  std::error_code Failure;
  raw_fd_ostream OS(Partial, Failure);
  if (Failure)
    return fileError("write", Path, Failure);
  Error Err = Write(OS);
  OS.flush();
  Failure = OS.error();
  OS.clear_error();
  if (!IsInPlace && !Err && !Failure)
    Failure = sys::fs::rename(Partial, Path);
  if (!IsInPlace)
    (void)sys::fs::remove(Partial);
  if (Err)
    return Err;
  return Failure ? fileError("write", Path, Failure) : Error::success();
}

Error writeFile(StringRef Path, StringRef Text) {
  return writeFile(Path, [&](raw_ostream &OS) {
    OS << Text;
    return Error::success();
  });
}

} // namespace ompsync
