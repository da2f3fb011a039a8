//===- GuardZones.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Bytes of a known pattern round each buffer.
//
//===----------------------------------------------------------------------===//

#include "Check/GuardZones.h"
#include "Check/RaceReport.h"

#include "llvm/Support/FormatVariadic.h"

namespace llvm::omp::target::force_sync {

namespace guards {

/// No byte of it is a likely one to be stored, and as a number it is a NaN.
static constexpr uint32_t GuardPattern = 0xFFF9C3B7;
static constexpr uint64_t NearSize = 256;
static std::atomic<uint64_t> TotalPadding{0};

PaddingTy reserve(uint64_t Size) {
  constexpr uint64_t MaxFront = 64 << 10, MaxBack = 16 << 20,
                     MaxTotal = 256 << 20;
  // Such a request fails, and must still do so.
  if (!Size || Size > uint64_t{1} << 48)
    return {};
  const uint64_t Wanted =
      TotalPadding < MaxTotal ? alignTo(Size, NearSize) + NearSize : NearSize;
  const PaddingTy Padding{static_cast<uint32_t>(std::min(Wanted, MaxFront)),
                          static_cast<uint32_t>(std::min(Wanted, MaxBack))};
  TotalPadding += Padding.Front + Padding.Back;
  return Padding;
}

void giveBack(PaddingTy Padding) {
  TotalPadding -= Padding.Front + Padding.Back;
}

static RangeTy getZone(const BufferTy &Buffer, bool IsBack,
                       uint64_t Limit = UINT64_MAX) {
  const uint64_t Size = std::min<uint64_t>(
      IsBack ? Buffer.Padding.Back : Buffer.Padding.Front, Limit);
  return IsBack ? RangeTy{Buffer.Range.End, Buffer.Range.End + Size}
                : RangeTy{Buffer.Range.Begin - Size, Buffer.Range.Begin};
}

bool fill(const DeviceMemoryTy &Memory, const BufferTy &Buffer) {
  return Memory.fill(Buffer, getZone(Buffer, false), GuardPattern) &&
         Memory.fill(Buffer, getZone(Buffer, true), GuardPattern);
}

static RangeTy inspectZone(const DeviceMemoryTy &Memory, const BufferTy &Buffer,
                           RangeTy Zone) {
  if (Buffer.IsInReach)
    return findDamage(Zone, Zone.getPointer(), GuardPattern);
  const std::unique_ptr<char[]> Bytes(new char[Zone.size()]);
  return Memory.read(Buffer, Zone, Bytes.get())
             ? findDamage(Zone, Bytes.get(), GuardPattern)
             : RangeTy();
}

/// Whether the near ends of both zones are whole, for a buffer that is in
/// reach.
static bool areNearEndsWhole(const BufferTy &Buffer) {
  static constexpr auto Whole = [] {
    std::array<char, NearSize + sizeof(GuardPattern)> Bytes{};
    for (size_t I = 0; I < Bytes.size(); ++I)
      Bytes[I] = getPatternByte(GuardPattern, I);
    return Bytes;
  }();
  auto IsWhole = [&](bool IsBack) {
    const RangeTy End = getZone(Buffer, IsBack, NearSize);
    return !std::memcmp(End.getPointer(),
                        &Whole[End.Begin % sizeof(GuardPattern)], End.size());
  };
  return IsWhole(/*IsBack=*/true) && IsWhole(/*IsBack=*/false);
}

RangeTy inspect(const DeviceMemoryTy &Memory, const BufferTy &Buffer,
                bool IsThorough) {
  if (!Buffer.HasGuards ||
      (!IsThorough && (!Buffer.IsInReach || areNearEndsWhole(Buffer))))
    return {};
  for (const bool IsBack : {true, false}) {
    const RangeTy Damage = inspectZone(Memory, Buffer, getZone(Buffer, IsBack));
    if (Damage && (IsThorough || isNear(Buffer, Damage))) {
      fill(Memory, Buffer);
      return Damage;
    }
  }
  return {};
}

bool isNear(const BufferTy &Buffer, RangeTy Damage) {
  return Damage & getZone(Buffer, true, NearSize) ||
         Damage & getZone(Buffer, false, NearSize);
}

BufferRefTy findOverrun(const DeviceMemoryTy &Memory, RangeTy Range) {
  const auto [Next, Last] = Memory.findNeighbours(Range.Begin);
  if (Last && Range.Begin < getZone(*Last, true).End)
    return Range.End > Last->Range.End && !Last->IsGlobal ? Last : nullptr;
  return Next && getZone(*Next, false).contains(Range.Begin) ? Next : nullptr;
}

void report(FindingTableTy &Findings, const BufferTy &Buffer, RangeTy Damage,
            const PlaceTy &Writer, StringRef What, bool IsInDoubt) {
  // Which of the kernels that could reach it did so is not known.
  Findings.add(
      {"overrun", Writer, Buffer.Made, Buffer.Variable,
       /*IsCertain=*/!IsInDoubt},
      [&](FindingTy &Finding) {
        const std::string Data = nameData(Buffer.Variable);
        const bool IsPast = Damage.End > Buffer.Range.End;
        const uint64_t Distance = IsPast ? Damage.End - Buffer.Range.End
                                         : Buffer.Range.Begin - Damage.Begin;
        const bool MayGoOn =
            What == "kernel" &&
            Distance == (IsPast ? Buffer.Padding.Back : Buffer.Padding.Front);
        const std::string Extent =
            formatv("{0}{1} byte{2} {3}", MayGoOn ? "at least " : "", Distance,
                    Distance == 1 ? "" : "s",
                    IsPast ? "past the end" : "before the start");
        FindingWordsTy &Words = Finding.Words;
        Words.Headline = formatv("a {0} wrote {1} of {2}", What, Extent, Data);
        Words.FirstLabel = What;
        Words.SecondLabel = Buffer.Host ? "mapped at" : "allocated";
        Words.Second = formatv("{0} bytes on device {1}", Buffer.Range.size(),
                               Buffer.Device);
        if (IsInDoubt)
          Words.Note = "the overrun is certain, but another kernel that "
                       "could reach the buffer may have made it";
        Finding.Record.Advice = formatv(
            "{0} more at {1}, or narrow the bounds at {2}",
            Buffer.Host ? "map" : "allocate", Finding.Record.Second.describe(),
            Finding.Record.First.getLead().describe());
        Finding.Record.Summary = formatv(
            "overrun of {0} by {1} at {2}, {3} at {4}", Data,
            describeSize(Distance), Finding.Record.First.getLead().describe(),
            Buffer.Host ? "mapped" : "allocated",
            Finding.Record.Second.describe());
      });
}

} // namespace guards

} // namespace llvm::omp::target::force_sync
