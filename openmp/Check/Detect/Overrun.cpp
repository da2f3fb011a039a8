//===- Overrun.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds a kernel or a copy that writes before or past a buffer.
//
//===----------------------------------------------------------------------===//

#include "Check/Detect/Detector.h"
#include "Check/Findings/Wording.h"

#include "llvm/Support/FormatVariadic.h"

namespace llvm::omp::target::force_sync {

namespace {
/// This is all that the words of an overrun need.
struct OverrunTy {
  DeviceRangeTy Buffer, Damage;
  PaddingTy Padding;
  int Device;
  bool IsMapping, IsByKernel;
  /// The kernel is one of several that may have done it.
  bool IsInDoubt;

  void operator()(FindingTy &Finding) const {
    const std::string &Data = Finding.Data;
    const StringRef Writer = IsByKernel ? "kernel" : "copy";
    const bool IsPast = Damage.End > Buffer.End;
    const uint64_t Distance =
        IsPast ? Damage.End - Buffer.End : Buffer.Begin - Damage.Begin;
    const bool MayGoOn =
        IsByKernel && Distance == (IsPast ? Padding.Back : Padding.Front);
    FindingWordsTy &Words = Finding.Words;
    Words.Headline =
        formatv("a {0} wrote {1}{2} byte{3} {4} of {5}", Writer,
                MayGoOn ? "at least " : "", Distance, Distance == 1 ? "" : "s",
                IsPast ? "past the end" : "before the start", Data);
    Words.FirstLabel = Writer;
    Words.Second = formatv("{0} bytes on device {1}", Buffer.size(), Device);
    if (IsInDoubt)
      Words.Note =
          formatv("the overrun is certain, but {0}another kernel that could "
                  "reach the buffer may have made it",
                  Padding.IsOpenToHost ? "the host or " : "")
              .str();
    wordOutOfBounds(
        Finding,
        formatv("overrun of {0} by {1}", Data, describeSize(Distance)).str(),
        IsMapping);
  }
};

/// This says whether a kernel has reached a buffer since its guard zones were
/// last checked in full, and whether more than one has.
struct SinceLastLookTy {
  bool MayHaveOverrun = false, HasSeveralKernels = false;
};

class OverrunDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void beforeCopy(const CopyTy &Copy, ArrayRef<char>) override {
    if (BufferTy *Buffer = findOverrun(Copy.To)) {
      report(*Buffer, Copy.To, Copy.Place, /*IsByKernel=*/false,
             /*IsInDoubt=*/false);
      // No kernel is to be blamed for the damage.
      Buffer->HasGuards = false;
    }
  }

  void beforeKernel(KernelLaunchTy &Launch) override {
    for (ReachTy &Reached : Launch.Reach)
      if (Reached.Buffer->HasGuards && Reached.MayCostAll)
        Reached.GuardLook = guards::LookTy::Whole;
      else if (Reached.Buffer->HasGuards && Reached.Buffer->IsOnHostDevice)
        Reached.GuardLook =
            std::max(Reached.GuardLook, guards::LookTy::NearEnds);
  }

  void kernelEnded(const KernelLaunchTy &Launch) override {
    for (const ReachTy &Reached : Launch.Reach) {
      BufferTy &Buffer = *Reached.Buffer;
      auto &Since = Buffer.get<SinceLastLookTy>();
      Since.HasSeveralKernels =
          Since.MayHaveOverrun && (Since.HasSeveralKernels ||
                                   Buffer.LastKernel.Site != Launch.Place.Site);
      Since.MayHaveOverrun =
          Buffer.HasGuards && !Reached.MayCostAll && !Reached.Damage;
      if (!Reached.Damage || !Buffer.HasGuards)
        continue;
      // The near ends were looked at after each earlier kernel.
      const bool IsNew =
          Buffer.IsOnHostDevice && guards::isNear(Buffer, Reached.Damage);
      report(Buffer, Reached.Damage, Launch.Place, /*IsByKernel=*/true,
             Buffer.HasConcurrentKernels ||
                 (Since.HasSeveralKernels && !IsNew));
    }
  }

  void beforeRelease(ReleaseTy &Release) override {
    if (Release.Buffer.HasGuards &&
        Release.Buffer.get<SinceLastLookTy>().MayHaveOverrun)
      Release.GuardLook = guards::LookTy::Whole;
  }

  void released(const ReleaseTy &Release) override {
    if (Release.Damage)
      report(Release.Buffer, Release.Damage, Release.Buffer.LastKernel,
             /*IsByKernel=*/true,
             Release.Buffer.get<SinceLastLookTy>().HasSeveralKernels);
  }

  void beforeLastLook(ReleaseTy &Look) override { beforeRelease(Look); }
  void lastLookTaken(const ReleaseTy &Look) override {
    released(Look);
    Look.Buffer.get<SinceLastLookTy>().MayHaveOverrun = false;
  }

private:
  /// Returns the buffer that a write starts in or near, but goes outside of.
  BufferTy *findOverrun(DeviceRangeTy Write) const {
    const auto [Next, Last] = Buffers.findNeighbours(Write.Begin);
    if (Last && Write.Begin < guards::getZone(*Last, /*IsBack=*/true).End)
      return Write.End > Last->Range.End && !Last->IsGlobal ? Last.get()
                                                            : nullptr;
    return Next && guards::getZone(*Next, /*IsBack=*/false)
                       .contains(Write.Begin)
               ? Next.get()
               : nullptr;
  }

  void report(const BufferTy &Buffer, DeviceRangeTy Damage,
              const PlaceTy &Writer, bool IsByKernel, bool IsInDoubt) {
    IsInDoubt |= IsByKernel && Buffer.Padding.IsOpenToHost;
    Findings.add({FindingKindTy::Overrun, Writer, Buffer.Made, Buffer.Variable,
                  /*IsCertain=*/!IsInDoubt},
                 [&] {
                   return OverrunTy{Buffer.Range,
                                    Damage,
                                    Buffer.Padding,
                                    Buffer.Device,
                                    Buffer.Host.size() != 0,
                                    IsByKernel,
                                    IsInDoubt};
                 });
  }
};
} // namespace

FORCE_SYNC_DETECTOR(Overrun)

} // namespace llvm::omp::target::force_sync
