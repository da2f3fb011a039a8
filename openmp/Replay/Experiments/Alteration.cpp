//===- Alteration.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Asks whether some bytes matter, by running the kernel on other ones. One
// child has all of them changed, so a correct kernel takes no more.
//
//===----------------------------------------------------------------------===//

#include "Replay/Experiments/Alteration.h"
#include "Replay/Experiments/Experiments.h"
#include "Replay/Experiments/Observers.h"

#include "llvm/ADT/SetVector.h"

namespace llvm::omp::target::force_sync::replay {

SmallVector<uint32_t> alter(ReplayTy &Replay, ArrayRef<AltererTy> Alterers,
                            std::optional<uint32_t> Buffer) {
  const WorkspaceTy &Space = *Replay.Space;
  Space.clear(ImageTy::Altered);
  SetVector<uint32_t, SmallVector<uint32_t>> Buffers;
  std::vector<char> Bytes;
  for (const PieceTy &Piece : Space.getPieces()) {
    const HomeTy &Home = Space.getHome(Piece);
    if (Buffer && Home.Buffer != Buffer)
      continue;
    const ArrayRef<char> Initial = Space.get(ImageTy::Initial, Piece);
    Bytes.assign(Initial.begin(), Initial.end());
    for (const AltererTy Alterer : Alterers)
      Alterer(Replay, Piece, Bytes);
    if (std::memcmp(Bytes.data(), Initial.data(), Bytes.size()) != 0) {
      Space.set(ImageTy::Altered, Piece, Bytes.data());
      Buffers.insert(Home.Buffer);
    }
  }
  return Buffers.takeVector();
}

/// These are one word before and after each of the two runs.
static ConsequenceTy judge(uint64_t Initial, uint64_t Baseline,
                           uint64_t Altered, uint64_t Latest) {
  const uint64_t Written = (Initial ^ Baseline) | (Altered ^ Latest);
  auto Differs = [&](uint64_t Unit, unsigned Bits) {
    for (; Unit; Unit <<= Bits)
      if (Written & Unit && (Baseline ^ Latest) & Unit)
        return true;
    return false;
  };
  // Each child has its stacks and its heap at other addresses.
  if (!Written || (isAddress(Baseline) && isAddress(Latest)))
    return ConsequenceTy::None;
  return Differs(UINT8_MAX, 8)     ? ConsequenceTy::Sure
         : Differs(UINT32_MAX, 32) ? ConsequenceTy::Unsure
                                   : ConsequenceTy::None;
}

ConsequenceTy runAltered(ReplayTy &Replay, uint32_t StackFill) {
  const WorkspaceTy &Space = *Replay.Space;
  PlanTy Plan = Replay.getPlan();
  Plan.Input = ImageTy::Altered;
  Plan.StackFill = StackFill;
  const EndTy End = Replay.run(Plan).End;
  if (End != EndTy::Finished || Replay.End != EndTy::Finished) {
    if (End == EndTy::Crashed || End == EndTy::Finished)
      return End == Replay.End ? ConsequenceTy::None : ConsequenceTy::Sure;
    // That may be the other bytes' doing, or a busy machine's.
    return End == EndTy::NotStarted ? ConsequenceTy::None
                                    : ConsequenceTy::Unsure;
  }
  ConsequenceTy Worst = ConsequenceTy::None;
  for (const PieceTy &Piece : Space.getPieces()) {
    const ArrayRef<char> Initial = Space.get(ImageTy::Initial, Piece),
                         Altered = Space.get(ImageTy::Altered, Piece),
                         Latest = Space.get(ImageTy::Latest, Piece);
    if (const HomeTy &Home = Space.getHome(Piece); !Home.isFilled()) {
      if (Space.has(ImageTy::Altered, Piece) && Latest != Altered)
        Worst = std::max(Worst, ConsequenceTy::Unsure);
    } else if (Home.holdsBuffer()) {
      forEachDifference(
          Piece, Space.get(ImageTy::Baseline, Piece), Latest,
          [&](uintptr_t At, uint64_t One, uint64_t Other) {
            Worst = std::max(Worst, judge(readWord(Piece, Initial, At), One,
                                          readWord(Piece, Altered, At), Other));
            return Worst != ConsequenceTy::Sure;
          });
    }
  }
  return Worst;
}

const OutcomeTy &watchAltered(ReplayTy &Replay, uint64_t MaxSteps,
                              bool IsReversed) {
  PlanTy Plan = Replay.getPlan();
  Plan.MakeObserver = makeAlteredWatcher;
  Plan.MaxSteps = MaxSteps;
  Plan.NumTurns = Replay.NumTurns;
  Plan.IsReversed = IsReversed;
  return Replay.run(Plan);
}

/// Returns the offset of the first altered byte that a result's statement
/// reads.
static int64_t findAltered(const ReplayTy &Replay, const ResultTy &Result) {
  const WorkspaceTy &Space = *Replay.Space;
  for (const PieceTy &Piece : Space.getPieces())
    if (const RangeTy Read = Result.Statements.front().Range & Piece.Range)
      for (uintptr_t At = Read.Begin; At < Read.End; ++At)
        if (Space.get(ImageTy::Initial, Piece)[At - Piece.Range.Begin] !=
            Space.get(ImageTy::Altered, Piece)[At - Piece.Range.Begin])
          return Result.Offset + static_cast<int64_t>(At - Result.Address);
  return Result.Offset;
}

void blameReads(ReplayTy &Replay, AltererTy Alterer, ResultTy::KindTy Kind) {
  constexpr size_t MaxBuffers = 16, MaxSteps = 20000;
  const SmallVector<uint32_t> Buffers = alter(Replay, Alterer);
  if (Buffers.size() > 2 && runAltered(Replay) == ConsequenceTy::None)
    return;
  if (Buffers.size() > MaxBuffers && !Replay.Gap)
    Replay.Gap = GapTy::InputNotNamed;
  for (const uint32_t Buffer : ArrayRef(Buffers).take_front(MaxBuffers)) {
    // What the host has written but not uploaded is unwritten on the device
    // too.
    if (any_of(Replay.Results, [&](const ResultTy &Result) {
          return Result.Kind == ResultTy::Stale && Result.Buffer == Buffer;
        }))
      continue;
    alter(Replay, Alterer, Buffer);
    const ConsequenceTy Consequence = runAltered(Replay);
    if (Consequence == ConsequenceTy::None)
      continue;
    const auto &Uses = watchAltered(Replay, MaxSteps).Accesses;
    const AccessTy *Read = find_if(
        Uses, [](const AccessTy &Use) { return Use.Watch == AlteredBytes; });
    if (Read != Uses.end()) {
      ResultTy &Result = Replay.addResult(Kind, Read->Range.Begin);
      Result.Statements = {*Read};
      Result.ElementSize = Read->Size <= sizeof(double) ? Read->Size : 0;
    } else if (Consequence == ConsequenceTy::Sure) {
      Replay.addResult(Kind, 0).Buffer = Buffer;
    } else {
      continue;
    }
    if (ResultTy &Result = Replay.Results.back(); Kind == ResultTy::Stale)
      Result.HostStatement = Replay.Subject.takeWriter(
          Buffer, Result.Address ? findAltered(Replay, Result) : -1);
  }
}

/// Where the kernel writes, what the host has changed is no longer the newest.
/// The run on other bytes shows even a write of the value that was there.
static void noteWrites(ReplayTy &Replay) {
  const WorkspaceTy &Space = *Replay.Space;
  for (const PieceTy &Piece : Space.getPieces()) {
    const HomeTy &Home = Space.getHome(Piece);
    if (!Home.holdsBuffer())
      continue;
    auto Differ = [&](ImageTy One, ImageTy Other, uintptr_t Offset) {
      const uintptr_t Word = (Piece.Range.Begin + Offset) & -sizeof(uint64_t);
      return readWord(Piece, Space.get(One, Piece), Word) !=
             readWord(Piece, Space.get(Other, Piece), Word);
    };
    Replay.Subject.noteWritten(
        Home.Buffer,
        RangeTy::at(Replay.Subject.Buffers[Home.Buffer].toDevice(
                        Home, Piece.Range.Begin),
                    Piece.Range.size()),
        [&](uintptr_t Offset) {
          return Differ(ImageTy::Initial, ImageTy::Baseline, Offset) ||
                 Differ(ImageTy::Altered, ImageTy::Latest, Offset);
        });
  }
}

void lookForBadInput(ReplayTy &Replay) {
  if (Replay.Subject.IsUnified)
    return;
  alter(Replay,
        {alterHostAddresses, alterSurroundings, alterUnwritten, alterStale});
  if (Replay.End == EndTy::Finished &&
      runAltered(Replay, OtherWord) == ConsequenceTy::None)
    return noteWrites(Replay);
  lookForHostAddresses(Replay);
  lookOutOfBounds(Replay);
  blameReads(Replay, alterStale, ResultTy::Stale);
  blameReads(Replay, alterUnwritten, ResultTy::Uninitialized);
  if (Replay.Results.empty())
    lookForUnwrittenPrivates(Replay);
  if (Replay.End == EndTy::Finished && !alter(Replay, alterStale).empty()) {
    runAltered(Replay);
    noteWrites(Replay);
  }
}

void alterStale(ReplayTy &Replay, const PieceTy &Piece,
                MutableArrayRef<char> Bytes) {
  if (const HomeTy &Home = Replay.Space->getHome(Piece); Home.holdsBuffer())
    Replay.Subject.addNewerHostBytes(
        Home.Buffer,
        RangeTy::at(Replay.Subject.Buffers[Home.Buffer].toDevice(
                        Home, Piece.Range.Begin),
                    Bytes.size()),
        Bytes.data());
}

} // namespace llvm::omp::target::force_sync::replay
