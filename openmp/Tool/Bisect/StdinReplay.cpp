//===- StdinReplay.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Giving every run the same standard input.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/StdinReplay.h"
#include "Support/Text.h"
#include "Tool/Common/Files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ompsync {

static constexpr size_t BlockSize = 65536;

static Error hasChanged() {
  return createStringError("the search had another standard input; start a new "
                           "one without --resume");
}

StdinReplayTy::~StdinReplayTy() {
  endRun();
  if (File >= 0)
    close(File);
}

Error StdinReplayTy::open(const std::string &NewPath) {
  Path = NewPath;
  File = ::open(Path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (File < 0)
    return fileError("write", Path, errnoAsErrorCode());
  Size = lseek(File, 0, SEEK_END);
  struct stat Status;
  HasEnded = isatty(STDIN_FILENO) || fstat(STDIN_FILENO, &Status);
  // A file is taken whole, so that the program can seek in it. Of a pipe, what
  // a stored search has had is taken now, to be compared.
  const auto Stored = Size;
  for (pollfd Wait{STDIN_FILENO, POLLIN, 0};
       !HasEnded && (S_ISREG(Status.st_mode) ||
                     (Taken < Stored && poll(&Wait, 1, 1000) > 0));)
    if (Error Err = takeInput())
      return Err;
  if (HasEnded && Stored && Taken && Taken != Stored)
    return hasChanged();
  return Error::success();
}

Error StdinReplayTy::takeInput() {
  char Block[BlockSize];
  const ssize_t Count = read(STDIN_FILENO, Block, sizeof(Block));
  if (Count <= 0) {
    HasEnded = Count == 0 || (errno != EAGAIN && errno != EINTR);
    return Error::success();
  }
  const StringRef Old = StringRef(Block, Count).take_front(Size - Taken),
                  New = StringRef(Block, Count).substr(Old.size());
  if (char Stored[BlockSize]; pread(File, Stored, Old.size(), Taken) < 0 ||
                              StringRef(Stored, Old.size()) != Old)
    return hasChanged();
  Taken += Count;
  Size = std::max(Size, Taken);
  return rt::writeAll(File, New) ? Error::success()
                                 : fileError("write", Path, errnoAsErrorCode());
}

Expected<int> StdinReplayTy::beginRun() {
  int Ends[2] = {-1, -1};
  if (HasEnded)
    Ends[0] = ::open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  else if (!pipe2(Ends, O_CLOEXEC))
    fcntl(Ends[1], F_SETFL, O_NONBLOCK);
  if (Ends[0] < 0)
    return fileError("read", Path, errnoAsErrorCode());
  Pipe = Ends[1];
  Fed = 0;
  return Ends[0];
}

void StdinReplayTy::endRun() {
  if (Pipe >= 0)
    close(std::exchange(Pipe, -1));
}

pollfd StdinReplayTy::getWait() const {
  if (Pipe >= 0 && Fed == Size)
    return {STDIN_FILENO, POLLIN, 0};
  return {Pipe, POLLOUT, 0};
}

Error StdinReplayTy::feed() {
  if (Fed == Size) {
    if (Error Err = takeInput())
      return Err;
  } else {
    char Block[BlockSize];
    const ssize_t Count = pread(File, Block, sizeof(Block), Fed);
    const ssize_t Written = Count > 0 ? write(Pipe, Block, Count) : -1;
    if (Written >= 0)
      Fed += Written;
    else if (Count <= 0 || errno != EAGAIN)
      endRun();
  }
  if (HasEnded && Fed == Size)
    endRun();
  return Error::success();
}

} // namespace ompsync
