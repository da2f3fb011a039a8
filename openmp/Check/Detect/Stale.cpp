//===- Stale.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds data that has needed an update: a copy that the host has changed since,
// or a kernel's result that has stayed on the device.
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

static constexpr LeadTy OverwrittenResultLead{
    FindingKindTy::Stale,
    85,
    "kernel",
    "mapped at",
    "what a kernel wrote to {0} was never downloaded, and the host's older "
    "bytes were uploaded again",
    DroppedResultLead.Advice};

static constexpr LeadTy UndoneChangeLead{
    FindingKindTy::Stale,
    75,
    "download",
    "copied at",
    "a download puts old bytes over what the host has written to {0}",
    "upload {0} after the host has written it, or do not download it at {1}"};

static void describeRead(FindingTy &Finding, StaleUseTy::KindTy Kind,
                         bool IsCopy, size_t Offset, size_t ElementSize,
                         StringRef Callee) {
  FindingRecordTy &Record = Finding.Record;
  std::string Element = Finding.Data;
  Record.Details["offset"] = Offset;
  if (ElementSize && !Record.IsScalar && Offset % ElementSize == 0) {
    Record.Details["element"] = Offset / ElementSize;
    Element =
        "element " + std::to_string(Offset / ElementSize) + " of " + Element;
  }
  const std::string Values[] = {
      Finding.Data, Record.First.getLead().describe(),
      Record.Host ? Record.Host->describe() : "the host", Element,
      Callee.empty() ? "the host reads" : "the host hands " + Callee.str()};
  Record.Cause = "download";
  Record.LeadScore = Kind == StaleUseTy::Read ? 0 : 70;
  Record.Advice =
      fillIn("download {0} after {1} and before {2} reads it", Values);
  Record.Summary =
      fillIn("possible stale {0} at {2}, after the kernel at {1}", Values);
  Finding.Words.Headline =
      fillIn("{4} {3}, whose new value is only on the device", Values);
  Finding.Words.FirstLabel = "kernel";
  if (Record.Second.Line)
    Finding.Words.SecondLabel = IsCopy ? "copied at" : "mapped at";
}

namespace {
class StaleDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void usedStale(const StaleUseTy &Use) override {
    const BufferTy &Buffer = Use.Buffer;
    if (Use.Kind == StaleUseTy::Reached)
      reportStaleCopy(Use);
    else if (Use.Kind == StaleUseTy::Read || Use.Kind == StaleUseTy::MaybeRead)
      reportRead(Use);
    else if (Use.Kind == StaleUseTy::Undone)
      reportLead(Findings, UndoneChangeLead, Buffer.Variable, Use.Kernel,
                 getOrigin(Buffer), Use.Host);
    else if (Buffer.Variable)
      reportLead(Findings,
                 Use.Kind == StaleUseTy::Dropped ? DroppedResultLead
                                                 : OverwrittenResultLead,
                 Buffer.Variable, Use.Kernel, Buffer.Made);
  }

private:
  static const PlaceTy &getOrigin(const BufferTy &Buffer) {
    return Buffer.LastCopy.Site ? Buffer.LastCopy : Buffer.Made;
  }

  void reportStaleCopy(const StaleUseTy &Use) {
    const BufferTy &Buffer = Use.Buffer;
    LeadTy Lead = StaleCopyLead;
    // Something small that only the host writes is a setting, which kernels are
    // meant to read.
    constexpr size_t SettingSize = 256;
    if (!Buffer.LastWrite.Kernel)
      Lead.Score += Buffer.Host.size() <= SettingSize ? 25 : 15;
    if (!getOrigin(Buffer).Site)
      Lead.Note =
          "the device still has the value that the program was loaded with";
    reportLead(Findings, Lead, Buffer.Variable, Use.Kernel, getOrigin(Buffer),
               Use.Host);
  }

  void reportRead(const StaleUseTy &Use) {
    const BufferTy &Buffer = Use.Buffer;
    FindingKeyTy Key{FindingKindTy::Stale, Use.Kernel, getOrigin(Buffer),
                     Buffer.Variable, /*IsCertain=*/false};
    Key.IsLead = Use.Kind == StaleUseTy::MaybeRead;
    Key.Host = Use.Host;
    Findings.add(Key, [&] {
      return [Kind = Use.Kind, IsCopy = Buffer.LastCopy.Site != nullptr,
              Offset = Use.Offset, Size = Use.ElementSize, Callee = Use.Callee,
              Whole = Buffer.Host.size(),
              IsReleased = Buffer.IsReleased.load()](FindingTy &Finding) {
        Finding.Record.Details["released"] = IsReleased;
        Finding.Record.IsScalar = Size == Whole;
        describeRead(Finding, Kind, IsCopy, Offset, Size, Callee);
      };
    });
  }
};
} // namespace

FORCE_SYNC_DETECTOR(Stale)

} // namespace llvm::omp::target::force_sync
