//===- ConstructObserverTest.cpp ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes made-up constructs, whose steps can fail as no host device's do.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/ConstructObserver.h"
#include "Support/Memory.h"

#include <gtest/gtest.h>

using namespace llvm::omp::target::force_sync;

namespace {
class ConstructObserver : public testing::Test {
protected:
  ConstructObserver() {
    Issuer.Stack = Stacks.capture(this);
    const GuardTy Guard(ModelLock);
    Issuer.Task = Model->Graph.createImplicit(*TaskGraphTy::beginTeam(nullptr));
    Buffer->Range = RangeTy::of(OnDevice, sizeof(OnDevice));
    Buffer->IsOnHostDevice = true;
    Model->Buffers.add(Buffer);
  }

  /// Runs a construct of one step that writes the buffer, and returns how many
  /// writers that had during the step.
  unsigned runStep(OperationKindTy Kind, StatusTy Status) {
    void *const Pointer = OnDevice;
    const int64_t Size = sizeof(Pointer), Type = MapListTy::Literal;
    ConstructEventTy Event;
    Event.Operation.Site = &Site;
    Event.Maps = {1, &Pointer, &Size, &Type};
    ConstructObserverTy Observer(Services, Row, Event, Issuer);
    OperationEventTy Step;
    Step.Operation.Kind = Kind;
    Step.Operation.Size = sizeof(OnDevice);
    Step.From = OnHost;
    Step.To = OnDevice;
    Observer.beginStep(Step);
    const unsigned NumWriters = Buffer->NumWriters;
    Step.Operation.Status = Status;
    Observer.endStep(Step, /*IsQueued=*/false);
    Observer.finish();
    return NumWriters;
  }

  char OnHost[128] = {}, OnDevice[128] = {};
  const BufferRefTy Buffer = std::make_shared<BufferTy>();

private:
  ProcessTy Process;
  SiteTableTy Sites{"", ""};
  CallStackTableTy Stacks{Sites};
  LogWriterTy Log;
  CensusWriterTy Census{Process};
  SnapshotBudgetTy Snapshots{1 << 20};
  const std::unique_ptr<AddressFilterTy> Starts =
      std::make_unique<AddressFilterTy>();
  const std::unique_ptr<DeviceRangesTy> Ranges =
      std::make_unique<DeviceRangesTy>();
  const std::unique_ptr<LockedModelTy> Model =
      std::make_unique<LockedModelTy>(*Starts, *Ranges);
  ReporterTy Reporter{*Model, Process, Sites, Stacks, Log, Census};
  WatcherTy Watcher{*Model, Reporter, Stacks, Snapshots, false};
  ConstructServicesTy Services{Sites, *Model, Watcher, DeviceMemoryTy({}),
                               Snapshots};
  SiteTy Site;
  ThreadTy Row;
  IssuingTaskTy Issuer;
};
} // namespace

// A writer that stayed would make each later finding on the buffer uncertain.
TEST_F(ConstructObserver, EachStepEndsItsWrite) {
  for (const StatusTy Status : {StatusTy::Ok, StatusTy::Failed})
    for (const OperationKindTy Kind :
         {OperationKindTy::CopyToDevice, OperationKindTy::CopyBetweenDevices,
          OperationKindTy::Kernel}) {
      EXPECT_EQ(runStep(Kind, Status), 1U);
      EXPECT_EQ(Buffer->NumWriters, 0U);
    }
}

TEST(LeafLockDeathTest, NothingBlocksUnderIt) {
  auto Probe = [] {
    const GuardTy Guard(ModelLock);
    isReadable(0);
  };
  EXPECT_DEATH(Probe(), "nothing that can block runs under the leaf lock");
}
