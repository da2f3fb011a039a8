//===- ModelTest.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a check keeps of buffers and of outstanding accesses.
//
//===----------------------------------------------------------------------===//

#include "Check/Model/Outstanding.h"
#include "Support/Snapshot.h"

#include <gtest/gtest.h>
#include <random>

using namespace llvm::omp::target::force_sync;

TEST(ChangeMap, FindsTheSpanWithinAnyRange) {
  constexpr uintptr_t Base = 4099;
  std::mt19937 Random(1);
  for (size_t Size = 1; Size < 200; ++Size) {
    const std::string Before(Size, 'a');
    std::string After = Before;
    const unsigned Rarity = 2 + Random() % 60;
    for (char &Byte : After)
      Byte = static_cast<char>(Random() % Rarity ? Byte
                                                 : Byte ^ 1 << Random() % 8);
    const ChangeMapTy Changes(Base, {Before.data(), Size}, After.data());
    for (size_t Begin = 0; Begin < Size; ++Begin) {
      const size_t End = Begin + 1 + Random() % (Size - Begin);
      RangeTy Wanted;
      for (size_t I = Begin; I < End; ++I)
        if (Before[I] != After[I])
          Wanted = Wanted | RangeTy::at(Base + I, 1);
      ASSERT_EQ(Changes.findSpan({Base + Begin, Base + End}), Wanted)
          << Begin << " to " << End << " of " << Size;
    }
  }
}

TEST(Snapshot, GivesItsRoomBack) {
  SnapshotBudgetTy Budget{1000};
  SnapshotTy Large, Other;
  ASSERT_TRUE(Large.allocate(1000, Budget));
  EXPECT_FALSE(Other.allocate(SnapshotTy::SmallSize + 1, Budget));
  EXPECT_TRUE(Other.allocate(SnapshotTy::SmallSize, Budget));
  Large = {};
  EXPECT_TRUE(Other.allocate(1000, Budget));
}

TEST(AddressFilter, NeverMissesAnAddress) {
  const auto Filter = std::make_unique<AddressFilterTy>();
  std::mt19937_64 Random(1);
  for (int Round = 0; Round < 2000; ++Round) {
    const uintptr_t Address = (Random() >> 20) + (1 << 20);
    const size_t Before = Random() % (1 << Round % 16),
                 Size = Before + 1 + Random() % (1 << Round % 15);
    const RangeTy Block = RangeTy::at(Address - Before, Size);
    ASSERT_FALSE(Filter->mayHoldAnyOf(Block));
    Filter->add(Address);
    ASSERT_TRUE(Filter->mayHoldAnyOf(Block));
    ASSERT_FALSE(Filter->isSurelyClear(Block.Begin, Size));
    ASSERT_FALSE(Filter->mayHoldAnyOf(RangeTy::at(Address + 16, 64)));
    Filter->remove(Address);
  }
}

namespace {
class Outstanding : public testing::Test {
protected:
  TaskRefTy makeTask() {
    return Graph.createTask(*Parent, {}, /*IsTarget=*/true);
  }

  /// Adds a kernel's write to one buffer, which changes the word at \p Offset.
  void addWrite(const TaskRefTy &Task, size_t Offset = 0) {
    const std::string Before(Buffer.size(), 0);
    std::string After = Before;
    After[Offset] = 1;
    AccessTy Access;
    Access.Range = Buffer;
    Access.Action = ActionTy::Kernel;
    Access.IsWrite = true;
    Access.Task = Task;
    Access.Changes = llvm::makeIntrusiveRefCnt<ChangeMapTy>(
        Buffer.Begin, llvm::ArrayRef(Before.data(), Before.size()),
        After.data());
    Records->add(std::move(Access),
                 [&](const AccessTy &, GapTy Why) { Gaps.push_back(Why); });
  }

  size_t count() {
    size_t Count = 0;
    Records->forEachUnordered(Buffer, nullptr,
                              [&](const AccessTy &) { ++Count; });
    return Count;
  }

  static constexpr RangeTy Buffer{4096, 8192};
  const std::unique_ptr<AddressFilterTy> Starts =
      std::make_unique<AddressFilterTy>();
  const std::unique_ptr<DeviceRangesTy> Ranges =
      std::make_unique<DeviceRangesTy>();
  const std::unique_ptr<OutstandingTy> Records =
      std::make_unique<OutstandingTy>(*Starts, *Ranges);
  TaskGraphTy Graph;
  const TaskRefTy Parent =
      Graph.createImplicit(*TaskGraphTy::beginTeam(nullptr));
  std::vector<GapTy> Gaps;
};
} // namespace

TEST_F(Outstanding, TaskFollowsAllUntilAnotherThreadAddsOne) {
  const TaskRefTy Own = makeTask(), Foreign = makeTask();
  addWrite(Own);
  EXPECT_TRUE(Records->followsAll(*Own));
  addWrite(Foreign);
  EXPECT_FALSE(Records->followsAll(*Own));
}

TEST_F(Outstanding, FilterFollowsTheRecords) {
  addWrite(makeTask());
  EXPECT_TRUE(Ranges->overlaps({Buffer.End - 1, Buffer.End}));
  EXPECT_FALSE(Ranges->overlaps({Buffer.End, Buffer.End + 1}));
  TaskGraphTy::waitForChildren(*Parent);
  Records->dropWhatIsOver();
  EXPECT_TRUE(Ranges->isEmpty());
}

TEST_F(Outstanding, AFewStandForTasksThatDoTheSame) {
  for (int Round = 0; Round < 100; ++Round)
    addWrite(makeTask());
  EXPECT_EQ(count(), limits::SameAccesses);
  EXPECT_TRUE(Gaps.empty());
}

TEST_F(Outstanding, NoOtherWriteIsDroppedInSilence) {
  for (size_t Round = 0; Round <= limits::AlikeAccesses; ++Round)
    addWrite(makeTask(), 8 * Round);
  EXPECT_EQ(count(), limits::AlikeAccesses);
  EXPECT_EQ(Gaps, std::vector{GapTy::TooManyAlike});
}
