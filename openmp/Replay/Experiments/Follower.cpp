//===- Follower.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Records the reads that a result may have been made from.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Steps.h"
#include "Replay/Experiments/Observers.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
class FollowerTy final : public ObserverTy {
public:
  void threadsStarting(RangeTy Range, bool IsOfTeam) override {
    constexpr size_t MaxSize = 16 << 10;
    Frames[IsOfTeam] = Range & RangeTy::at(Range.Begin, MaxSize);
  }

  void turnBegan(const ThreadIdTy &Id) override {
    if (Id.Turn > Write.By.Turn)
      endChild(EndTy::Stopped);
    // What a reduction adds up has come from all the threads of the team.
    constexpr uint64_t RecentPhases = 3;
    const bool IsOfAll = Write.By.Thread == ThreadIdTy::None ||
                         Write.Guard == GuardKindTy::ReductionOfTeams;
    IsFollowing = Id.Team == Write.By.Team &&
                  Id.Phase + RecentPhases >= Write.By.Phase &&
                  (IsOfAll || Id.Thread == Write.By.Thread);
    IsInRegion = Id.Thread != ThreadIdTy::None;
    NumStepsInTurn = 0;
    if (!IsFollowing)
      return;
    for (const PieceTy &Piece : Child.Space->getPieces())
      if (isChanged(Piece))
        steps::applyProtection(Piece.Range);
    for (const bool IsOfTeam : {false, true})
      if (Frames[IsOfTeam] && (IsInRegion || !IsOfTeam))
        steps::applyProtection(Frames[IsOfTeam]);
  }

  void turnEnded(const ThreadIdTy &) override { IsFollowing = false; }

  std::optional<int> getProtection(uintptr_t Address) override {
    const RangeTy Page = RangeTy::at(Address, Child.PageSize);
    if (!(Page & Frames[0]) && !Child.Space->TeamStack.contains(Address) &&
        none_of(Child.Space->getPieces(), [&](const PieceTy &Piece) {
          return Piece.Range & Page && isChanged(Piece);
        }))
      return std::nullopt;
    constexpr uint64_t Share = 4;
    return IsFollowing && NumStepsInTurn < Child.Plan->MaxSteps / Share &&
                   (IsInRegion || !Child.Space->TeamStack.contains(Address))
               ? PROT_NONE
               : OpenPage;
  }

  void accessed(AccessTy &Access, const char *) override {
    ++NumStepsInTurn;
    auto &Log = Child.Outcome->Accesses;
    if (Access.IsWrite && Access.By.Turn == Write.By.Turn &&
        Access.Range & Write.Range)
      endChild(EndTy::Stopped);
    if (!Access.IsRead)
      return;
    // The latest say the most.
    if (Log.isFull())
      Log.truncate(
          std::copy(Log.begin() + Log.size() / 2, Log.end(), Log.begin()) -
          Log.begin());
    Access.Watch =
        Frames[0].contains(Access.Range) || Frames[1].contains(Access.Range);
    Log.add(Access);
  }

private:
  static bool isChanged(const PieceTy &Piece) {
    return Child.Space->getHome(Piece).holdsResults() &&
           Child.Space->has(ImageTy::Baseline, Piece);
  }

  const AccessTy &Write = Child.Plan->Followed;
  RangeTy Frames[2];
  bool IsFollowing = false, IsInRegion = false;
  uint64_t NumStepsInTurn = 0;
};
} // namespace

ObserverTy *makeFollower() { return makeInChild<FollowerTy>(); }

} // namespace llvm::omp::target::force_sync::replay
