//===- Races.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Looks for a race within a kernel. One child runs the threads in reverse,
// which shows the bytes that several of them change and the results that depend
// on their order. Further children watch those bytes, to name the statements.
//
//===----------------------------------------------------------------------===//

#include "Replay/Experiments/Experiments.h"
#include "Replay/Experiments/Observers.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
class RaceFinderTy {
public:
  explicit RaceFinderTy(ReplayTy &Replay)
      : Replay(Replay), Space(*Replay.Space) {
    Plan.IsReversed = true;
    Plan.NumTurns = Replay.NumTurns;
    Plan.MaxSteps = 40000;
  }

  void find() {
    Plan.MakeObserver = makeSuspectFinder;
    const OutcomeTy &Reversed = Replay.run(Plan);
    Plan.Watches = Reversed.Suspects;
    const bool HasEnded = Reversed.End == EndTy::Finished;
    if (Reversed.HasTasks && !Replay.Gap)
      Replay.Gap = GapTy::TasksOfAKernel;
    const size_t NumSuspects = Plan.Watches.size();

    if (HasEnded)
      watchWhatDependsOnOrder();
    else
      IsInDoubt = true;
    if (Plan.Watches.size())
      watch();
    // A result may differ because of a race for something that it was made
    // from.
    constexpr size_t MaxFollowed = 3;
    SmallVector<AccessTy> Writes;
    for (size_t I = NumSuspects;
         I < Plan.Watches.size() && Writes.size() < MaxFollowed; ++I)
      if (const AccessTy *Write = findWriteToFollow(I))
        Writes.push_back(*Write);
    watchForwards();
    for (const AccessTy &Write : Writes)
      if (!HasCertainRace)
        follow(Write);
    if (Replay.Results.empty() && Replay.IsOfNewLength)
      findAmongNeighbours();
    if (IsInDoubt && !HasCertainRace && !Replay.Gap)
      Replay.Gap = GapTy::RaceNotNamed;
  }

private:
  /// So far, iterations that are near each other have had the same thread.
  void findAmongNeighbours() {

    const uint64_t Length = Replay.Subject.TripCount;
    if (!Replay.HasTeams || Replay.IsPartial || Plan.Shape != ShapeTy::Wide ||
        Replay.Subject.NumTeams == 1 || Length <= MaxWideTeams ||
        Length > MaxScatteredTeams)
      return;
    Plan.Shape = ShapeTy::Scattered;
    // The launcher has a turn before the teams, and one after them.
    Plan.NumTurns = Length + 2;
    Plan.MakeObserver = makeSuspectFinder;
    Plan.Watches = Replay.run(Plan).Suspects;
    if (Plan.Watches.size())
      watch();
  }

  void watchWhatDependsOnOrder() {
    DenseSet<uint32_t> Homes;
    // A byte that the reversed run leaves alone has no write there to follow.
    for (const bool MustBeWritten : {true, false})
      for (const PieceTy &Piece : Space.getPieces()) {
        const HomeTy &Home = Space.getHome(Piece);
        if (!Home.holdsResults() || Homes.count(Piece.Home))
          continue;
        const ArrayRef<char> Reversed = Space.get(ImageTy::Latest, Piece);
        const bool IsAmongFloats = looksLikeFloats(Reversed);
        forEachDifference(
            Piece, Space.get(ImageTy::Baseline, Piece), Reversed,
            [&](uintptr_t Address, uint64_t One, uint64_t Other) {
              constexpr size_t SizeOfSums = 256;
              uint64_t Bits = One ^ Other;
              if (MustBeWritten)
                Bits &= findChangedBytes(
                    Other ^ readWord(Piece, Space.get(ImageTy::Initial, Piece),
                                     Address));
              if (!Bits || (Home.Range.size() <= SizeOfSums &&
                            isRoughlySame(One, Other, IsAmongFloats)))
                return true;
              WatchTy Watch{
                  RangeTy::at(Address + countr_zero(Bits) / CHAR_BIT, 1)};
              Watch.DoesOrderMatter = true;
              Plan.Watches.add(Watch);
              Homes.insert(Piece.Home);
              return false;
            });
      }
  }

  static uint64_t findChangedBytes(uint64_t Bits) {
    uint64_t Bytes = 0;
    for (uint64_t Byte = UINT8_MAX; Byte; Byte <<= CHAR_BIT)
      Bytes |= Bits & Byte ? Byte : 0;
    return Bytes;
  }

  void watch() {
    Plan.MakeObserver = makeWatcher;
    const OutcomeTy &Outcome = Replay.run(Plan);
    const bool IsCutShort =
        Outcome.HasRunOutOfSteps ||
        (Outcome.End != EndTy::Finished && Outcome.End != EndTy::Stopped);
    Logs.assign(Plan.Watches.size(), {});
    for (AccessTy Access : Outcome.Accesses) {
      if (Replay.Program.AtomicLibrary.contains(
              reinterpret_cast<uintptr_t>(Access.Stack[0])))
        Access.Guard = GuardKindTy::Atomic;
      // With one thread to a team, the two kinds of reduction look alike.
      if (Plan.Shape == ShapeTy::Scattered &&
          Access.Guard == GuardKindTy::ReductionInTeam)
        Access.Guard = GuardKindTy::ReductionOfTeams;
      if (Access.Watch < Logs.size())
        Logs[Access.Watch].push_back(Access);
    }
    for (const auto [Watch, Log] : zip(Plan.Watches, Logs)) {
      if (const std::optional<RaceTy> Race =
              findRace(Watch, Log, [&](const AccessTy &Store) {
                return Replay.Subject.findSpelling(Store);
              }))
        report(Watch, *Race);
      const auto NumWrites =
          count_if(Log, [](const AccessTy &One) { return One.IsWrite; });
      IsInDoubt |=
          IsCutShort &&
          NumWrites < (Watch.WasChangedTwice ? 2 : Watch.DoesOrderMatter);
    }
  }

  /// Only one thread raises a maximum if the largest value comes first. So a
  /// conflict that has done no harm is looked at in the other order.
  void watchForwards() {
    WatchListTy Conflicts;
    for (auto [Watch, Log] : zip(Plan.Watches, Logs)) {
      WatchTy Strict{Watch.Range, UINT64_MAX, Watch.IsOfTeam,
                     /*DoesOrderMatter=*/true};
      if (!Watch.DoesOrderMatter && findRace(Strict, Log, [](const AccessTy &) {
            return SpellingTy::Plain;
          })) {
        Strict.DoesOrderMatter = false;
        Conflicts.add(Strict);
      }
    }
    if (HasCertainRace || !Conflicts.size())
      return;
    Plan.Watches = Conflicts;
    Plan.IsReversed = false;
    watch();
    Plan.IsReversed = true;
  }

  const AccessTy *findWriteToFollow(size_t Watch) const {
    const auto Log = reverse(Logs[Watch]);
    const auto Last =
        find_if(Log, [](const AccessTy &One) { return One.IsWrite; });
    return Last == Log.end() || Last->Guard == GuardKindTy::Atomic ? nullptr
                                                                   : &*Last;
  }

  bool isChanged(RangeTy Range) const {
    const PieceTy *Piece = Space.findPiece(Range.Begin);
    if (!Piece || !Space.getHome(*Piece).holdsResults())
      return false;
    auto Get = [&](ImageTy Image) {
      return Space.get(Image, *Piece)
          .slice(Range.Begin - Piece->Range.Begin,
                 (Range & Piece->Range).size());
    };
    return Get(ImageTy::Baseline) != Get(ImageTy::Initial);
  }

  void follow(const AccessTy &Write) {
    Plan.MakeObserver = makeFollower;
    Plan.Followed = Write;
    const OutcomeTy &Outcome = Replay.run(Plan);
    IsInDoubt |= Outcome.HasRunOutOfSteps;
    Plan.Watches.truncate(0);
    // The reads of buffers come first, and then those of frames.
    for (const bool IsOfFrames : {false, true})
      for (const AccessTy &Read : reverse(Outcome.Accesses))
        for (uintptr_t At = Read.Range.Begin; At < Read.Range.End;
             At += sizeof(double)) {
          WatchTy Watch{Read.Range & RangeTy::at(At, sizeof(double))};
          Watch.IsOfTeam = Space.TeamStack.contains(At);
          Watch.IsChangedOtherwise = !IsOfFrames;
          Watch.DoesOrderMatter = true;
          if ((IsOfFrames ? Read.Watch && !isInBuffer(At)
                          : isChanged(Watch.Range)) &&
              none_of(Plan.Watches, [&](const WatchTy &Old) {
                return Old.Range == Watch.Range;
              })) {
            constexpr uint64_t FurtherTurns = 2048;
            Watch.LastTurn =
                IsOfFrames ? Write.By.Turn + FurtherTurns : UINT64_MAX;
            Plan.Watches.add(Watch);
          }
        }
    if (Plan.Watches.size())
      watch();
  }

  bool isInBuffer(uintptr_t Address) const {
    const HomeTy *Home = Space.findHome(Address);
    return Home && Home->holdsBuffer();
  }

  void report(const WatchTy &Watch, const RaceTy &Race) {
    const size_t Size =
        std::min(Race.Write.Range.size(), Race.Other.Range.size());
    const RangeTy Element = Race.Write.Range & Race.Other.Range;
    const bool IsElement = Size <= sizeof(double) && Element.size() == Size;
    ResultTy &New = Replay.addResult(
        ResultTy::Race, IsElement ? Element.Begin : Watch.Range.Begin);
    New.Level = Race.IsCertain ? ResultTy::Certain : ResultTy::Possible;
    New.Cause = Race.Cause;
    New.ElementSize = IsElement ? Size : 0;
    New.Statements = {Race.Write, Race.Other};
    HasCertainRace |= Race.IsCertain;
    // A variable gets one finding, which is its best.
    const auto Old = find_if(Replay.Results, [&](const ResultTy &Old) {
      return Old.Kind == ResultTy::Race && Old.Buffer == New.Buffer;
    });
    if (&*Old == &New)
      return;
    if (std::pair(New.Level, New.Cause) < std::pair(Old->Level, Old->Cause))
      *Old = New;
    Replay.Results.pop_back();
  }

  ReplayTy &Replay;
  const WorkspaceTy &Space;
  PlanTy Plan = Replay.getPlan();
  std::vector<std::vector<AccessTy>> Logs;
  bool HasCertainRace = false, IsInDoubt = false;
};
} // namespace

void lookForRaces(ReplayTy &Replay) {
  if (Replay.HasThreads)
    RaceFinderTy(Replay).find();
}

} // namespace llvm::omp::target::force_sync::replay
