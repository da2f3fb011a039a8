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

static bool isPoison(const BufferTy &Buffer, uintptr_t Address,
                     ArrayRef<char> Bytes) {
  return !findDamage(RangeTy::at(Address, Bytes.size()), Bytes.data(),
                     makePattern(MarkKindTy::Unwritten, Buffer.Mark));
}

namespace {
class UninitializedDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void allocated(AllocationTy &Allocation) override {
    if (!Allocation.IsAboutToBeFilled &&
        Allocation.Buffer.Range.size() <= limits::LeadBytes)
      Allocation.WantsPoison = true;
  }

  void copied(const CopyTy &Copy) override {
    constexpr size_t WordSize = sizeof(Copy.LastWord);
    BufferTy *Source = Copy.isDownload() ? Copy.Source.get() : nullptr;
    // What no kernel has reached is no result.
    if (!Source || !Source->IsPoisoned || Source->WasReadUnwritten ||
        !Source->LastKernel.Site || Copy.From.size() < WordSize ||
        !(isPoison(*Source, Copy.From.Begin, Copy.FirstWord) ||
          isPoison(*Source, Copy.From.End - WordSize, Copy.LastWord)))
      return;
    // Arithmetic on a float's mark gives the same mark, and so changes nothing.
    if (Source->FirstIdleKernel.Site && !Source->LastWrite.Site)
      report(UnwrittenArgumentLead, *Source, Source->FirstIdleKernel);
    else
      reportLead(Findings, UnwrittenDownloadLead, Source->Variable, Copy.Place,
                 Source->Made);
  }

  void beforeKernel(KernelLaunchTy &Launch) override {
    if (!Launch.IsSampled)
      return;
    for (ReachTy &Reached : Launch.Reach)
      if (Reached.IsArgument && Reached.Buffer->IsPoisoned)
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
      SmallVector<uintptr_t, 1> Addresses;
      if (Reached.After.size() == sizeof(void *))
        Buffers.findPointers(Reached.After, Addresses);
      return Reached.Changed && Addresses.empty();
    });
    for (const ReachTy &Reached : Launch.Reach) {
      BufferTy &Buffer = *Reached.Buffer;
      if (!Reached.IsArgument || !Buffer.IsPoisoned || !Reached.Changes ||
          Reached.Changed ||
          !isPoison(Buffer, Reached.Compared.Begin, Reached.Before.getBytes()))
        continue;
      if (HasResult)
        report(UnwrittenArgumentLead, Buffer, Launch.Place);
      else if (!Buffer.FirstIdleKernel.Site)
        Buffer.FirstIdleKernel = Launch.Place;
    }
  }

private:
  void report(const LeadTy &Lead, BufferTy &Buffer, const PlaceTy &Kernel) {
    if (!std::exchange(Buffer.WasReadUnwritten, true))
      reportLead(Findings, Lead, Buffer.Variable, Kernel, Buffer.Made);
  }
};

} // namespace

FORCE_SYNC_DETECTOR(Uninitialized)

} // namespace llvm::omp::target::force_sync
