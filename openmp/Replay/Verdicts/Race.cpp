//===- Race.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells from the accesses to one place whether threads race for it. A conflict
// alone is no race: an update must be lost, or a result must change.
//
//===----------------------------------------------------------------------===//

#include "Replay/Verdicts/Race.h"

namespace llvm::omp::target::force_sync::replay {

static bool mayRunTogether(const WatchTy &Watch, const ThreadIdTy &A,
                           const ThreadIdTy &B) {
  constexpr uint32_t None = ThreadIdTy::None;
  if (A.Team != B.Team)
    return !Watch.IsOfTeam && A.Team != None && B.Team != None;
  return A.Phase == B.Phase && A.Thread != B.Thread && A.Thread != None &&
         B.Thread != None;
}

static bool isReduction(const AccessTy &Access) {
  return Access.Guard == GuardKindTy::ReductionInTeam ||
         Access.Guard == GuardKindTy::ReductionOfTeams;
}

static bool isOrdered(const AccessTy &Earlier, const AccessTy &Later) {
  // Threads that each take both of two locks are ordered only by chance.
  if (Earlier.Held && Later.Held && !(Earlier.Held & Later.Held) &&
      Earlier.IsWrite && Later.IsWrite)
    return false;
  if (Earlier.Released & Later.Acquired)
    return true;
  if (isReduction(Earlier) && isReduction(Later))
    return Earlier.By.Team == Later.By.Team ||
           (Earlier.Guard == GuardKindTy::ReductionOfTeams &&
            Later.Guard == GuardKindTy::ReductionOfTeams);
  // A reduction may start from the variable's first value.
  return (isReduction(Earlier) && !Later.IsWrite) ||
         (isReduction(Later) && !Earlier.IsWrite);
}

/// Tells what the thread that makes \p Write does with the place in that turn.
static RaceCauseTy findUse(const AccessTy &Write, ArrayRef<AccessTy> Accesses) {
  const ArrayRef<AccessTy> Own =
      Accesses
          .drop_until([&](auto &One) { return One.By.Turn == Write.By.Turn; })
          .take_while([&](auto &One) { return One.By.Turn == Write.By.Turn; });
  if (Own.front().IsRead)
    return RaceCauseTy::Update;
  return any_of(Own, [](const AccessTy &One) { return One.IsRead; })
             ? RaceCauseTy::Scratch
             : RaceCauseTy::Overwrite;
}

static std::optional<RaceTy> judge(const WatchTy &Watch, const AccessTy &Write,
                                   const AccessTy &Other,
                                   ArrayRef<AccessTy> Accesses,
                                   SpellingFinderTy FindSpelling) {
  const bool Changes = Write.HasChanged || (Write.IsWrite && !Other.IsWrite &&
                                            Watch.IsChangedOtherwise);
  if (!Changes || Write.Guard == GuardKindTy::Atomic ||
      (Other.IsWrite ? !Other.HasChanged : !Watch.DoesOrderMatter))
    return std::nullopt;
  RaceCauseTy Cause =
      Other.IsWrite ? findUse(Write, Accesses) : RaceCauseTy::Order;
  if (isReduction(Write) && Other.IsWrite)
    Cause = isReduction(Other) ? RaceCauseTy::Teams : RaceCauseTy::Update;
  else if (Cause == RaceCauseTy::Update && Write.Guard == GuardKindTy::Lock &&
           Other.Guard == GuardKindTy::Lock)
    Cause = RaceCauseTy::Locks;
  const SpellingTy Spelling = isReduction(Write) || Write.IsRead
                                  ? SpellingTy::Plain
                                  : FindSpelling(Write);
  if (Spelling == SpellingTy::Atomic)
    return std::nullopt;
  const bool IsCertain =
      Cause < RaceCauseTy::Scratch ||
      (Spelling == SpellingTy::Plain &&
       (Cause == RaceCauseTy::Scratch || Watch.DoesOrderMatter));
  return RaceTy{Cause, IsCertain, Write, Other};
}

static bool isBetter(const RaceTy &New, const RaceTy &Old) {
  const std::pair NewRank(!New.IsCertain, New.Cause),
      OldRank(!Old.IsCertain, Old.Cause);
  if (NewRank != OldRank)
    return NewRank < OldRank;
  // Two instructions say more than one, which may have only its loop's line.
  const void *Known = Old.Write.Stack[0];
  return Old.Other.Stack[0] == Known && New.Write.Stack[0] == Known &&
         New.Other.Stack[0] != Known && New.Other.IsWrite == Old.Other.IsWrite;
}

std::optional<RaceTy> findRace(const WatchTy &Watch,
                               ArrayRef<AccessTy> Accesses,
                               SpellingFinderTy FindSpelling) {
  std::optional<RaceTy> Best;
  auto Consider = [&](const AccessTy &Write, const AccessTy &Other) {
    const std::optional<RaceTy> New =
        judge(Watch, Write, Other, Accesses, FindSpelling);
    if (New && (!Best || isBetter(*New, *Best)))
      Best = New;
  };
  for (const AccessTy &Later : Accesses)
    for (const AccessTy &Earlier : ArrayRef(Accesses.begin(), &Later))
      if ((Earlier.Range & Later.Range) &&
          mayRunTogether(Watch, Earlier.By, Later.By) &&
          !isOrdered(Earlier, Later)) {
        Consider(Later, Earlier);
        Consider(Earlier, Later);
      }
  return Best;
}

} // namespace llvm::omp::target::force_sync::replay
