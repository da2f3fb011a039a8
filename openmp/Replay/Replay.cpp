//===- Replay.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Makes the children of a replay, and serves them.
//
//===----------------------------------------------------------------------===//

#include "Replay/Replay.h"
#include "Support/Memory.h"
#include "Support/ScopeExit.h"

#include "llvm/Support/Errno.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

namespace llvm::omp::target::force_sync::replay {

double getOwnSeconds() {
  timespec Now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  return static_cast<double>(Now.tv_sec) +
         1e-9 * static_cast<double>(Now.tv_nsec);
}

ReplayTy::~ReplayTy() {
  if (Space)
    Space->destroy();
}

bool ReplayTy::findLauncher() {
  Call.Launcher = {reinterpret_cast<uintptr_t>(Subject.ReturnAddress)};
  Call.FrameEnd = 0;
  auto Visit = [](_Unwind_Context *Frame, void *Data) {
    auto &Call = *static_cast<FallbackCallTy *>(Data);
    if (Call.Launcher.StackPointer) {
      Call.FrameEnd = _Unwind_GetCFA(Frame);
      return _URC_END_OF_STACK;
    }
    if (_Unwind_GetIP(Frame) != Call.Launcher.ReturnAddress)
      return _URC_NO_REASON;
    Call.FrameEnd = Call.Launcher.StackPointer = _Unwind_GetCFA(Frame);
    for (auto [Value, Number] :
         zip(Call.Launcher.Registers, arch::KeptRegisters))
      Value = _Unwind_GetGR(Frame, Number);
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(Visit, &Call);
  return Call.Launcher.StackPointer;
}

bool ReplayTy::read(const HomeTy &Home, RangeTy Range, char *To) {
  if (Home.holdsBuffer())
    return Subject.readDevice(
        Home.Buffer,
        RangeTy::at(Subject.Buffers[Home.Buffer].toDevice(Home, Range.Begin),
                    Range.size()),
        To);
  if (readSafely(Range, To))
    return true;
  std::memset(To, 0, Range.size());
  return !Home.isFilled();
}

void ReplayTy::serve(int Socket, int Process, double Seconds) {
  // The child counts its own processor time. This is for one that is stopped.
  constexpr int PollMs = 100;
  constexpr double Slowest = 20, Grace = 5;
  for (double Silence = 0; Silence < Grace + Slowest * Seconds;) {
    pollfd Readable{Socket, POLLIN, 0};
    if (const int Count = poll(&Readable, 1, PollMs); Count <= 0) {
      // A fork by another thread may have kept the child's end open.
      siginfo_t Info = {};
      if (waitid(P_PID, Process, &Info, WEXITED | WNOHANG | WNOWAIT | __WALL) ||
          Info.si_pid)
        return;
      Silence += Count ? 0 : PollMs / 1000.0;
      continue;
    }
    uintptr_t Chunk = 0;
    if (sys::RetryAfterSignal(-1, recv, Socket, &Chunk, sizeof(Chunk), 0) !=
            sizeof(Chunk) ||
        Chunk % WorkspaceTy::ChunkSize)
      return;
    const bool HasRoom =
        Space->findHomes(RangeTy::at(Chunk, WorkspaceTy::ChunkSize)).empty() ||
        !Chunks.insert(Chunk).second ||
        (CanFetch &&
         Space->fetch(Chunk, [&](const HomeTy &Home, RangeTy Range, char *To) {
           return read(Home, Range, To);
         }));
    send(Socket, &HasRoom, 1, MSG_NOSIGNAL);
  }
}

/// This runs none of the program's fork handlers. The child sends no signal at
/// its end, so the program's own calls of wait do not see it.
static long cloneQuietly() {
  const long Process = syscall(SYS_clone, CLONE_UNTRACED, 0, 0, 0, 0);
  // An emulator can make only the usual kind.
  return Process < 0 && errno == EINVAL
             ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
             : Process;
}

const OutcomeTy &ReplayTy::run(const PlanTy &Plan) {
  OutcomeTy &Outcome = *Space->Outcome;
  std::memset(static_cast<void *>(&Outcome), 0,
              offsetof(OutcomeTy, Accesses) + sizeof(size_t));
  Outcome.End = EndTy::NotStarted;
  Space->Plan = Plan;
  Space->clear(Plan.Output);
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends))
    return Outcome;
  const int Parent = getpid();
  const double Start = getOwnSeconds();
  // The child must never run a handler of the program.
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  const auto Process = static_cast<int>(cloneQuietly());
  if (!Process) {
    Subject.prepareChild();
    runChild(*Space, Call, Ends[1], Parent);
  }
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  ShortestFork = std::min(ShortestFork, getOwnSeconds() - Start);
  close(Ends[1]);
  if (Process > 0) {
    serve(Ends[0], Process, Plan.Seconds);
    // Only an emulator lets the program wait for it, and so free its number.
    rusage Usage = {};
    if (!wait4(Process, nullptr, WNOHANG | __WALL, &Usage)) {
      kill(Process, SIGKILL);
      sys::RetryAfterSignal(-1, wait4, Process, nullptr, __WALL, &Usage);
    }
    for (const timeval Time : {Usage.ru_utime, Usage.ru_stime})
      SecondsOfChildren += static_cast<double>(Time.tv_sec) +
                           1e-6 * static_cast<double>(Time.tv_usec);
  }
  close(Ends[0]);
  return Outcome;
}

static GapTy explain(EndTy End) {
  switch (End) {
  case EndTy::OutOfTime:
    return GapTy::ReplayOutOfTime;
  case EndTy::OutOfMemory:
    return GapTy::ReplayOutOfMemory;
  case EndTy::SystemCall:
  case EndTy::UnknownCall:
    return GapTy::ReplayUnknownCall;
  case EndTy::NotStarted:
    return GapTy::ReplayNotStarted;
  default:
    return GapTy::ReplayCrashed;
  }
}

bool ReplayTy::runBaseline(LessonsTy &Lessons, AllowanceTy Allowance) {
  Gap = GapTy::ReplayNotStarted;
  if (!findLauncher())
    return false;
  arch::initializeSteps();
  if (!arch::canStep())
    return false;
  Space = WorkspaceTy::create(
      findHomes(Subject, Program, Call.Launcher.StackPointer), Allowance.Bytes);
  if (!Space)
    return false;
  Call.Ends = Subject.FallbackEnds;
  Call.Redirections = Program.Redirections;
  Call.TripCount = Subject.TripCount;
  Call.NumTeams = Subject.NumTeams;
  Call.NumThreads = Subject.NumThreads;
  IsOfNewLength = Lessons.SafeLength != Subject.TripCount;
  Plan.Seed = Subject.Number << 32;
  Plan.Seconds = Allowance.Seconds;
  Plan.Output = ImageTy::Baseline;

  constexpr unsigned MaxTries = 5;
  for (unsigned Try = 0; Try < MaxTries; ++Try) {
    Plan.Shape = Lessons.Shape;
    Plan.MaxIterations = Lessons.MaxIterations;
    const OutcomeTy &Outcome = run(Plan);
    End = Outcome.End, Fault = Outcome.Fault;
    HasThreads = Outcome.HasThreads, HasTeams = Outcome.HasTeams;
    HasAsked = Outcome.HasAsked, IsPartial = Outcome.HasLeftOutIterations;
    KeepsHeap |= Outcome.KeepsHeap;
    NumTurns = Outcome.NumTurns;
    const uint64_t Tried =
        IsPartial ? Plan.MaxIterations : Outcome.NumIterations;
    constexpr uint64_t Fewest = 2, Spare = 4, Leap = 1024;
    if (End == EndTy::AskedForShape) {
      Lessons.Shape = ShapeTy::Narrow;
    } else if ((End == EndTy::OutOfTime || End == EndTy::OutOfMemory) &&
               Tried > Fewest) {
      Lessons.MaxIterations =
          std::clamp(std::max(Outcome.NumIterationsDone / Spare, Tried / Leap),
                     Fewest, Tried - 1);
      Space->forgetPieces();
      Chunks.clear();
    } else {
      break;
    }
  }
  Plan.Output = ImageTy::Latest;
  // Watching takes time, and so does a look at what has changed.
  constexpr double Slowdown = 3, ForSteps = 1;
  Plan.Seconds = Plan.Seconds * Slowdown + ForSteps;
  Gap = End != EndTy::Finished ? explain(End)
        : IsPartial            ? std::optional(GapTy::ReplayedInPart)
                               : std::nullopt;
  for (const PieceTy &Piece : Space->getPieces())
    if (const HomeTy &Home = Space->getHome(Piece);
        !Gap && Home.holdsBuffer() && Space->has(ImageTy::Baseline, Piece) &&
        Subject.Buffers[Home.Buffer].Host &&
        !Subject.Buffers[Home.Buffer].IsReached)
      Gap = GapTy::PointerNotFollowed;
  return End == EndTy::Finished;
}

double ReplayTy::takeCost() {
  // After a fork, the program's first write to each of its pages is a fault.
  // What the fork of a large process takes tells how many there are.
  constexpr double OfSmallProcess = 0.003, FaultsPerFork = 20;
  const double Fork = std::exchange(ShortestFork, HUGE_VAL);
  return std::exchange(SecondsOfChildren, 0) +
         (std::isfinite(Fork)
              ? FaultsPerFork * std::max(0.0, Fork - OfSmallProcess)
              : 0);
}

bool ReplayTy::noteLaunchEnd() {
  CanFetch = false;
  return findLauncher();
}

ResultTy &ReplayTy::addResult(ResultTy::KindTy Kind, uintptr_t Address) {
  ResultTy &Result = Results.emplace_back();
  Result.Kind = Kind;
  Result.Address = Address;
  if (const HomeTy *Home = Space->findHome(Address);
      Home && Home->holdsBuffer()) {
    const DataTy &Data = Subject.Buffers[Home->Buffer];
    Result.Buffer = Home->Buffer;
    Result.Offset =
        static_cast<int64_t>((Data.Host ? Data.Host : Data.Device).size() -
                             (Home->Range.End - Address));
  }
  return Result;
}

uint64_t readWord(const PieceTy &Piece, ArrayRef<char> Bytes,
                  uintptr_t Address) {
  const RangeTy Part = RangeTy::at(Address, sizeof(uint64_t)) & Piece.Range;
  uint64_t Word = 0;
  if (Part.size() == sizeof(Word))
    std::memcpy(&Word, &Bytes[Address - Piece.Range.Begin], sizeof(Word));
  else if (Part)
    std::memcpy(reinterpret_cast<char *>(&Word) + (Part.Begin - Address),
                &Bytes[Part.Begin - Piece.Range.Begin], Part.size());
  return Word;
}

void writeWord(const PieceTy &Piece, MutableArrayRef<char> Bytes,
               uintptr_t Address, uint64_t Word) {
  const RangeTy Part = RangeTy::at(Address, sizeof(Word)) & Piece.Range;
  std::memcpy(&Bytes[Part.Begin - Piece.Range.Begin],
              reinterpret_cast<char *>(&Word) + (Part.Begin - Address),
              Part.size());
}

void forEachDifference(
    const PieceTy &Piece, ArrayRef<char> A, ArrayRef<char> B,
    function_ref<bool(uintptr_t, uint64_t, uint64_t)> Visit) {
  if (A.data() == B.data() || !std::memcmp(A.data(), B.data(), A.size()))
    return;
  for (uintptr_t Address = Piece.Range.Begin & -sizeof(uint64_t);
       Address < Piece.Range.End; Address += sizeof(uint64_t))
    if (const uint64_t One = readWord(Piece, A, Address),
        Other = readWord(Piece, B, Address);
        One != Other && !Visit(Address, One, Other))
      return;
}

} // namespace llvm::omp::target::force_sync::replay
