//===- Data.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Comparing binary data. Nothing gives its types, and a header or a record's
// length shifts them, so where a byte differs the bytes around it say whether
// it belongs to a floating-point number.
//
//===----------------------------------------------------------------------===//

#include "Tool/Compare/Expectation.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace ompsync {

namespace {
/// This is one way to read bytes as an array of floating-point numbers.
struct LayoutTy {
  size_t Size, Phase;
  endianness Order;

  /// Returns where the element with the byte \p At starts, if that is whole.
  std::optional<size_t> findStart(size_t At, StringRef Bytes) const {
    const size_t Start = At - (At - Phase) % Size;
    return At >= Phase && Start + Size <= Bytes.size() ? std::optional(Start)
                                                       : std::nullopt;
  }
  double read(StringRef Bytes, size_t At) const {
    using support::endian::read;
    return Size == sizeof(float)
               ? bit_cast<float>(read<uint32_t>(Bytes.data() + At, Order))
               : bit_cast<double>(read<uint64_t>(Bytes.data() + At, Order));
  }
  /// Calls \p Visit with the start of each element between two places.
  template <typename VisitorTy>
  void forEach(size_t Begin, size_t End, VisitorTy Visit) const {
    for (size_t At = alignTo(Begin, Size, Phase); At + Size <= End; At += Size)
      Visit(At);
  }
};

class DataExpectationTy final : public ExpectationTy {
public:
  DataExpectationTy(const SamplesTy &Samples, const RulesTy &Rules,
                    bool IsOnlyStart);
  DifferenceTy compare(StringRef Output, bool) const override;

private:
  /// This many bytes on either side of a difference are looked at.
  static constexpr size_t Reach = 128;

  double rateLayout(const LayoutTy &Layout, size_t Begin, size_t End) const;
  std::optional<LayoutTy> guessLayout(size_t Begin, size_t End) const;
  bool isRounding(StringRef Bytes, size_t At, const LayoutTy &Layout,
                  bool IsSample) const;
  /// Calls \p Visit with each byte that differs from the plain sample's, and
  /// with its layout if that is rounding, until it returns false.
  void forEachDifference(
      StringRef Bytes, bool IsSample,
      function_ref<bool(size_t, const std::optional<LayoutTy> &)> Visit) const;
  std::string show(StringRef Output, size_t At) const;

  const StringRef Plain, Varied;
  const RulesTy Rules;
  /// The samples are only the starts of outputs whose size turns on rounding.
  const bool IsOnlyStart;
  /// These bytes may vary, as do all from some place on.
  std::vector<bool> IsFree;
  size_t FreeFrom = SIZE_MAX;
};
} // namespace

/// Returns 0 unless most of the elements, other than zeros, look like numbers.
/// They may do so when read backwards too, so it counts for more that they are
/// like their neighbours, and that rounding has moved them little.
double DataExpectationTy::rateLayout(const LayoutTy &Layout, size_t Begin,
                                     size_t End) const {
  // The upper half of a double looks like a float, so odd and even elements are
  // counted apart.
  const bool IsFloat = Layout.Size == sizeof(float);
  const double Limit = IsFloat ? 1e15 : 1e40;
  double NumLikely[2] = {}, Count[2] = {}, NumSigns = 0, Last = 0;
  Layout.forEach(Begin, End, [&](size_t At) {
    const double Value = std::abs(Layout.read(Plain, At)),
                 Step = std::abs(Value - std::exchange(Last, Value)),
                 Move = std::abs(Value - std::abs(Layout.read(Varied, At)));
    if (Value == 0)
      return;
    const bool IsOdd = IsFloat && At / Layout.Size % 2,
               IsSmooth = Step < Value / 4;
    ++Count[IsOdd];
    NumLikely[IsOdd] +=
        (Value > 1 / Limit && Value < Limit) ||
        (!IsFloat && std::isnormal(Value) && IsSmooth && Step > 1e-6 * Value);
    NumSigns += IsSmooth + (Move < RulesTy::SmallMove * Value);
  });
  auto GetShare = [&](bool IsOdd) {
    return Count[IsOdd] > 0 ? NumLikely[IsOdd] / Count[IsOdd] : 0;
  };
  const double Share =
      IsFloat ? std::min(GetShare(false), GetShare(true)) : GetShare(false);
  return Share > 0.6 ? 2 * Share + NumSigns / (Count[0] + Count[1]) : 0;
}

std::optional<LayoutTy> DataExpectationTy::guessLayout(size_t Begin,
                                                       size_t End) const {
  // Two floats look like a double too, so floats come first. A later layout
  // must be clearly better.
  constexpr double Lead = 0.25;
  double Best = 0;
  std::optional<LayoutTy> Guess;
  for (const size_t Phase : {0, 4, 2, 6, 1, 3, 5, 7})
    for (const endianness Order : {endianness::little, endianness::big})
      for (const size_t Size : {sizeof(float), sizeof(double)})
        if (const LayoutTy Layout{Size, Phase, Order}; Phase < Size)
          if (const double Rating = rateLayout(Layout, Begin, End);
              Rating > Best + Lead)
            Best = Rating, Guess = Layout;
  return Guess;
}

/// A sample is what the slack is learnt from, so it may only move a little.
bool DataExpectationTy::isRounding(StringRef Bytes, size_t At,
                                   const LayoutTy &Layout,
                                   bool IsSample) const {
  const std::optional<size_t> Start = Layout.findStart(At, Plain);
  if (!Start)
    return false;
  const double Right = Layout.read(Plain, *Start),
               Got = Layout.read(Bytes, *Start),
               Distance = std::abs(Got - Right), Size = std::abs(Right);
  // A small integer reads as a number that is not normal.
  const bool IsFloat = Layout.Size == sizeof(float);
  const double Least = IsFloat ? std::numeric_limits<float>::min()
                               : std::numeric_limits<double>::min();
  if (std::isnan(Got) || std::isnan(Right) ||
      (Size < Least && std::abs(Got) < Least))
    return (std::isnan(Got) && std::isnan(Right)) || Distance == 0;
  if (Rules.Tolerance && !IsSample)
    return Distance <= *Rules.Tolerance * Size;
  auto GetMove = [&](size_t Place) {
    const double Move =
        std::abs(Layout.read(Varied, Place) - Layout.read(Plain, Place));
    return std::isfinite(Move) ? Move : 0;
  };
  const bool IsExact =
      Size == std::round(Size) && Size < (IsFloat ? 1e6 : 1e14);
  if (IsSample ? Distance <= RulesTy::SmallMove * Size
               : Distance <= std::max(RulesTy::Margin * GetMove(*Start),
                                      std::min(Rules.LeastRatio * Size,
                                               IsExact ? 0.5 : INFINITY)))
    return true;
  // An element near zero is as exact as its neighbours, and no more.
  SmallVector<double, 2 * Reach / sizeof(float)> Sizes;
  double MostMoved = 0;
  Layout.forEach(At - std::min(At, Reach), std::min(At + Reach, Plain.size()),
                 [&](size_t Place) {
                   if (const double Value = std::abs(Layout.read(Plain, Place));
                       std::isfinite(Value) && !IsFree[Place]) {
                     Sizes.push_back(Value);
                     MostMoved = std::max(MostMoved, GetMove(Place));
                   }
                 });
  // The largest may be a part of a header.
  sort(Sizes);
  const double Scale = Sizes.empty() ? 0 : Sizes[Sizes.size() * 3 / 4];
  return Distance <= (IsFloat ? 1e-6 : 1e-12) * Scale ||
         (!IsSample && Distance <= RulesTy::Margin * MostMoved &&
          (Distance <= RulesTy::SmallMove * Scale || MostMoved < 1e-12));
}

void DataExpectationTy::forEachDifference(
    StringRef Bytes, bool IsSample,
    function_ref<bool(size_t, const std::optional<LayoutTy> &)> Visit) const {
  std::optional<LayoutTy> Layout;
  for (size_t At = 0, GuessedAt = 0; At < Plain.size(); ++At) {
    if (Bytes[At] == Plain[At])
      continue;
    auto Fits = [&] {
      return Layout && isRounding(Bytes, At, *Layout, IsSample);
    };
    bool IsRounding = At < GuessedAt + 32 * Reach && Fits();
    // An array may start or end nearby.
    constexpr size_t Near = sizeof(double) - 1;
    for (const auto &[Back, Ahead] :
         {std::pair(Reach, Reach), {Near, Reach}, {Reach, Near}}) {
      const size_t Begin = At - std::min(At, Back),
                   End = std::min(At + Ahead + 1, Plain.size());
      // A few bytes at either end of the data can look like anything.
      if (IsRounding || (Back != Ahead && End - Begin < Reach))
        continue;
      Layout = guessLayout(Begin, End);
      GuessedAt = At;
      IsRounding = Fits();
    }
    if (!Visit(At, IsRounding ? Layout : std::nullopt))
      return;
    // A whole element has been dealt with.
    if (IsRounding && Layout)
      At = Layout->findStart(At, Plain).value_or(At) + Layout->Size - 1;
  }
}

DataExpectationTy::DataExpectationTy(const SamplesTy &Samples,
                                     const RulesTy &Rules, bool IsOnlyStart)
    : Plain(Samples.Plain), Varied(Samples.Varied), Rules(Rules),
      IsOnlyStart(IsOnlyStart), IsFree(Plain.size()) {
  // Data that varies this much is not of use, and would take long to go
  // through.
  constexpr size_t MaxFree = 1 << 16;
  size_t FreeEnd = 0;
  auto LetVary = [&](size_t At, auto &Layout) {
    if (Layout)
      return true;
    // The other bytes of the same number may be the next to differ.
    constexpr size_t Near = sizeof(double) - 1;
    const size_t Begin = std::max(At - std::min(At, Near), FreeEnd);
    if (Begin > FreeEnd || !FreeEnd)
      Variation.Free.push_back(formatv("the bytes around {0}", At));
    if (Variation.NumFree > MaxFree)
      FreeFrom = Begin;
    FreeEnd =
        At >= FreeFrom ? Plain.size() : std::min(At + Near + 1, Plain.size());
    for (size_t Place = Begin; Place < FreeEnd; ++Place) {
      Variation.NumFree += !IsFree[Place];
      IsFree[Place] = true;
    }
    return FreeEnd < Plain.size();
  };
  if (Samples.Skewed)
    forEachDifference(*Samples.Skewed, /*IsSample=*/true, LetVary);
  // Compressed data, for one, has no start that stays alike.
  if (FreeEnd = 0; IsOnlyStart && FreeFrom == SIZE_MAX)
    forEachDifference(Varied, /*IsSample=*/false, LetVary);
  forEachDifference(Varied, /*IsSample=*/true, [&](size_t At, auto &Layout) {
    Variation.IsAmbiguous = !Layout && !Samples.Skewed;
    if (!IsFree[At] && Variation.Rounded.empty() && !Rules.Tolerance)
      Variation.Rounded.emplace_back("its floating-point numbers");
    return !Variation.IsAmbiguous &&
           !(Samples.Skewed && (!IsFree[At] || At >= FreeFrom));
  });
}

std::string DataExpectationTy::show(StringRef Output, size_t At) const {
  const std::optional<LayoutTy> Layout =
      guessLayout(At - std::min(At, Reach), std::min(At + Reach, Plain.size()));
  if (const auto Start = Layout ? Layout->findStart(At, Plain) : std::nullopt)
    return formatv("{0} for {1} at byte {2}",
                   format("%.17g", Layout->read(Output, *Start)),
                   format("%.17g", Layout->read(Plain, *Start)), *Start);
  return formatv("{0:x2} for {1:x2} at byte {2}", Output.bytes_begin()[At],
                 Plain.bytes_begin()[At], At);
}

DifferenceTy DataExpectationTy::compare(StringRef Output, bool) const {
  DifferenceTy Result;
  if (IsOnlyStart ? Output.size() < Plain.size()
                  : Output.size() != Plain.size())
    return {formatv("{0} bytes for {1}", Output.size(), Plain.size()), "", ""};
  forEachDifference(Output, /*IsSample=*/false, [&](size_t At, auto &Layout) {
    if (IsFree[At])
      return At < FreeFrom;
    if (std::string &Example = Layout ? Result.Rounding : Result.Failure;
        Example.empty())
      Example = show(Output, At);
    return Layout.has_value();
  });
  return Result;
}

std::unique_ptr<ExpectationTy> expectData(const SamplesTy &Samples,
                                          const RulesTy &Rules) {
  if (Samples.Skewed.value_or(Samples.Plain).size() != Samples.Plain.size())
    return nullptr;
  // A run that has given up before its first record says nothing of rounding.
  const StringRef Varied = Samples.Varied.empty()
                               ? Samples.Skewed.value_or(Samples.Plain)
                               : Samples.Varied;
  // Other rounding may give a time loop one more record, or one fewer.
  const size_t Size = std::min(Samples.Plain.size(), Varied.size());
  SamplesTy Starts{Samples.Plain.take_front(Size), Varied.take_front(Size),
                   Samples.Skewed};
  if (Starts.Skewed)
    Starts.Skewed = Starts.Skewed->take_front(Size);
  const bool IsOnlyStart = Samples.Plain.size() != Varied.size();
  auto Result = std::make_unique<DataExpectationTy>(Starts, Rules, IsOnlyStart);
  Result->Variation.NumParts = Samples.Plain.size();
  Result->Variation.NumFree += Samples.Plain.size() - Size;
  if (IsOnlyStart)
    Result->Variation.Free.push_back(formatv("the bytes from {0} on", Size));
  return Result;
}

} // namespace ompsync
