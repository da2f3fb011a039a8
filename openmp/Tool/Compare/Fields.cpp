//===- Fields.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finding the fields of a line, in the forms that C, C++ and Fortran print.
//
//===----------------------------------------------------------------------===//

#include "Tool/Compare/Fields.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace ompsync {

static bool isOneOf(StringRef Word, std::initializer_list<StringRef> Words) {
  return any_of(
      Words, [&](StringRef Other) { return Word.equals_insensitive(Other); });
}

static bool hasAnyOf(StringRef Text, std::initializer_list<StringRef> Parts) {
  return any_of(
      Parts, [&](StringRef Part) { return Text.contains_insensitive(Part); });
}

static StringRef getFirstWord(StringRef Text) {
  return Text.ltrim(" \t[(").take_while(
      [](char C) { return isAlpha(C) || C == '/'; });
}

double FieldTy::getValue() const {
  if (Mantissa.empty())
    return NAN;
  SmallString<32> Number = Mantissa;
  erase(Number, ',');
  if (Exponent)
    Number += "e" + std::to_string(Exponent);
  return strtod(Number.c_str(), nullptr);
}

double FieldTy::getUnit() const { return std::pow(10.0, LastPlace); }

bool FieldTy::looksLikeTime() const {
  const StringRef Next = getFirstWord(After);
  return hasAnyOf(Before, {"time", "elapsed", "wall", "took", "second", "flop",
                           "/s", "bandwidth", "throughput", "speedup"}) ||
         isOneOf(Next,
                 {"s", "ms", "us", "ns", "sec", "secs", "msec", "usec"}) ||
         hasAnyOf(Next, {"seconds", "flop", "b/s"});
}

bool FieldTy::isSurelyTime() const {
  StringRef Label = Before.rtrim(" \t:=");
  Label.consume_back_insensitive("(s)");
  Label = Label.rtrim();
  return any_of(
      std::initializer_list<StringRef>{"elapsed", "elapsed time", "wall time",
                                       "walltime", "wall clock", "runtime",
                                       "run time"},
      [&](StringRef Words) { return Label.ends_with_insensitive(Words); });
}

bool FieldTy::looksLikeError() const {
  return hasAnyOf(Before, {"resid", "err", "norm", "diff", "drift"});
}

bool FieldTy::countsProcessors() const {
  const std::initializer_list<StringRef> Names = {"devices", "gpus", "teams",
                                                  "threads"};
  return IsWhole &&
         (isOneOf(After.trim(" \t\r.,"), Names) ||
          isOneOf(Before.trim(" \t:=,"), Names) ||
          (hasAnyOf(Before, Names) && hasAnyOf(Before, {"num", "avail"})));
}

bool saysWhereItRuns(StringRef Line) {
  if (!hasAnyOf(Line, {"host", "cpu", "gpu", "device", "accelerator"}) ||
      hasAnyOf(Line, {"pass", "fail", "err", "wrong", "correct", "match"}))
    return false;
  SmallVector<StringRef> Words;
  SplitString(Line, Words, " \t.,:;!-()[]");
  const ParsedLineTy Parsed(Line);
  // The only number that it may have is that of a device.
  return all_of(Parsed.Fields,
                [](const FieldTy &Field) {
                  const StringRef Label = Field.Before.rtrim(" #:");
                  return Field.IsWhole &&
                         (Label.ends_with_insensitive("gpu") ||
                          Label.ends_with_insensitive("device"));
                }) &&
         any_of(Words, [](StringRef Word) {
           return isOneOf(Word,
                          {"ran", "runs", "running", "executed", "executing",
                           "using", "offloaded", "offloading"});
         });
}

static bool startsWithDigit(StringRef Text) {
  return !Text.empty() && isDigit(Text.front());
}

static size_t skipDigits(StringRef &Text) {
  const size_t Count = Text.take_while(isDigit).size();
  Text = Text.drop_front(Count);
  return Count;
}

static bool isWordForNumber(StringRef Word) {
  return isOneOf(Word, {"nan", "inf", "infinity"});
}

static bool isPartOfDate(StringRef Word) {
  constexpr StringLiteral Names =
      "January February March April May June July August September October "
      "November December Monday Tuesday Wednesday Thursday Friday Saturday "
      "Sunday ";
  const size_t At = Word.size() < 3 || !isUpper(Word.front())
                        ? StringRef::npos
                        : Names.find(Word);
  return Word == "AM" || Word == "PM" ||
         (At != StringRef::npos &&
          (Word.size() == 3 || Names[At + Word.size()] == ' '));
}

/// Returns how much of \p Rest is further groups of digits, as in 1,234,567.
static size_t measureGroups(StringRef Rest) {
  size_t Size = 0;
  while (Rest.substr(Size).starts_with(",") &&
         Rest.substr(Size + 1).take_while(isDigit).size() == 3)
    Size += 4;
  return Rest.substr(Size).take_until(isSpace).contains(',') ? 0 : Size;
}

/// Returns the field at the start of \p Text, whose text is empty if there is
/// none.
static FieldTy readField(StringRef Text, bool MayHaveSign, bool MayHaveGroups) {
  StringRef Rest = Text;
  auto Take = [&](size_t More) {
    return FieldTy{Text.drop_back(Rest.size() - More)};
  };
  if (Text.starts_with("***"))
    return Take(Text.take_while([](char C) { return C == '*'; }).size());
  if (const StringRef Word = Text.take_while(isAlpha); isPartOfDate(Word))
    return Take(Word.size());
  if (MayHaveSign && !Rest.consume_front("-"))
    Rest.consume_front("+");
  if (const StringRef Word = Rest.take_while(isAlpha); isWordForNumber(Word))
    return Take(Word.size());
  if (Rest.consume_front("0x"))
    return Take(Rest.take_while(isHexDigit).size());
  if (!startsWithDigit(Rest) && !(MayHaveSign && Rest.starts_with(".") &&
                                  startsWithDigit(Rest.substr(1))))
    return {};
  const size_t NumDigits = skipDigits(Rest);
  if (NumDigits <= 2 && Rest.size() >= 6 && Rest[0] == ':' && Rest[3] == ':' &&
      isDigit(Rest[1]) && isDigit(Rest[2]) && isDigit(Rest[4]))
    return Take(Rest.take_while([](char C) {
                      return isDigit(C) || C == ':' || C == '.';
                    })
                    .size());

  if (MayHaveGroups && NumDigits <= 3)
    Rest = Rest.substr(measureGroups(Rest));
  const bool HasPoint = Rest.consume_front(".");
  const size_t NumDecimals = skipDigits(Rest);
  const StringRef Mantissa = Take(0).Text;
  int Exponent = 0;
  // Fortran writes D for E, and no letter before an exponent of three digits.
  const bool HasLetter = !Rest.empty() && StringRef("eEdD").contains(Rest[0]);
  StringRef Tail = Rest.substr(HasLetter);
  const bool IsNegative = Tail.consume_front("-"),
             HasSign = IsNegative || Tail.consume_front("+");
  const StringRef Digits = Tail.take_while(isDigit);
  const bool HasExponent =
      HasLetter ? !Digits.empty() && Digits.size() <= 3
                : HasSign && NumDecimals && Digits.size() == 3 &&
                      Digits < "324" && !Tail.substr(3).starts_with(".");
  if (HasExponent) {
    Digits.getAsInteger(10, Exponent);
    Exponent = IsNegative ? -Exponent : Exponent;
    Rest = Tail.substr(Digits.size());
  }
  FieldTy Field = Take(0);
  Field.Mantissa = Mantissa;
  Field.Exponent = Exponent;
  Field.LastPlace = Exponent - static_cast<int>(NumDecimals);
  Field.IsWhole = !NumDecimals && !HasExponent && !HasPoint;
  return Field;
}

ParsedLineTy::ParsedLineTy(StringRef Line) {
  for (size_t At = 0, LastEnd = 0; At < Line.size();) {
    const StringRef Rest = Line.substr(At);
    if (isSpace(Rest.front())) {
      ++At;
      continue;
    }
    // Fortran leaves no space between two numbers that fill their columns.
    FieldTy Field = readField(
        Rest,
        !At || !isAlnum(Line[At - 1]) ||
            (At == LastEnd && Fields.back().Text.contains('.')),
        // At the start of a line, commas are more likely to part columns.
        !Shape.empty() && isSpace(Line[At - 1]));
    if (Field.Text.empty()) {
      const StringRef Word =
          isAlpha(Rest.front()) ? Rest.take_while(isAlpha) : Rest.take_front();
      // A program may say where it runs.
      Shape += isOneOf(Word, {"host", "cpu", "gpu", "device"}) ? "\2" : Word;
      At += Word.size();
      continue;
    }
    Field.Before = Line.slice(LastEnd, At);
    At = LastEnd = At + Field.Text.size();
    Field.After = Line.substr(At);
    if (!Fields.empty())
      Fields.back().After = Field.Before;
    Fields.push_back(Field);
    Shape += '\1';
  }
}

} // namespace ompsync
