//===- TrackerTest.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tracks made-up constructs, whose steps can fail as no host device's do.
//
//===----------------------------------------------------------------------===//

#include "Buffers/TrackedConstruct.h"
#include "Support/Memory.h"

#include <gtest/gtest.h>

using namespace llvm::omp::target::force_sync;

namespace {
/// Adds its letter to a text at each kernel.
struct SpellerTy final : SubscriberTy {
  struct OfConstructTy final : ConstructListenerTy {
    explicit OfConstructTy(SpellerTy &Owner) : Owner(Owner) {}
    void kernelStarting(const LaunchTy &Launch) override {
      Owner.Text.append(Launch.Reach.size(), Owner.Letter);
    }
    SpellerTy &Owner;
  };
  SpellerTy(std::string &Text, char Letter) : Text(Text), Letter(Letter) {}
  std::unique_ptr<ConstructListenerTy> follow(TrackedConstructTy &) override {
    return std::make_unique<OfConstructTy>(*this);
  }
  std::string &Text;
  const char Letter;
};

class Tracker : public testing::Test {
protected:
  Tracker() {
    Buffer->Range = DeviceRangeTy::of(OnDevice, sizeof(OnDevice));
    Buffer->IsOnHostDevice = true;
    const GuardTy Guard(ModelLock);
    Tested.Buffers.add(Buffer);
  }

  /// Runs a construct of one step that writes the buffer, and returns how many
  /// writers that had during the step.
  unsigned runStep(OperationKindTy Kind, StatusTy Status) {
    void *const Pointer = OnDevice;
    const int64_t Size = sizeof(Pointer), Type = MapListTy::Literal;
    ConstructEventTy Event;
    Event.Operation.Site = &Site;
    Event.Maps = {1, &Pointer, &Size, &Type};
    TrackedConstructTy Construct(Tested, Row, Event);
    Construct.begin();
    OperationEventTy Step;
    Step.Operation.Kind = Kind;
    Step.Operation.Size = sizeof(OnDevice);
    Step.From = OnHost;
    Step.To = OnDevice;
    Construct.beginStep(Step);
    const unsigned NumWriters = Buffer->NumWriters;
    Step.Operation.Status = Status;
    Construct.endStep(Step, /*IsQueued=*/false);
    Construct.end();
    return NumWriters;
  }

  char OnHost[128] = {}, OnDevice[128] = {};
  const BufferRefTy Buffer = std::make_shared<BufferTy>();
  SiteTableTy Sites{"", {}};
  CallStackTableTy Stacks{Sites};
  TrackerTy Tested{Sites, Stacks, {}};
  SiteTy Site;
  ThreadTy Row;
};
} // namespace

// A writer that stayed would make each later finding on the buffer uncertain.
TEST_F(Tracker, EachStepEndsItsWrite) {
  for (const StatusTy Status : {StatusTy::Ok, StatusTy::Failed})
    for (const OperationKindTy Kind :
         {OperationKindTy::CopyToDevice, OperationKindTy::CopyBetweenDevices,
          OperationKindTy::Kernel}) {
      EXPECT_EQ(runStep(Kind, Status), 1U);
      EXPECT_EQ(Buffer->NumWriters, 0U);
    }
}

TEST_F(Tracker, TellsTheLastSubscriberFirst) {
  std::string Text;
  SpellerTy Check(Text, 'a'), Cure(Text, 'b');
  Tested.subscribe(Check);
  Tested.subscribe(Cure);
  runStep(OperationKindTy::Kernel, StatusTy::Ok);
  EXPECT_EQ(Text, "ba");
}

TEST_F(Tracker, KnowsOfACopyThatChangesNoByte) {
  EXPECT_EQ(Buffer->LastWriters.get(5), WriterTy::Nobody);
  runStep(OperationKindTy::CopyToDevice, StatusTy::Ok);
  EXPECT_EQ(Buffer->LastWriters.get(5), WriterTy::Device);
}

TEST(LastWriters, SplitsAndJoinsRanges) {
  RangeMapTy<WriterTy> Writers;
  Writers.set({0, 30}, WriterTy::Both);
  Writers.set({10, 20}, WriterTy::Host);
  using RangesTy = llvm::SmallVector<RangeTy, 1>;
  EXPECT_EQ(Writers.find({5, 40}, WriterTy::Both),
            (RangesTy{{5, 10}, {20, 30}}));
  Writers.set({10, 20}, WriterTy::Both);
  EXPECT_EQ(Writers.find({0, 40}, WriterTy::Both), (RangesTy{{0, 30}}));
  EXPECT_EQ(Writers.find({0, 40}, WriterTy::Nobody), (RangesTy{{30, 40}}));
}

static_assert(!std::is_convertible_v<uintptr_t, DeviceAddressTy> &&
              !std::is_convertible_v<DeviceAddressTy, uintptr_t> &&
              !std::is_convertible_v<RangeTy, DeviceRangeTy>);

TEST(LeafLockDeathTest, NothingBlocksUnderIt) {
  auto Probe = [] {
    const GuardTy Guard(ModelLock);
    isReadable(0);
  };
  EXPECT_DEATH(Probe(), "nothing that can block runs under the leaf lock");
}
