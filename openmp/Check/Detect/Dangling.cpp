//===- Dangling.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds a mapping that is used after its host memory has gone.
//
//===----------------------------------------------------------------------===//

#include "Check/Detect/Detector.h"
#include "Check/Findings/Wording.h"

namespace llvm::omp::target::force_sync {

static constexpr LeadTy DanglingLead{
    FindingKindTy::Dangling,
    80,
    "used at",
    "mapped at",
    "{0} is still mapped, but its host memory was freed or its function has "
    "returned",
    "unmap {0} before its memory goes; a new object at that address gets the "
    "old copy"};

namespace {
class DanglingDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void allocated(AllocationTy &Allocation) override {
    if (Allocation.IsByDataConstruct)
      LastMaker = Allocation.Buffer.Maker;
  }

  void copied(const CopyTy &Copy, const ArrivalTy &) override {
    if (const BufferTy *Buffer = Copy.getBuffer();
        Buffer && Buffer->Host & Copy.Host)
      reportIfGone(*Buffer, Copy.Place);
  }

  /// Whether malloc hands the address out again can turn on our own blocks.
  void beforeLastLook(ReleaseTy &Look) override {
    if (const BufferTy &Buffer = Look.Buffer; Buffer.NumHostFrees &&
                                              Buffer.LastKernel.Site &&
                                              Buffer.Maker < LastMaker)
      reportIfGone(Buffer, Buffer.LastKernel);
  }

  void beforeKernel(KernelLaunchTy &Launch) override {
    for (ReachTy &Reached : Launch.Reach) {
      reportIfGone(*Reached.Buffer, Launch.Place);
      if (Launch.IsSampled && Reached.IsArgument && !Reached.IsFresh &&
          !Reached.Buffer->IsHostGone)
        Reached.WantsOwner = true;
    }
  }

  void kernelStarting(const KernelLaunchTy &Launch) override {
    for (const ReachTy &Reached : Launch.Reach)
      if (Reached.HasOwnerReturned)
        reportIfGone(*Reached.Buffer, Launch.Place);
  }

private:
  void reportIfGone(const BufferTy &Buffer, const PlaceTy &User) {
    if (Buffer.IsHostGone)
      reportLead(Findings, DanglingLead, Buffer.Variable, User, Buffer.Made);
  }

  /// This is the number of the last data construct to make a mapping.
  uint64_t LastMaker = 0;
};
} // namespace

FORCE_SYNC_DETECTOR(Dangling)

} // namespace llvm::omp::target::force_sync
