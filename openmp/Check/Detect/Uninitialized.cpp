//===- Uninitialized.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds device memory that is used though nothing has written it.
//
//===----------------------------------------------------------------------===//

#include "Buffers/Patterns.h"
#include "Check/Detect/Detector.h"
#include "Check/Findings/Wording.h"
#include "Core/Limits.h"

namespace llvm::omp::target::force_sync {

static constexpr LeadTy UnwrittenArgumentLead{
    FindingKindTy::Uninitialized,
    60,
    "kernel",
    "made at",
    "a kernel is given {0}, which nothing has written",
    "set {0} on the device before {1}, or set it on the host and map it with "
    "to at {2}",
    /*IsDoubt=*/true};

static constexpr LeadTy UnwrittenDownloadLead{
    FindingKindTy::Uninitialized,
    55,
    "download",
    "made at",
    "{0} is downloaded, but nothing has written all of it",
    "map {0} with tofrom at {2}, or have a kernel write all of it"};

static bool holdsMarks(const BufferTy &Buffer, DeviceAddressTy Address,
                       ArrayRef<char> Bytes) {
  return !findDamage(DeviceRangeTy::at(Address, Bytes.size()).flatten(),
                     Bytes.data(),
                     makePattern(MarkKindTy::Unwritten, Buffer.Mark));
}

namespace {
class UninitializedDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void allocated(AllocationTy &Allocation) override {

    Allocation.WantsMarks = !Allocation.IsAboutToBeFilled;
  }

  void copied(const CopyTy &Copy, const ArrivalTy &Arrival) override {
    constexpr size_t WordSize = sizeof(Arrival.LastWord);
    BufferTy *Source = Copy.isDownload() ? Copy.Source.get() : nullptr;
    // What was mapped for no kernel at all is no result.
    if (!Source || !Source->IsMarked ||
        (!Source->LastKernel.Site &&
         !(Source->Host && Source->Maker < LastKernel)) ||
        Copy.From.size() < WordSize ||
        !(holdsMarks(*Source, Copy.From.Begin, Arrival.FirstWord) ||
          holdsMarks(*Source, Copy.From.End - WordSize, Arrival.LastWord)))
      return;
    reportLead(Findings, UnwrittenDownloadLead, Source->Variable, Copy.Place,
               Source->Made);
  }

  void beforeKernel(KernelLaunchTy &Launch) override {
    if (!Launch.IsSampled)
      return;
    LastKernel = Launch.Number;
    for (ReachTy &Reached : Launch.Reach)
      if (Reached.IsArgument && Reached.Buffer->IsMarked &&
          Reached.Range.size() <= limits::AlwaysComparedBytes)
        Reached.Compared = Reached.Range;
  }

  void kernelEnded(const KernelLaunchTy &Launch) override {
    if (!Launch.IsSampled)
      return;
    // A kernel that changes nothing in such a buffer can only have read it.
    // That matters if it has a result.
    const bool HasResult = any_of(Launch.Reach, [&](const ReachTy &Reached) {
      // To hand a buffer's address back takes no read of it.
      uintptr_t Word = 0;
      if (Reached.After.size() == sizeof(Word))
        std::memcpy(&Word, Reached.After.data(), sizeof(Word));
      return Reached.Changed && !Buffers.findWord(Word);
    });
    for (const ReachTy &Reached : Launch.Reach) {
      BufferTy &Buffer = *Reached.Buffer;
      if (!Reached.IsArgument || !Buffer.IsMarked || !Reached.Changes ||
          Reached.Changed ||
          !holdsMarks(Buffer, Reached.Compared.Begin,
                      Reached.Before.getBytes()))
        continue;
      if (HasResult)
        reportLead(Findings, UnwrittenArgumentLead, Buffer.Variable,
                   Launch.Place, Buffer.Made);
    }
  }

private:
  /// This is the number of a late construct that has had a kernel.
  uint64_t LastKernel = 0;
};

} // namespace

FORCE_SYNC_DETECTOR(Uninitialized)

} // namespace llvm::omp::target::force_sync
