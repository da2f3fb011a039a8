//===- HostAddresses.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Looks for a host's address in a kernel's data that the kernel follows. A
// child gets each of them moved to where nothing is, so a use of one is a
// crash.
//
//===----------------------------------------------------------------------===//

#include "Replay/Experiments/Alteration.h"

namespace llvm::omp::target::force_sync::replay {

/// No process has memory at an address with these bits.
static constexpr uint64_t Poison = ~uint64_t{0} << 47;

static bool isInDeviceData(const WorkspaceTy &Space, uintptr_t Address) {
  return any_of(
      Space.findHomes(RangeTy::at(Address - 1, 2)),
      [](const HomeTy &Home) { return Home.Kind == HomeTy::DeviceAddress; });
}

void alterHostAddresses(ReplayTy &Replay, const PieceTy &Piece,
                        MutableArrayRef<char> Bytes) {
  constexpr size_t MaxOfAPiece = 64;
  const HomeTy &Home = Replay.Space->getHome(Piece);
  // On the host device, what a kernel has allocated looks like the host's.
  if (!Home.isFilled() || Replay.KeepsHeap)
    return;
  size_t NumAsked = 0;
  for (uintptr_t At = alignTo(Piece.Range.Begin, sizeof(At));
       At + sizeof(At) <= Piece.Range.End && NumAsked < MaxOfAPiece;
       At += sizeof(At)) {
    uint64_t Word;
    std::memcpy(&Word, &Bytes[At - Piece.Range.Begin], sizeof(Word));
    if (!PlausibleAddresses.contains(Word))
      continue;
    ++NumAsked;
    const auto *Segment = Replay.Program.findSegment(Word);
    // The runtime translates the address of a function.
    if ((Segment && Segment->IsExecutable) ||
        isInDeviceData(*Replay.Space, Word) ||
        Replay.HarmlessWords.count(Word) ||
        (Home.holdsBuffer()
             ? !Replay.Subject.hasComeFromHost(
                   Home.Buffer,
                   Replay.Subject.Buffers[Home.Buffer].toDevice(Home, At), Word)
             : is_contained(Replay.Subject.Translated, Word)) ||
        !Replay.Subject.isOfHostAlone(Word))
      continue;
    writeWord(Piece, Bytes, At, Word | Poison);
  }
}

void lookForHostAddresses(ReplayTy &Replay) {
  constexpr unsigned MaxTries = 8;
  const WorkspaceTy &Space = *Replay.Space;
  PlanTy Plan = Replay.getPlan();
  Plan.Input = ImageTy::Altered;
  for (unsigned Try = 0;
       Try < MaxTries && !alter(Replay, alterHostAddresses).empty(); ++Try) {
    const OutcomeTy &Outcome = Replay.run(Plan);
    const AccessTy Fault = Outcome.Fault;
    if (Outcome.End != EndTy::Crashed || Fault.Range.Begin < Poison)
      return;
    // The word that is nearest to the fault has led there. An index is seldom
    // negative.
    uintptr_t Place = 0, Pointer = 0, Distance = UINTPTR_MAX;
    for (const PieceTy &Piece : Space.getPieces())
      forEachDifference(Piece, Space.get(ImageTy::Initial, Piece),
                        Space.get(ImageTy::Altered, Piece),
                        [&](uintptr_t At, uint64_t Word, uint64_t Poisoned) {
                          constexpr uintptr_t Penalty = 64;
                          const uintptr_t Own =
                              Poisoned <= Fault.Range.Begin
                                  ? Fault.Range.Begin - Poisoned
                                  : (Poisoned - Fault.Range.Begin) * Penalty;
                          if (Own < Distance)
                            Place = At, Pointer = Word, Distance = Own;
                          return true;
                        });
    // A pointer to a section that starts further on lies outside its buffer.
    if (isInDeviceData(Space,
                       Fault.Range.Begin - (Pointer | Poison) + Pointer)) {
      Replay.HarmlessWords.insert(Pointer);
      continue;
    }
    Replay.addResult(ResultTy::HostPointer, Place).Statements = {Fault};
    return;
  }
}

} // namespace llvm::omp::target::force_sync::replay
