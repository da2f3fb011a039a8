//===- SuspectFinder.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds bytes that several threads change, by comparing memory between their
// turns. So the kernel runs at full speed, however far apart the iterations
// are.
//
//===----------------------------------------------------------------------===//

#include "Replay/Experiments/Observers.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
class SuspectFinderTy final : public ObserverTy {
public:
  SuspectFinderTy() {
    const WorkspaceTy &Space = *Child.Space;
    Large = static_cast<AreaTy *>(
        allocateInChild((Space.getPieces().size() + 1) * sizeof(AreaTy)));
    uint64_t NumBytes = 1, End = 1;
    for (const PieceTy &Piece : Space.getPieces())
      End = Piece.Offset + Piece.Range.size();
    auto *Marks = static_cast<uint8_t *>(allocateInChild(End));
    for (const PieceTy &Piece : Space.getPieces()) {
      const HomeTy &Home = Space.getHome(Piece);
      if (!Home.holdsResults() || !Space.has(ImageTy::Baseline, Piece))
        continue;
      const AreaTy Area{Piece.Range,
                        Space.set(Child.Plan->Output, Piece,
                                  Space.get(ImageTy::Initial, Piece).data()),
                        Marks + Piece.Offset, Home.Range};
      if (Home.Range.size() <= SmallSize && !Small.isFull()) {
        Small.add(Area);
      } else {
        Large[NumLarge++] = Area;
        NumBytes += Piece.Range.size();
      }
    }
    // Two colliding iterations go unseen only if no look falls between them.
    constexpr uint64_t BytesToCompare = 128 << 20, FewestLooks = 16;
    TurnsPerLook =
        1 +
        Child.Plan->NumTurns /
            std::max(FewestLooks, IsScattered ? 0 : BytesToCompare / NumBytes);
  }

  void threadsStarting(RangeTy Range, bool IsOfTeam) override {
    if (!isLookingClosely() && IsOfTeam)
      return;
    FramesTy &Own = Frames[IsOfTeam];
    Range = Range & RangeTy::at(Range.Begin, FramesSize);
    Own.Area = {Range, Own.Old, Own.Marks, Range, IsOfTeam, /*IsFrames=*/true};
    std::memcpy(Own.Old, Range.getPointer(), Range.size());
    std::memset(Own.Marks, 0, Range.size());
  }

  void turnBegan(const ThreadIdTy &Id) override {
    if (Id.Team != Now.Team)
      FirstTurnOfTeam = Id.Turn;
    Now = Id;
  }

  void turnEnded(const ThreadIdTy &) override {
    const bool IsAlone =
        Now.Team == ThreadIdTy::None && Now.Thread == ThreadIdTy::None;
    if (isLookingClosely())
      lookAtSmall(/*Counts=*/!IsAlone, /*CountsInTeam=*/true);
    if (Now.Turn % TurnsPerLook == 0 || Now.Turn + 1 == Child.Plan->NumTurns)
      for (const AreaTy &Area : ArrayRef(Large, NumLarge))
        look(Area, /*Counts=*/!IsAlone || TurnsPerLook > 1,
             /*IsOnceEnough=*/false);
  }

  void reductionBegan(GuardKindTy) override {
    if (isLookingClosely())
      lookAtSmall(/*Counts=*/true, /*CountsInTeam=*/true);
  }

  void reductionEnded(GuardKindTy Kind) override {
    if (isLookingClosely())
      lookAtSmall(Kind == GuardKindTy::ReductionInTeam, /*CountsInTeam=*/false);
  }

  /// A later thread may take another lock.
  void lockReleased(const ThreadIdTy &, LockSetTy) override {
    for (WatchTy &Suspect : Child.Outcome->Suspects)
      if (Suspect.WasChangedTwice)
        Suspect.LastTurn = UINT64_MAX;
  }

private:
  static constexpr size_t SmallSize = 256, FramesSize = 16 << 10;

  struct AreaTy {
    RangeTy Range;
    char *Old;
    /// Each byte has the mark of the team that has last changed it, or zero.
    uint8_t *Marks;
    /// This is the variable that it is a part of.
    RangeTy Whole;
    bool IsOfTeam = false, IsFrames = false;
  };
  struct FramesTy {
    AreaTy Area = {};
    char Old[FramesSize];
    uint8_t Marks[FramesSize];
  };
  /// A variable gets few suspects of each of these.
  enum EvidenceTy : uint8_t { ChangedOnce, ChangedInTeam, ChangedByTeams };

  bool isLookingClosely() const {
    constexpr uint64_t InTeam = 64, Alone = 4096;
    return !IsScattered && Now.Turn - FirstTurnOfTeam <
                               (Now.Team == ThreadIdTy::None ? Alone : InTeam);
  }

  /// Scratch memory may be left the same by each thread, so here one change is
  /// enough to be watched.
  void lookAtSmall(bool Counts, bool CountsInTeam) {
    for (const AreaTy &Area : Small)
      look(Area, Counts, /*IsOnceEnough=*/true);
    if (Now.Team != ThreadIdTy::None || Now.Thread != ThreadIdTy::None)
      look(Frames[false].Area, Counts, /*IsOnceEnough=*/true);
    if (Now.Team != ThreadIdTy::None && Now.Thread != ThreadIdTy::None)
      look(Frames[true].Area, CountsInTeam, /*IsOnceEnough=*/true);
  }

  void look(const AreaTy &Area, bool Counts, bool IsOnceEnough) {
    constexpr size_t Block = 256;
    const char *New = Area.Range.getPointer();
    const size_t Size = Area.Range.size();
    const uint8_t Mark = 1 + Now.Team % UINT8_MAX;
    if (!Size || !std::memcmp(New, Area.Old, Size))
      return;
    for (size_t Start = 0; Start < Size; Start += Block) {
      const size_t Length = std::min(Block, Size - Start);
      if (!std::memcmp(New + Start, Area.Old + Start, Length))
        continue;
      if (Counts)
        mark(Area, Start, Length, Mark, IsOnceEnough);
      std::memcpy(Area.Old + Start, New + Start, Length);
    }
  }

  void mark(const AreaTy &Area, size_t Start, size_t Length, uint8_t Mark,
            bool IsOnceEnough) {
    const char *New = Area.Range.getPointer() + Start, *Old = Area.Old + Start;
    uint8_t *Marks = Area.Marks + Start;
    // The compiler makes vector code of these two loops.
    uint8_t Earlier = 0;
    for (size_t I = 0; I < Length; ++I)
      Earlier |= New[I] != Old[I] ? Marks[I] : 0;
    for (size_t I = 0; (Earlier || IsOnceEnough) && I < Length; ++I)
      if (New[I] != Old[I] && (Marks[I] || IsOnceEnough))
        suspect(Area, Area.Range.Begin + Start + I,
                !Marks[I]          ? ChangedOnce
                : Marks[I] == Mark ? ChangedInTeam
                                   : ChangedByTeams);
    for (size_t I = 0; I < Length; ++I)
      Marks[I] = New[I] != Old[I] ? Mark : Marks[I];
  }

  void suspect(const AreaTy &Area, uintptr_t Address, EvidenceTy Evidence) {
    // The rest of the watches are for results that depend on the order.
    constexpr size_t MaxSuspects = MaxWatches * 3 / 4, OfLarge = 1, OfSmall = 3;
    constexpr uint64_t FurtherTurns = 24;
    WatchListTy &Suspects = Child.Outcome->Suspects;
    if (Area.Whole == Sated[Evidence])
      return;
    if (const HomeTy *Home =
            Area.IsFrames ? Child.Space->findHome(Address) : nullptr;
        Home && Home->holdsBuffer())
      return;
    size_t NumAlike = 0;
    for (size_t I = 0; I < Suspects.size(); ++I) {
      if (Suspects[I].Range.Begin / sizeof(float) == Address / sizeof(float)) {
        if (Evidence > Evidences[I]) {
          Evidences[I] = Evidence;
          Suspects[I] = {RangeTy::at(Address, 1), Now.Turn + FurtherTurns,
                         Area.IsOfTeam, false, true};
        }
        return;
      }
      NumAlike +=
          Area.Whole.contains(Suspects[I].Range) && Evidences[I] == Evidence;
    }
    const bool IsSmall = Area.IsFrames || Area.Whole.size() <= SmallSize;
    if (NumAlike >= (IsSmall ? OfSmall : OfLarge) ||
        Suspects.size() >=
            (Evidence == ChangedOnce ? MaxSuspects / 2 : MaxSuspects)) {
      if (!IsSmall)
        Sated[Evidence] = Area.Whole;
      return;
    }
    Evidences[Suspects.size()] = Evidence;
    Suspects.add({RangeTy::at(Address, 1), Now.Turn + FurtherTurns,
                  Area.IsOfTeam, false, Evidence != ChangedOnce});
  }

  const bool IsScattered = Child.Plan->Shape == ShapeTy::Scattered;
  AreaTy *Large;
  size_t NumLarge = 0;
  FixedListTy<AreaTy, 32> Small;
  /// These are the frames of the launcher, and of the team.
  FramesTy Frames[2];
  uint64_t TurnsPerLook, FirstTurnOfTeam = 0;
  ThreadIdTy Now;
  EvidenceTy Evidences[MaxWatches];
  /// This variable is known to need no more suspects.
  RangeTy Sated[ChangedByTeams + 1];
};
} // namespace

ObserverTy *makeSuspectFinder() { return makeInChild<SuspectFinderTy>(); }

} // namespace llvm::omp::target::force_sync::replay
