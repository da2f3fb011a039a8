//===- Files.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Small helpers for files.
//
//===----------------------------------------------------------------------===//

#include "Tool/Files.h"
#include "Tool/Console.h"

#include "llvm/Support/FileSystem.h"

namespace ompsync {

std::string joinPath(StringRef Folder, const Twine &Name) {
  return (Folder + "/" + Name).str();
}

WordsTy listFolder(StringRef Folder) {
  WordsTy Paths;
  std::error_code Failure;
  for (sys::fs::directory_iterator Entry(Folder, Failure), End;
       !Failure && Entry != End; Entry.increment(Failure))
    Paths.push_back(Entry->path());
  sort(Paths);
  return Paths;
}

std::unique_ptr<MemoryBuffer> readFile(const Twine &Path) {
  auto Buffer = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  return Buffer ? std::move(*Buffer) : MemoryBuffer::getMemBuffer("");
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

std::optional<json::Object> parseObject(StringRef Line) {
  // Our formats are flat, and the parser recurses on whatever it is given.
  constexpr size_t MaxOpenings = 4096;
  if (Line.count('[') + Line.count('{') > MaxOpenings)
    return std::nullopt;
  std::optional<json::Value> Value = expectedToStdOptional(json::parse(Line));
  if (!Value || !Value->getAsObject())
    return std::nullopt;
  return std::move(*Value->getAsObject());
}

} // namespace ompsync
