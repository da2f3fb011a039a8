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

  void copied(const CopyTy &Copy, const ArrivalTy &) override {
    if (const BufferTy *Buffer = Copy.getBuffer();
        Buffer && Buffer->Host & Copy.Host)
      reportIfGone(*Buffer, Copy.Place);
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
};
} // namespace

FORCE_SYNC_DETECTOR(Dangling)

} // namespace llvm::omp::target::force_sync
