//===- FootprintTest.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a check keeps of an access: its changed bytes, and its record.
//
//===----------------------------------------------------------------------===//

#include "Check/Outstanding.h"

#include <gtest/gtest.h>
#include <random>

using namespace llvm::omp::target::force_sync;

TEST(ChangeMap, HasEachChangedByteAndNoOther) {
  constexpr uintptr_t Base = 4099;
  std::mt19937 Random(1);
  for (size_t Size = 0; Size < 200; ++Size) {
    const std::string Before(Size, 'a');
    std::string After = Before;
    for (char &Byte : After)
      Byte = static_cast<char>(Random() % 3 ? Byte : Byte ^ 1 << Random() % 8);
    const ChangeMapTy Changes(Base, {Before.data(), Size}, After.data());
    for (size_t I = 0; I < Size; ++I)
      ASSERT_EQ(static_cast<bool>(Changes.findSpan({Base + I, Base + I + 1})),
                Before[I] != After[I])
          << "byte " << I << " of " << Size;
  }
}

TEST(Snapshot, GivesItsRoomBack) {
  SnapshotTy Large, Other;
  ASSERT_TRUE(Large.allocate(SnapshotTy::MaxTotal));
  EXPECT_FALSE(Other.allocate(SnapshotTy::SmallSize + 1));
  EXPECT_TRUE(Other.allocate(SnapshotTy::SmallSize));
  Large = {};
  EXPECT_TRUE(Other.allocate(SnapshotTy::MaxTotal));
}

TEST(Outstanding, TaskFollowsAllUntilAnotherThreadAddsOne) {
  ProcessTy Process;
  SiteTableTy Sites{"", ""};
  CallStackTableTy Stacks{Sites};
  LogWriterTy Log;
  CensusWriterTy Census{Process};
  FindingTableTy Findings(Process, Sites, Stacks, Log, Census);
  OutstandingTy Outstanding(Findings, Stacks);
  TaskGraphTy Graph;
  const TaskRefTy Parent =
      Graph.createImplicit(*TaskGraphTy::beginTeam(nullptr));
  const TaskRefTy Own = Graph.createTask(*Parent, {}, /*IsTarget=*/true),
                  Foreign = Graph.createTask(*Parent, {}, /*IsTarget=*/true);
  auto Add = [&](const TaskRefTy &Task) {
    AccessTy Access;
    Access.Range = {8, 16};
    Access.Task = Task;
    Outstanding.add(std::move(Access));
  };
  Add(Own);
  EXPECT_TRUE(Outstanding.followsAll(*Own));
  Add(Foreign);
  EXPECT_FALSE(Outstanding.followsAll(*Own));
}
