//===- Section.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds a map clause whose section runs past its block of the host's heap.
//
//===----------------------------------------------------------------------===//

#include "Check/Detect/Detector.h"

#include "llvm/Support/FormatVariadic.h"

namespace llvm::omp::target::force_sync {

static void describeSection(FindingTy &Finding, size_t Size, size_t Room) {
  const std::string Where = Finding.Record.First.getLead().describe();
  Finding.Words.Headline = formatv(
      "the section {0} runs past the end of its block on the host's heap",
      Finding.Data);
  Finding.Words.FirstLabel = "mapped at";
  Finding.Words.First =
      formatv("{0} bytes, where malloc has given at most {1}", Size, Room);
  Finding.Words.Note = "a download of it writes over other data of the host";
  Finding.Record.Advice = formatv(
      "shorten the section at {0}; its length counts elements, not bytes",
      Where);
  Finding.Record.Summary =
      formatv("section {0} past its host object at {1}", Finding.Data, Where);
}

namespace {

class SectionDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void allocated(AllocationTy &Allocation) override {
    const RangeTy Section = Allocation.Section, Block = Allocation.HostBlock;
    if (!Block || Section.End <= Block.End)
      return;
    BufferTy &Buffer = Allocation.Buffer;
    Buffer.get<CheckedBufferTy>().IsPastHostObject = true;
    Findings.add({FindingKindTy::Section,
                  Buffer.Made,
                  {},
                  Buffer.Variable,
                  /*IsCertain=*/true},
                 [&] {
                   return [=](FindingTy &Finding) {
                     describeSection(Finding, Section.size(),
                                     Block.End - Section.Begin);
                   };
                 });
  }
};

} // namespace

FORCE_SYNC_DETECTOR(Section)

} // namespace llvm::omp::target::force_sync
