//===- Text.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Comparing text. Lines are paired by their shape, and then field by field.
//
//===----------------------------------------------------------------------===//

#include "Support/Text.h"
#include "Tool/Compare/Expectation.h"
#include "Tool/Compare/Fields.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/xxhash.h"

#include <cmath>
#include <numeric>
#include <set>

namespace ompsync {

namespace {
struct LineTy {
  StringRef Text;
  /// This is a hash.
  uint64_t Shape;
};
using LinesTy = std::vector<LineTy>;

/// This has the place of each line's partner in another text, or NoPartner.
using PartnersTy = std::vector<size_t>;
constexpr size_t NoPartner = SIZE_MAX;

/// This says by how much each field of a line may differ. It is empty if none
/// has moved.
using SlackTy = SmallVector<double, 0>;

class TextExpectationTy final : public ExpectationTy {
public:
  TextExpectationTy(StringRef Reference,
                    const std::optional<SamplesTy> &Samples,
                    const RulesTy &Rules);
  DifferenceTy compare(StringRef Output, bool HasSeveralWriters) const override;

private:
  LinesTy splitLines(StringRef Text) const;
  PartnersTy pairSample(const LinesTy &Plain, const LinesTy &Sample);
  void learnIrregularLines(const LinesTy &Plain, const LinesTy &Skewed,
                           const PartnersTy &Partners);
  std::vector<SlackTy> learn(const LinesTy &Plain, const SamplesTy &Samples);
  double learnField(const FieldTy &Plain, const FieldTy &Varied,
                    const FieldTy *Skewed);
  void summarize();

  double getSlack(size_t Line, size_t Number, const FieldTy &Field) const;
  bool isWithinRounding(const FieldTy &Got, const FieldTy &Right,
                        double Learnt) const;
  bool isIrregular(const LineTy &Line) const {
    return IrregularShapes.contains(Line.Shape);
  }
  DifferenceTy compare(const LinesTy &Lines, bool IsSorted) const;

  const StringRef Reference;
  const RulesTy Rules;
  const LinesTy Wanted;
  std::vector<SlackTy> Slacks;
  /// The number of lines of these shapes varies.
  DenseSet<uint64_t> IrregularShapes;
  /// The words vary between each of these starts and ends of a shape.
  std::set<std::pair<std::string, std::string>> IrregularWords;
  bool IsOrderFree = false;
};
} // namespace

bool isText(StringRef Bytes) {
  return all_of(Bytes, [](unsigned char C) {
    return C >= ' ' || (C >= '\a' && C <= '\r') || C == '\033';
  });
}

LinesTy TextExpectationTy::splitLines(StringRef Text) const {
  LinesTy Lines;
  for (StringRef Line : split(Text, '\n')) {
    Line.consume_back("\r");
    // The two highest hashes are not allowed in a set.
    if (!Line.trim().empty() &&
        !(Rules.IsFromElsewhere && saysWhereItRuns(Line)) &&
        !(Rules.IgnoredLines && Rules.IgnoredLines->match(Line)))
      Lines.push_back(
          {Line.rtrim(), xxh3_64bits(ParsedLineTy(Line).Shape) >> 1});
  }
  return Lines;
}

/// Orders lines by their shapes. If \p IsSorted, those of one shape go by their
/// fields, and first by the counts, among which is the number of a rank.
static std::vector<size_t> orderLines(const LinesTy &Lines, bool IsSorted) {
  std::vector<SmallVector<double, 0>> Keys(IsSorted ? Lines.size() : 0);
  for (auto [Key, Line] : zip(Keys, Lines)) {
    const ParsedLineTy Parsed(Line.Text);
    for (const bool IsCount : {true, false})
      for (const FieldTy &Field : Parsed.Fields)
        if ((Field.IsWhole && !Field.looksLikeTime()) == IsCount)
          Key.push_back(Field.Mantissa.empty() ? 0 : Field.getValue());
  }
  std::vector<size_t> Order(Lines.size());
  std::iota(Order.begin(), Order.end(), 0);
  sort(Order, [&](size_t A, size_t B) {
    if (Lines[A].Shape != Lines[B].Shape)
      return Lines[A].Shape < Lines[B].Shape;
    return IsSorted && Keys[A] != Keys[B] ? Keys[A] < Keys[B] : A < B;
  });
  return Order;
}

/// Pairs the first line of each shape with the first, and so on.
static PartnersTy pairLines(const LinesTy &Lines, const LinesTy &Others,
                            bool IsSorted) {
  PartnersTy Partners(Lines.size(), NoPartner);
  const std::vector<size_t> Order = orderLines(Others, IsSorted);
  auto Next = Order.begin();
  for (const size_t Number : orderLines(Lines, IsSorted)) {
    while (Next != Order.end() && Others[*Next].Shape < Lines[Number].Shape)
      ++Next;
    if (Next != Order.end() && Others[*Next].Shape == Lines[Number].Shape)
      Partners[Number] = *Next++;
  }
  return Partners;
}

/// Returns the places of those of \p Others that have no partner.
static std::vector<size_t> findExtraLines(const PartnersTy &Partners,
                                          const LinesTy &Others) {
  std::vector<size_t> Extra(Others.size());
  std::iota(Extra.begin(), Extra.end(), 0);
  for (const size_t Partner : Partners)
    if (Partner != NoPartner)
      Extra[Partner] = NoPartner;
  erase(Extra, NoPartner);
  return Extra;
}

PartnersTy TextExpectationTy::pairSample(const LinesTy &Plain,
                                         const LinesTy &Sample) {
  auto CountUnlike = [&](const PartnersTy &Partners) {
    size_t Count = 0;
    for (const auto [Line, Partner] : zip(Plain, Partners)) {
      if (Line.Text == Sample[Partner].Text)
        continue;
      const ParsedLineTy One(Line.Text), Other(Sample[Partner].Text);
      for (const auto [A, B] : zip(One.Fields, Other.Fields))
        Count += A.IsWhole && A.Text != B.Text;
    }
    return Count;
  };
  PartnersTy Partners = pairLines(Plain, Sample, /*IsSorted=*/false);
  if (Plain.size() != Sample.size() || is_contained(Partners, NoPartner))
    return Partners;
  // One line with a time does not call the order of all into doubt.
  if (const size_t Count = CountUnlike(Partners); Count > 1)
    if (PartnersTy Sorted = pairLines(Plain, Sample, /*IsSorted=*/true);
        CountUnlike(Sorted) < Count)
      Partners = std::move(Sorted);
  IsOrderFree |= !is_sorted(Partners);
  return Partners;
}

void TextExpectationTy::learnIrregularLines(const LinesTy &Plain,
                                            const LinesTy &Skewed,
                                            const PartnersTy &Partners) {
  const std::vector<size_t> Extra = findExtraLines(Partners, Skewed);
  for (const size_t Number : Extra)
    IrregularShapes.insert(Skewed[Number].Shape);
  // Each line that is missing is taken for the extra one that is most like it.
  constexpr size_t MaxPatterns = 64;
  StringSet<> ExtraShapes;
  for (const size_t Number : Extra)
    if (ExtraShapes.size() < MaxPatterns)
      ExtraShapes.insert(ParsedLineTy(Skewed[Number].Text).Shape);
  for (const auto [Line, Partner] : zip(Plain, Partners)) {
    if (Partner != NoPartner || !IrregularShapes.insert(Line.Shape).second ||
        ExtraShapes.empty() || IrregularWords.size() == MaxPatterns)
      continue;
    const std::string Shape = ParsedLineTy(Line.Text).Shape;
    std::pair<std::string, std::string> Best;
    for (const StringRef Other : ExtraShapes.keys()) {
      const size_t Most = std::min(Shape.size(), Other.size());
      size_t Start = 0, End = 0;
      while (Start < Most && Shape[Start] == Other[Start])
        ++Start;
      while (Start + End < Most &&
             Shape[Shape.size() - End - 1] == Other[Other.size() - End - 1])
        ++End;
      if (Start + End > Best.first.size() + Best.second.size())
        Best = {Other.take_front(Start).str(), Other.take_back(End).str()};
    }
    IrregularWords.insert(std::move(Best));
  }
}

/// Returns by how much the field may differ.
double TextExpectationTy::learnField(const FieldTy &Plain,
                                     const FieldTy &Varied,
                                     const FieldTy *Skewed) {
  if (Varied.Text == Plain.Text && (!Skewed || Skewed->Text == Plain.Text))
    return 0;
  auto GetMove = [&](const FieldTy &Other) -> double {
    const double Move = std::abs(Other.getValue() - Plain.getValue());
    return Other.Text == Plain.Text ? 0 : std::isfinite(Move) ? Move : INFINITY;
  };
  const double SkewedMove = Skewed ? GetMove(*Skewed) : 0,
               Move = std::max(GetMove(Varied), SkewedMove),
               Size = std::abs(Plain.getValue());
  const bool IsCount = Plain.IsWhole && Varied.IsWhole;
  if (Move == 0 || (!IsCount && Move <= RulesTy::SmallMove * Size))
    return RulesTy::Margin * Move;
  if (Plain.looksLikeTime() && (!Skewed || SkewedMove > 0))
    return INFINITY;
  // What is left when all else cancels has no digit that means anything.
  constexpr double Tiny = 1e-5, NoiseMargin = 64, MostOfOrder = 0.02;
  if (Size + Move < Tiny)
    return (Move > MostOfOrder * Size ? NoiseMargin : RulesTy::Margin) * Move;
  Variation.IsAmbiguous |= !Skewed;
  // Threads add up in another order in each run.
  if (SkewedMove == 0 ||
      (!IsCount && (SkewedMove <= MostOfOrder * Size ||
                    (Plain.looksLikeError() && SkewedMove <= Size))))
    return std::isinf(Move) ? 0 : RulesTy::Margin * Move;
  return INFINITY;
}

/// Returns the slack of each line of \p Plain.
std::vector<SlackTy> TextExpectationTy::learn(const LinesTy &Plain,
                                              const SamplesTy &Samples) {
  const LinesTy Varied = splitLines(Samples.Varied),
                Skewed = splitLines(Samples.Skewed.value_or(""));
  const PartnersTy InVaried = pairSample(Plain, Varied),
                   InSkewed = pairSample(Plain, Skewed);
  if (Samples.Skewed)
    learnIrregularLines(Plain, Skewed, InSkewed);
  else
    Variation.IsAmbiguous =
        Plain.size() != Varied.size() || is_contained(InVaried, NoPartner);
  // Other rounding may take a solver more steps or fewer. It excuses no other
  // words, since a program's own test may turn on the last bit.
  DenseSet<uint64_t> Shared;
  for (const auto [Line, Partner] : zip(Plain, InVaried))
    if (Partner == NoPartner && Shared.contains(Line.Shape))
      IrregularShapes.insert(Line.Shape);
    else if (Partner != NoPartner && any_of(Line.Text, isDigit))
      Shared.insert(Line.Shape);
  for (const size_t Number : findExtraLines(InVaried, Varied))
    if (Shared.contains(Varied[Number].Shape))
      IrregularShapes.insert(Varied[Number].Shape);

  std::vector<SlackTy> Learnt(Plain.size());
  for (const auto [Line, V, S, Slack] :
       zip(Plain, InVaried, InSkewed, Learnt)) {
    const StringRef SkewedText = S == NoPartner ? Line.Text : Skewed[S].Text,
                    VariedText = V == NoPartner ? SkewedText : Varied[V].Text;
    const bool IsFree =
        (V == NoPartner || (S == NoPartner && Samples.Skewed)) &&
        IrregularShapes.contains(Line.Shape);
    if (!IsFree && VariedText == Line.Text && SkewedText == Line.Text)
      continue;
    const ParsedLineTy A(Line.Text), B(VariedText), C(SkewedText);
    for (const auto [One, Second, Third] : zip(A.Fields, B.Fields, C.Fields))
      Slack.push_back(
          IsFree ? INFINITY
                 : learnField(One, Second, Samples.Skewed ? &Third : nullptr));
  }
  return Learnt;
}

double TextExpectationTy::getSlack(size_t Line, size_t Number,
                                   const FieldTy &Field) const {
  if ((Rules.GuessesTimes &&
       (Field.looksLikeTime() || Field.Text.contains(':'))) ||
      (Rules.IsFromElsewhere &&
       (Field.isSurelyTime() || Field.countsProcessors())))
    return INFINITY;
  const double Slack = Number < Slacks[Line].size() ? Slacks[Line][Number] : 0;
  return Rules.Tolerance && !std::isinf(Slack) ? 0 : Slack;
}

/// Shows the first line of each shape that varies, with brackets around what
/// does.
void TextExpectationTy::summarize() {
  DenseSet<uint64_t> Shown[2];
  for (const auto [Index, Line] : enumerate(Wanted)) {
    const ParsedLineTy Parsed(Line.Text);
    std::string Marked[2];
    bool Has[2] = {false, isIrregular(Line)};
    const bool IsShown[] = {Shown[0].contains(Line.Shape),
                            Shown[1].contains(Line.Shape)};
    for (const auto [Number, Field] : enumerate(Parsed.Fields)) {
      const double Slack = getSlack(Index, Number, Field);
      ++Variation.NumParts;
      Variation.NumFree += std::isinf(Slack);
      for (const bool IsFree : {false, true}) {
        const bool IsMarked = Slack > 0 && std::isinf(Slack) == IsFree;
        if (IsShown[IsFree])
          continue;
        Has[IsFree] |= IsMarked;
        Marked[IsFree] += Field.Before;
        Marked[IsFree] +=
            IsMarked ? "[" + Field.Text.str() + "]" : Field.Text.str();
      }
    }
    for (const bool IsFree : {false, true}) {
      if (!Has[IsFree] || !Shown[IsFree].insert(Line.Shape).second)
        continue;
      Marked[IsFree] +=
          Parsed.Fields.empty() ? Line.Text : Parsed.Fields.back().After;
      SmallVector<StringRef> Words;
      SplitString(Marked[IsFree], Words);
      (IsFree ? Variation.Free : Variation.Rounded)
          .push_back("'" + rt::printable(join(Words, " "), 120) + "'");
    }
  }
}

TextExpectationTy::TextExpectationTy(StringRef Reference,
                                     const std::optional<SamplesTy> &Samples,
                                     const RulesTy &Rules)
    : Reference(Reference), Rules(Rules), Wanted(splitLines(Reference)),
      Slacks(Wanted.size()) {
  if (Samples && Samples->Plain == Reference) {
    Slacks = learn(Wanted, *Samples);
  } else if (Samples) {
    const LinesTy Plain = splitLines(Samples->Plain);
    const std::vector<SlackTy> Learnt = learn(Plain, *Samples);
    const PartnersTy Partners = pairSample(Wanted, Plain);
    for (const auto [Slack, Partner] : zip(Slacks, Partners))
      if (Partner != NoPartner)
        Slack = Learnt[Partner];
  }
  summarize();
}

bool TextExpectationTy::isWithinRounding(const FieldTy &Got,
                                         const FieldTy &Right,
                                         double Learnt) const {
  const double GotValue = Got.getValue(), RightValue = Right.getValue();
  const double Distance = std::abs(GotValue - RightValue),
               Size = std::min(std::abs(GotValue), std::abs(RightValue));
  // A long count can have more digits than a double holds.
  const bool IsCount = Got.IsWhole && Right.IsWhole;
  if (Rules.Tolerance.value_or(0) > 0)
    return Distance <= *Rules.Tolerance * Size;
  if (Rules.Tolerance || IsCount)
    return Learnt > 0 ? Distance <= Learnt
                      : Distance == 0 && (!IsCount || Size == 0);
  // A GPU may flush these to zero, and a stray pointer prints as one.
  if (std::max(std::abs(GotValue), std::abs(RightValue)) <
      std::numeric_limits<double>::min())
    return true;
  // One in a million is no rounding of 1000000.0.
  const bool IsExact =
      Right.getUnit() < 1 && RightValue == std::round(RightValue);
  if (Distance <= std::max(Learnt, std::min(Rules.LeastRatio * Size,
                                            IsExact ? 0.5 : INFINITY)))
    return true;
  if (!Rules.IsFromElsewhere)
    return false;
  // The least change can turn the last digit, and a fused multiply and add
  // leaves a little of what cancels on the host.
  constexpr double NearZero = 1e-12;
  const double Unit = std::min(Got.getUnit(), Right.getUnit());
  return (Distance < 1.5 * Unit && Unit <= RulesTy::SmallMove * Size &&
          Unit < 1 && !(IsExact && GotValue == std::round(GotValue))) ||
         (Distance < NearZero &&
          (RightValue == 0 || (Right.looksLikeError() && Size < NearZero)));
}

DifferenceTy TextExpectationTy::compare(const LinesTy &Lines,
                                        bool IsSorted) const {
  auto Show = [](const LineTy *Got, const LineTy *Right) {
    auto Describe = [](const LineTy *Line) {
      return Line ? "'" + rt::printable(Line->Text) + "'" : "nothing";
    };
    return Describe(Got) + " for " + Describe(Right);
  };
  const PartnersTy Partners = pairLines(Wanted, Lines, IsSorted);
  std::vector<size_t> Extra = findExtraLines(Partners, Lines);
  erase_if(Extra, [&](size_t Number) {
    const std::string Shape = ParsedLineTy(Lines[Number].Text).Shape;
    return isIrregular(Lines[Number]) ||
           any_of(IrregularWords, [&](const auto &Ends) {
             return StringRef(Shape).starts_with(Ends.first) &&
                    StringRef(Shape).ends_with(Ends.second);
           });
  });
  const LineTy *FirstExtra = Extra.empty() ? nullptr : &Lines[Extra.front()];

  DifferenceTy Result;
  size_t Last = 0;
  for (const auto [Index, Line, Partner] : enumerate(Wanted, Partners)) {
    if (Partner == NoPartner && isIrregular(Line))
      continue;
    if (Partner == NoPartner)
      return {Show(FirstExtra, &Line), "", ""};
    const LineTy &Got = Lines[Partner];
    if (!IsSorted && !isIrregular(Line) &&
        std::exchange(Last, Partner) > Partner)
      return {"'" + rt::printable(Got.Text) + "' comes too early", "", ""};
    if (Got.Text == Line.Text)
      continue;
    const ParsedLineTy One(Got.Text), Other(Line.Text);
    for (const auto [Number, A, B] : enumerate(One.Fields, Other.Fields)) {
      if (A.Text == B.Text || (A.Text.ends_with_insensitive("nan") &&
                               B.Text.ends_with_insensitive("nan")))
        continue;
      const double Slack = getSlack(Index, Number, B);
      if (!std::isinf(Slack) && !isWithinRounding(A, B, Slack))
        return {Show(&Got, &Line), "", ""};
      if (std::string &Example =
              std::isinf(Slack) ? Result.Varying : Result.Rounding;
          Example.empty())
        Example = Show(&Got, &Line);
    }
  }
  return FirstExtra ? DifferenceTy{Show(FirstExtra, nullptr), "", ""} : Result;
}

DifferenceTy TextExpectationTy::compare(StringRef Output,
                                        bool HasSeveralWriters) const {
  if (Output == Reference)
    return {};
  const LinesTy Lines = splitLines(Output);
  const DifferenceTy InOrder = compare(Lines, /*IsSorted=*/false);
  return InOrder.Failure.empty() || !(IsOrderFree || HasSeveralWriters)
             ? InOrder
             : compare(Lines, /*IsSorted=*/true);
}

std::unique_ptr<ExpectationTy>
expectText(StringRef Reference, const std::optional<SamplesTy> &Samples,
           const RulesTy &Rules) {
  return std::make_unique<TextExpectationTy>(Reference, Samples, Rules);
}

} // namespace ompsync
