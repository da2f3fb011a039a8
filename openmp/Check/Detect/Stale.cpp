//===- Stale.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds data that may have needed an update: a copy that the host has changed
// since, or a kernel's result that is dropped.
//
//===----------------------------------------------------------------------===//

#include "Check/Detect/Detector.h"
#include "Check/Findings/Wording.h"

namespace llvm::omp::target::force_sync {

static constexpr LeadTy StaleCopyLead{
    FindingKindTy::Stale,
    50,
    "kernel",
    "copied at",
    "a kernel can reach a copy of {0} that the host has changed since",
    "add target update to({0}) before {1}",
    /*IsDoubt=*/true};

static constexpr LeadTy DroppedResultLead{
    FindingKindTy::Stale,
    20,
    "kernel",
    "mapped at",
    "what a kernel wrote to {0} was released without a download",
    "map {0} with from or tofrom, or add target update from({0}) after {1}"};

/// Something small that only the host writes is a setting, which kernels are
/// meant to read. It is cheap enough to look at before each of them.
static bool isSetting(const BufferTy &Buffer) {
  constexpr size_t SettingSize = 256;
  return Buffer.Host.size() <= SettingSize && !Buffer.LastWrite.Kernel;
}

namespace {
class StaleDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void beforeKernel(KernelLaunchTy &Launch) override {
    for (ReachTy &Reached : Launch.Reach)
      if (const BufferTy &Buffer = *Reached.Buffer;
          (Reached.MayCostAll || isSetting(Buffer)) &&
          Buffer.get<CopiedHostBytesTy>().Hash && !Buffer.IsCarried &&
          !Reached.IsUploading && !Buffer.IsHostGone)
        Reached.WantsHostHash = true;
  }

  void kernelStarting(const KernelLaunchTy &Launch) override {
    for (const ReachTy &Reached : Launch.Reach)
      if (const BufferTy &Buffer = *Reached.Buffer;
          Reached.HostHash.differsFrom(Buffer.get<CopiedHostBytesTy>().Hash) &&
          !Buffer.IsHostGone)
        reportStaleCopy(Buffer, Launch.Place);
  }

  void released(const ReleaseTy &Release) override {
    if (const BufferTy &Buffer = Release.Buffer;
        Buffer.get<CheckedBufferTy>().HasUnreadResult && !Buffer.IsCarried &&
        Buffer.Host && Buffer.Variable)
      reportLead(Findings, DroppedResultLead, Buffer.Variable, Buffer.LastWrite,
                 Buffer.Made);
  }

private:
  void reportStaleCopy(const BufferTy &Buffer, const PlaceTy &Kernel) {
    const PlaceTy &Origin =
        Buffer.LastCopy.Site ? Buffer.LastCopy : Buffer.Made;
    LeadTy Lead = StaleCopyLead;
    if (!Buffer.LastWrite.Kernel)
      Lead.Score += isSetting(Buffer) ? 25 : 15;
    if (!Origin.Site)
      Lead.Note =
          "the device still has the value that the program was loaded with";
    reportLead(Findings, Lead, Buffer.Variable, Kernel, Origin);
  }
};
} // namespace

FORCE_SYNC_DETECTOR(Stale)

} // namespace llvm::omp::target::force_sync
