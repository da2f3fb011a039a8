//===- Replay.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The replay of one launch. It runs the kernel's CPU version in one child after
// another, each from the device's bytes before the launch.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_REPLAY_H
#define OMPSYNC_REPLAY_REPLAY_H

#include "Core/Gaps.h"
#include "Replay/Child/StandIn.h"
#include "Replay/Verdicts/Race.h"
#include "Replay/Verdicts/Values.h"

#include "llvm/ADT/DenseSet.h"

#include <cmath>

namespace llvm::omp::target::force_sync {
struct CallStackTy;
} // namespace llvm::omp::target::force_sync

namespace llvm::omp::target::force_sync::replay {

/// This is a buffer of the launch's device.
struct DataTy {
  RangeTy Device;
  /// This is the host's end, if it has one. It matches the end of the device's.
  RangeTy Host;
  /// An argument or the kernel's code has the host's address of it.
  bool IsKnownByHostAddress = false;
  /// The kernel was seen to be able to reach it.
  bool IsReached = false;
  /// The launch's own construct has made it, so nothing else uses it.
  bool IsOwn = false;
  bool IsOnStack = false, IsPrivate = false, IsSection = false;
  /// It has guard zones of these sizes.
  uint32_t FrontGuard = 0, BackGuard = 0;
  /// Unless this is zero, its unwritten bytes were filled with it.
  uint32_t UnwrittenWord = 0;

  /// Returns the device's address of the byte at \p Address of \p Home.
  uintptr_t toDevice(const HomeTy &Home, uintptr_t Address) const {
    return Device.End - (Home.Range.End - Address);
  }
};

/// This is all that a replay is told of its launch.
class SubjectTy {
public:
  const void *ReturnAddress = nullptr;
  ArrayRef<uintptr_t> FallbackEnds;
  /// Code that follows the construct may store before the fallback has ended.
  bool IsMixedWithLaterCode = false;
  uint64_t Number = 0, TripCount = 0;
  uint32_t NumTeams = 0, NumThreads = 0;
  bool IsUnified = false;
  std::vector<DataTy> Buffers;
  std::vector<RangeTy> Firstprivates;
  /// These arguments are pointers to the host's memory, which is not mapped.
  /// Each range is as much as is known to belong to the same variable.
  std::vector<RangeTy> UnmappedPointers;
  /// The runtime translates these addresses wherever the kernel finds them.
  std::vector<uintptr_t> Translated;

  /// Reads what the kernel is going to find, and after its end what it has
  /// left.
  virtual bool readDevice(size_t Buffer, RangeTy Range, char *To) = 0;
  /// Returns whether anything but the kernel may have written it since it
  /// began.
  virtual bool hasOtherWriter(size_t Buffer) = 0;
  /// Puts over \p Bytes, which are the device's, those that the host has
  /// written since they were last copied.
  virtual void addNewerHostBytes(size_t Buffer, RangeTy Range, char *Bytes) = 0;
  /// Returns the statement of the host that has written the byte at \p Offset,
  /// or with none any byte, if that was seen. No later kernel is blamed for
  /// these.
  virtual CallStackTy *takeWriter(size_t Buffer, int64_t Offset) = 0;
  /// The kernel writes the words of \p Range at whose offsets \p IsWritten
  /// holds.
  virtual void noteWritten(size_t Buffer, RangeTy Range,
                           function_ref<bool(uintptr_t)> IsWritten) = 0;
  /// Returns whether a copy, and no kernel, has put \p Word at \p Address.
  virtual bool hasComeFromHost(size_t Buffer, uintptr_t Address,
                               uint64_t Word) = 0;
  /// Returns whether the host can read \p Address, and a device could not.
  virtual bool isOfHostAlone(uintptr_t Address) = 0;
  /// Returns whether \p Range lies within one static variable.
  virtual bool isOneVariable(RangeTy Range) = 0;
  /// Returns whether a compiler has made both of one place in the source.
  virtual bool isOneExpression(const AccessTy &A, const AccessTy &B) = 0;
  /// Returns whether the kernel's source asks which device it is on.
  virtual bool asksWhereItRuns() = 0;
  virtual SpellingTy findSpelling(const AccessTy &Store) = 0;
  /// Returns whether the source shows that \p Access is meant for \p Buffer,
  /// and not for \p Other.
  virtual bool isSpelledAs(const AccessTy &Access, size_t Buffer,
                           std::optional<size_t> Other) = 0;

  /// A child calls this first.
  virtual void prepareChild() = 0;

protected:
  ~SubjectTy() = default;
};

/// This is what an experiment has found.
struct ResultTy {
  enum KindTy : uint8_t {
    Race,
    Differs,
    Stale,
    Uninitialized,
    UninitializedPrivate,
    Overread,
    Overrun,
    HostPointer,
    /// The host's address is an argument.
    HostArgument
  } Kind;
  enum LevelTy : uint8_t { Certain, Possible, Lead } Level = Possible;
  /// This is empty for memory that is in no buffer.
  std::optional<size_t> Buffer;
  /// This is the address in the child, and its offset in the buffer.
  uintptr_t Address = 0;
  int64_t Offset = 0;
  /// This is the size of an element, or zero if that is not known.
  unsigned ElementSize = 0;
  SmallVector<AccessTy, 2> Statements;

  RaceCauseTy Cause = RaceCauseTy::Update;
  std::string OnCPU, OnDevice;
  bool TurnsOnRounding = false;
  /// The kernel has used at least the offsets from the first up to the second.
  std::pair<int64_t, int64_t> Used;
  /// With zeros in this buffer, it stays within its bounds.
  std::optional<size_t> IndexBuffer;
  /// This is the host's write of stale data, if it was seen.
  CallStackTy *HostStatement = nullptr;
};

/// This is what one replay of a kernel teaches the next.
struct LessonsTy {
  ShapeTy Shape = ShapeTy::Wide;
  uint64_t MaxIterations = 0;
  /// With so many iterations, a replay has found nothing.
  std::optional<uint64_t> SafeLength;
};

struct AllowanceTy {
  /// These are for the first child, and the others get what they need to do the
  /// same.
  double Seconds;
  uint64_t Bytes;
};

class ReplayTy {
public:
  ReplayTy(SubjectTy &Subject, const ProgramTy &Program)
      : Subject(Subject), Program(Program) {}
  ReplayTy(const ReplayTy &) = delete;
  ~ReplayTy();

  /// Runs the kernel as it is, or a part of it. Returns whether it has ended.
  bool runBaseline(LessonsTy &Lessons, AllowanceTy Allowance);
  /// The launch is over, so no more of its input can be fetched. Returns
  /// whether children can still be made.
  bool noteLaunchEnd();

  /// This is the baseline's, for an experiment to change.
  PlanTy getPlan() const { return Plan; }
  /// The outcome holds until the next run.
  const OutcomeTy &run(const PlanTy &Plan);

  ResultTy &addResult(ResultTy::KindTy Kind, uintptr_t Address);

  /// Returns the seconds that the children since the last call have cost,
  /// beyond the parent's own.
  double takeCost();

  SubjectTy &Subject;
  const ProgramTy &Program;
  WorkspaceTy *Space = nullptr;
  /// These are of the baseline.
  EndTy End = EndTy::NotStarted;
  AccessTy Fault;
  bool HasThreads = false, HasTeams = false, HasAsked = false,
       IsPartial = false;
  /// This or an earlier kernel has left blocks on the device's heap.
  bool KeepsHeap = false;
  /// The slowest experiments are made once for each length of a kernel's loop.
  bool IsOfNewLength = false;
  uint64_t NumTurns = 0;

  /// These look like addresses of the host, and lead to buffers.
  DenseSet<uint64_t> HarmlessWords;

  std::vector<ResultTy> Results;
  /// Something was not looked at, for this reason.
  std::optional<GapTy> Gap;

private:
  bool findLauncher();
  bool read(const HomeTy &Home, RangeTy Range, char *To);
  void serve(int Socket, int Process, double Seconds);

  FallbackCallTy Call;
  PlanTy Plan;
  bool CanFetch = true;
  double ShortestFork = HUGE_VAL, SecondsOfChildren = 0;
  DenseSet<uintptr_t> Chunks;
};

/// Returns where the child is to have which data.
std::vector<HomeTy> findHomes(const SubjectTy &Subject,
                              const ProgramTy &Program, uintptr_t StackPointer);

/// Calls \p Visit with each aligned word in which two versions of \p Piece
/// differ, until it returns false. The bytes that the piece lacks are zeros.
void forEachDifference(
    const PieceTy &Piece, ArrayRef<char> A, ArrayRef<char> B,
    function_ref<bool(uintptr_t Address, uint64_t A, uint64_t B)> Visit);
uint64_t readWord(const PieceTy &Piece, ArrayRef<char> Bytes,
                  uintptr_t Address);

void writeWord(const PieceTy &Piece, MutableArrayRef<char> Bytes,
               uintptr_t Address, uint64_t Word);

/// Returns the calling thread's processor time, which other work on the machine
/// does not stretch.
double getOwnSeconds();

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_REPLAY_H
