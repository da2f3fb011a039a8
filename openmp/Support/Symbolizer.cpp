//===- Symbolizer.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turning code addresses into source locations.
//
//===----------------------------------------------------------------------===//

#include "Support/Symbolizer.h"
#include "Support/Detached.h"
#include "Support/LoaderLock.h"
#include "Support/Text.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

/// Long enough to read the debug info of a large program from a shared disk.
static constexpr int AnswerTimeoutMs = 30000;

CodeAddressTy findModule(const void *Address, StringRef Executable) {
  CodeAddressTy Result{"", reinterpret_cast<uintptr_t>(Address)};
  auto Visit = [](dl_phdr_info *Info, size_t, void *Data) {
    auto &Result = *static_cast<CodeAddressTy *>(Data);
    for (const ElfW(Phdr) & Segment :
         ArrayRef(Info->dlpi_phdr, Info->dlpi_phnum))
      if (Segment.p_type == PT_LOAD &&
          Result.Offset - Info->dlpi_addr - Segment.p_vaddr < Segment.p_memsz) {
        Result = {Info->dlpi_name, Result.Offset - Info->dlpi_addr};
        return 1;
      }
    return 0;
  };
  if (listObjects(Visit, &Result) && Result.Module.empty())
    Result.Module = Executable;
  return Result;
}

#define FORCE_SYNC_QUOTE(Text) #Text
#define FORCE_SYNC_SPELL(Macro) FORCE_SYNC_QUOTE(Macro)

static std::string findSymbolizerProgram(EnvironmentTy Environment) {
  // As for the sanitizers, an empty setting turns symbolizing off.
  if (const char *Setting = Environment("LLVM_SYMBOLIZER_PATH"))
    return sys::fs::can_execute(Setting) ? Setting : "";
  for (const char *Name :
       {FORCE_SYNC_LLVM_TOOLS "/llvm-symbolizer",
        "llvm-symbolizer-" FORCE_SYNC_SPELL(LLVM_VERSION_MAJOR),
        "llvm-symbolizer"})
    if (ErrorOr<std::string> Path = sys::findProgramByName(Name);
        Path && sys::fs::can_execute(*Path))
      return *Path;
  return "";
}

SymbolizerCommandTy findSymbolizer(EnvironmentTy Environment) {
  return {findSymbolizerProgram(Environment),
          StringRef(Environment("LD_LIBRARY_PATH")).str()};
}

SymbolizerTy::SymbolizerTy(const SymbolizerCommandTy &Command)
    : Program(Command.Program),
      LibraryPathSetting("LD_LIBRARY_PATH=" + Command.LibraryPath) {}

bool SymbolizerTy::start() {
  int Ends[2];
  if (!isAvailable() ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends))
    return false;
  char *const Arguments[] = {Program.data(), nullptr};
  // No more than this: with DEBUGINFOD_URLS it would go to the network.
  char *const Environment[] = {LibraryPathSetting.data(), nullptr};
  const bool HasStarted = startDetached(Arguments, Environment, Ends[1]);
  close(Ends[1]);
  Connection.reset(Ends[0]);
  return HasStarted;
}

void SymbolizerTy::stop() {
  Connection.reset();
  HasFailed = false;
}

StringRef SymbolizerTy::ask(CodeAddressTy Address) {
  const char Quote = Address.Module.contains('"') ? '\'' : '"';
  if (HasFailed || Address.Module.empty() || Address.Module.contains(Quote) ||
      Address.Module.contains('\n'))
    return {};
  HasFailed = true;
  if (Connection.get() < 0 && !start())
    return {};
  const int Socket = Connection.get();
  FixedStream<32> Tail;
  (Tail << Quote << " 0x").write_hex(Address.Offset) << '\n';
  for (StringRef Part : {StringRef(&Quote, 1), Address.Module, Tail.str()})
    if (send(Socket, Part.data(), Part.size(), MSG_NOSIGNAL) < 0)
      return {};

  size_t Size = 0;
  while (!StringRef(Answer, Size).ends_with("\n\n")) {
    pollfd Readable{Socket, POLLIN, 0};
    if (sys::RetryAfterSignal(-1, poll, &Readable, 1, AnswerTimeoutMs) <= 0)
      return {};
    ssize_t Count = sys::RetryAfterSignal(-1, read, Socket, Answer + Size,
                                          sizeof(Answer) - Size);
    if (Count <= 0)
      return {};
    Size += Count;
  }
  HasFailed = false;
  return {Answer, Size - 1};
}

void SymbolizerTy::symbolize(CodeAddressTy Address,
                             function_ref<void(const LocationTy &)> Visit) {
  // Each frame is "function\nfile:line:column\n", with "??" for the unknown.
  for (StringRef Rest = ask(Address); !Rest.empty();) {
    LocationTy Frame;
    StringRef Position;
    std::tie(Frame.Function, Rest) = Rest.split('\n');
    std::tie(Position, Rest) = Rest.split('\n');
    auto [BeforeColumn, Column] = Position.rsplit(':');
    auto [File, Line] = BeforeColumn.rsplit(':');
    if (!Line.getAsInteger(10, Frame.Line) &&
        !Column.getAsInteger(10, Frame.Column) && File != "??")
      Frame.File = sys::path::remove_leading_dotslash(File);
    if (Frame.Function == "??")
      Frame.Function = {};
    Visit(Frame);
  }
}

LocationTy SymbolizerTy::locate(CodeAddressTy Address) {
  std::optional<LocationTy> Innermost;
  symbolize(Address, [&](const LocationTy &Frame) {
    Innermost = Innermost.value_or(Frame);
  });
  return Innermost.value_or(LocationTy());
}

} // namespace llvm::omp::target::force_sync
