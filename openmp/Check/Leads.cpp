//===- Leads.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What may be why a synchronized run goes wrong.
//
//===----------------------------------------------------------------------===//

#include "Check/Leads.h"
#include "Check/RaceReport.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

namespace llvm::omp::target::force_sync {

std::optional<uint64_t> hashHost(RangeTy Range, bool IsSurelyThere) {
  if (!Range || Range.size() > MaxLeadSize)
    return std::nullopt;
  if (IsSurelyThere)
    return xxh3_64bits(StringRef(Range.getPointer(), Range.size()));
  SmallVector<uint8_t, 256> Bytes;
  Bytes.resize_for_overwrite(Range.size());
  return readSafely(Range, Bytes.data())
             ? std::optional(xxh3_64bits(ArrayRef(Bytes)))
             : std::nullopt;
}

namespace {
/// In the texts, {0} is the variable, {1} the first place and {2} the second.
struct LeadInfoTy {
  StringLiteral Kind, FirstLabel, SecondLabel;
  /// How seldom a correct program does it.
  unsigned Score;
  const char *Headline, *Advice;
};
} // namespace

static constexpr LeadInfoTy LeadTable[] = {
    {"stale", "kernel", "copied at", 50,
     "a kernel can reach a copy of {0} that the host has changed since",
     "add target update to({0}) before {1}"},
    {"stale", "kernel", "mapped at", 20,
     "what a kernel wrote to {0} was released without a download",
     "map {0} with from or tofrom, or add target update from({0}) after {1}"},
    {"uninitialized", "kernel", "made at", 60,
     "a kernel is given {0}, which nothing has written",
     "map {0} with to at {2}, or fill it before {1}"},
    {"uninitialized", "download", "made at", 55,
     "{0} is downloaded, but nothing has written all of it",
     "map {0} with tofrom at {2}, or have a kernel write all of it"},
    {"dangling", "used at", "mapped at", 80,
     "{0} is still mapped, but its host memory was freed or its function has "
     "returned",
     "unmap {0} before its memory goes; a new object at that address gets the "
     "old copy"},
    {"host-pointer", "kernel", "mapped at", 40,
     "a kernel is given {0}, which holds an address of the host",
     "map what its pointer member points to as well, at {2}"},
    {"host-pointer", "kernel", "", 70,
     "a kernel is given the pointer {0}, whose target is not mapped",
     "map what {0} points to, at {1} or before it"},
};

void reportLead(FindingTableTy &Findings, LeadTy Lead, const BufferTy &Buffer,
                const PlaceTy &User) {
  const LeadInfoTy &Info = LeadTable[static_cast<size_t>(Lead)];
  const PlaceTy &Origin = Lead == LeadTy::Stale && Buffer.LastCopy.Site
                              ? Buffer.LastCopy
                              : Buffer.Made;
  Findings.add(
      {Info.Kind, User, Origin, Buffer.Variable, /*IsCertain=*/false},
      [&](FindingTy &Finding) {
        FindingRecordTy &Record = Finding.Record;
        const std::string Data = nameData(Buffer.Variable),
                          First = Record.First.getLead().describe(),
                          Second = Record.Second.describe();
        auto Spell = [&](StringRef Text) {
          std::string Result;
          for (; !Text.empty();
               Text = Text.drop_front(Text.starts_with("{") ? 3 : 1))
            Result += !Text.starts_with("{") ? Text.take_front().str()
                      : Text[1] == '0'       ? Data
                      : Text[1] == '1'       ? First
                                             : Second;
          return Result;
        };
        Record.LeadScore = Info.Score;
        if (Lead == LeadTy::Stale && !Buffer.LastWrite.Kernel)
          Record.LeadScore += Buffer.Range.size() <= SettingSize ? 25 : 15;
        Finding.Words.Headline = Spell(Info.Headline);
        Finding.Words.FirstLabel = Info.FirstLabel;
        Finding.Words.SecondLabel =
            Origin.Site ? StringRef(Info.SecondLabel) : "";
        if (Lead == LeadTy::Stale && !Origin.Site)
          Finding.Words.Note =
              "the device still has the value that the program was loaded with";
        Record.Advice = Spell(Info.Advice);
        Record.Summary =
            formatv("possible {0} {1} at {2}", Info.Kind, Data, First);
      });
}

} // namespace llvm::omp::target::force_sync
