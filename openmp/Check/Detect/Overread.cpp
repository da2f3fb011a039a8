//===- Overread.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds a kernel that has read a guard zone, by the mark of that zone among its
// results.
//
//===----------------------------------------------------------------------===//

#include "Check/Detect/Detector.h"
#include "Check/Findings/Wording.h"

#include "llvm/Support/FormatVariadic.h"

namespace llvm::omp::target::force_sync {

namespace {

struct OverreadTy {
  size_t Size;
  bool IsPast, IsMapping;
  const NameTy *Result;

  void operator()(FindingTy &Finding) const {
    FindingWordsTy &Words = Finding.Words;
    Words.Headline =
        formatv("a kernel read {0} of {1}, and that value reached {2}",
                IsPast ? "past the end" : "before the start", Finding.Data,
                Result ? printable(Result->Text) : "its results");
    Words.FirstLabel = "kernel";
    Words.Second = formatv("{0} bytes", Size);
    Words.Note = "a check puts NaNs there, so this run's results differ from a "
                 "plain run's";
    wordOutOfBounds(Finding, "overread of " + Finding.Data, IsMapping);
  }
};

/// A kernel has been named for reading a guard zone of the buffer.
struct WasOverreadTy {
  bool IsSo = false;
};

class OverreadDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void kernelEnded(const KernelLaunchTy &Launch) override {
    if (Launch.IsSampled)
      for (const ReachTy &Output : Launch.Reach)
        for (const FoundMarkTy &Found : Output.Marks)
          report(Launch, Output, Found);
  }

private:
  void report(const KernelLaunchTy &Launch, const ReachTy &Output,
              const FoundMarkTy &Found) {
    const ReachTy *Source = Launch.findOwner(Found);
    if (Found.Kind == MarkKindTy::Unwritten || !Source ||
        !Source->Buffer->HasGuards || Source->Buffer->get<WasOverreadTy>().IsSo)
      return;
    // Among random bits, or among negative numbers, a single word proves
    // nothing.
    if (!Found.IsWholeDouble &&
        any_of(Output.Marks, [&](const FoundMarkTy &Other) {
          return !Launch.findOwner(Other);
        }))
      return;
    // A launch that was not looked at, or another thread's, may have read it.
    const bool IsInDoubt =
        Output.WriteNumber != Output.Buffer->NumWrites ||
        any_of(Launch.EarlierMarks, [&](const FoundMarkTy &Earlier) {
          return Earlier.Kind == Found.Kind && Earlier.Mark == Found.Mark;
        });
    BufferTy &Buffer = *Source->Buffer;
    Buffer.get<WasOverreadTy>().IsSo = true;
    Findings.add({FindingKindTy::Overread, Launch.Place, Buffer.Made,
                  Buffer.Variable, /*IsCertain=*/!IsInDoubt},
                 [&] {
                   return OverreadTy{Buffer.Range.size(),
                                     Found.Kind == MarkKindTy::PastTheEnd,
                                     Buffer.Host.size() != 0, Output.Variable};
                 });
  }
};

} // namespace

FORCE_SYNC_DETECTOR(Overread)

} // namespace llvm::omp::target::force_sync
