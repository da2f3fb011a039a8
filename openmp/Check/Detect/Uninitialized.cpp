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
    "to at {2}"};
static constexpr LeadTy UnwrittenInputLead{
    FindingKindTy::Uninitialized,
    65,
    "kernel",
    "made at",
    "a kernel has read bytes of {0} which nothing has written",
    UnwrittenArgumentLead.Advice,
    "a check puts NaNs there, so this run's results differ from a plain run's"};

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
struct UnwrittenUseTy {
  /// A kernel has been named for reading the buffer's unwritten bytes.
  bool WasRead = false;
  /// This kernel was given the buffer unwritten, and changed nothing at all.
  PlaceTy FirstIdleKernel;
};

class UninitializedDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void allocated(AllocationTy &Allocation) override {
    if (!Allocation.IsAboutToBeFilled &&
        Allocation.Buffer.Range.size() <= limits::LeadBytes)
      Allocation.WantsMarks = true;
  }

  void copied(const CopyTy &Copy, const ArrivalTy &Arrival) override {
    constexpr size_t WordSize = sizeof(Arrival.LastWord);
    BufferTy *Source = Copy.isDownload() ? Copy.Source.get() : nullptr;
    // What no kernel has reached is no result.
    if (!Source || !Source->IsMarked || Source->get<UnwrittenUseTy>().WasRead ||
        !Source->LastKernel.Site || Copy.From.size() < WordSize ||
        !(holdsMarks(*Source, Copy.From.Begin, Arrival.FirstWord) ||
          holdsMarks(*Source, Copy.From.End - WordSize, Arrival.LastWord)))
      return;
    // Arithmetic on a float's mark gives the same mark, and so changes nothing.
    if (Source->get<UnwrittenUseTy>().FirstIdleKernel.Site &&
        !Source->LastWrite.Site)
      report(UnwrittenArgumentLead, *Source,
             Source->get<UnwrittenUseTy>().FirstIdleKernel);
    else
      reportLead(Findings, UnwrittenDownloadLead, Source->Variable, Copy.Place,
                 Source->Made);
  }

  void beforeKernel(KernelLaunchTy &Launch) override {
    if (!Launch.IsSampled)
      return;
    for (ReachTy &Reached : Launch.Reach)
      if (Reached.IsArgument && Reached.Buffer->IsMarked)
        Reached.Compared = Reached.Range;
  }

  void kernelEnded(const KernelLaunchTy &Launch) override {
    if (!Launch.IsSampled)
      return;
    for (const ReachTy &Output : Launch.Reach)
      for (const FoundMarkTy &Found : Output.Marks)
        // Within one buffer, a mark that has only moved is no sign of a use.
        if (const ReachTy *Source = Launch.findOwner(Found);
            Found.Kind == MarkKindTy::Unwritten && Source &&
            (Found.IsComputed || Source != &Output))
          report(UnwrittenInputLead, *Source->Buffer, Launch.Place);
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
        report(UnwrittenArgumentLead, Buffer, Launch.Place);
      else if (!Buffer.get<UnwrittenUseTy>().FirstIdleKernel.Site)
        Buffer.get<UnwrittenUseTy>().FirstIdleKernel = Launch.Place;
    }
  }

private:
  void report(const LeadTy &Lead, BufferTy &Buffer, const PlaceTy &Kernel) {
    if (!std::exchange(Buffer.get<UnwrittenUseTy>().WasRead, true))
      reportLead(Findings, Lead, Buffer.Variable, Kernel, Buffer.Made);
  }
};

} // namespace

FORCE_SYNC_DETECTOR(Uninitialized)

} // namespace llvm::omp::target::force_sync
