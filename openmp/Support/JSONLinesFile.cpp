//===- JSONLinesFile.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A file of JSON Lines that never gets in the program's way.
//
//===----------------------------------------------------------------------===//

#include "Support/JSONLinesFile.h"
#include "Support/Text.h"

#include "llvm/ADT/SmallString.h"

#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

JSONLinesFileTy::~JSONLinesFileTy() {
  if (File >= 0)
    close(File);
}

std::error_code JSONLinesFileTy::open(const std::string &Path) {
  // Without O_NONBLOCK, a named pipe that nobody reads would hang the program.
  int New =
      ::open(Path.c_str(),
             O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
  if (New < 0)
    return errnoAsErrorCode();
  fcntl(New, F_SETFL, O_APPEND);
  struct stat Status = {};
  fstat(New, &Status);
  IsPipe = S_ISFIFO(Status.st_mode);
  if (S_ISREG(Status.st_mode)) {
    // A file system that cannot lock gives another error, and is used anyway.
    const bool IsBusy = flock(New, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    if (IsBusy || ftruncate(New, 0)) {
      std::error_code Cause =
          IsBusy ? make_error_code(std::errc::device_or_resource_busy)
                 : errnoAsErrorCode();
      close(New);
      return Cause;
    }
    if (rlimit Limit; !getrlimit(RLIMIT_FSIZE, &Limit))
      SizeLimit = Limit.rlim_cur;
  }
  Name = Path;
  File = New;
  IsOpen = true;
  return {};
}

void JSONLinesFileTy::format(raw_ostream &OS, StringRef Event,
                             FieldsTy Fields) {
  json::OStream JSON(OS);
  JSON.object([&] {
    JSON.attribute("event", Event);
    Fields(JSON);
  });
  OS << '\n';
}

void JSONLinesFileTy::append(StringRef Event, FieldsTy Fields) {
  if (!isOpen())
    return;
  SmallString<512> Line;
  raw_svector_ostream OS(Line);
  format(OS, Event, Fields);
  write(Line);
}

/// A reader that has gone must not kill the program with SIGPIPE.
static bool writeToPipe(int File, StringRef Line) {
  sigset_t Pipe, Mask;
  sigemptyset(&Pipe);
  sigaddset(&Pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &Pipe, &Mask);
  const bool IsWritten = writeAll(File, Line);
  const int Cause = errno;
  if (const timespec NoWait = {}; !IsWritten && Cause == EPIPE)
    sigtimedwait(&Pipe, nullptr, &NoWait);
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
  errno = Cause;
  return IsWritten;
}

void JSONLinesFileTy::write(StringRef Line) {
  if (!isOpen())
    return;
  const bool Fits = (Size += Line.size()) <= SizeLimit;
  if (Fits && (IsPipe ? writeToPipe(File, Line) : writeAll(File, Line)))
    return;
  const int Cause = Fits ? errno : EFBIG;
  if (!IsOpen.exchange(false))
    return;
  FixedStream<2048> Warning;
  startMessage(Warning) << "warning: cannot write " << Printable{Name} << ": "
                        << describeError(Cause) << "; going on without it\n";
  writeAll(STDERR_FILENO, Warning.str());
}

} // namespace llvm::omp::target::force_sync
