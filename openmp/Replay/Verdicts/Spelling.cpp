//===- Spelling.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells from the source whether a store is atomic.
//
//===----------------------------------------------------------------------===//

#include "Replay/Verdicts/Spelling.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

namespace llvm::omp::target::force_sync::replay {

static StringRef dropComment(StringRef Line, bool IsFortran) {
  Line = Line.trim();
  if (!IsFortran)
    return Line.take_front(std::min(Line.find("//"), Line.find("/*"))).rtrim();
  return Line.starts_with_insensitive("!$omp") ? Line
                                               : Line.split('!').first.rtrim();
}

/// clang puts a plain store at its operator, and an atomic one at the start of
/// its statement. A macro hides both.
static bool isAtOperator(StringRef Line, unsigned Column) {
  if (!Column || Line.take_front(Column - 1).trim().empty())
    return false;
  const StringRef Rest = Line.substr(Column - 1);
  return Rest.ltrim("+-*/%&|^<>").starts_with("=") || Rest.starts_with("++") ||
         Rest.starts_with("--");
}

SpellingTy findSpelling(StringRef Source, unsigned Line, unsigned Column,
                        bool IsFortran) {
  SmallVector<StringRef> Lines;
  Source.split(Lines, '\n', static_cast<int>(Line));
  if (!Line || Lines.size() < Line)
    return SpellingTy::Unknown;
  const bool IsPlainInC = !IsFortran && isAtOperator(Lines[Line - 1], Column);
  // A directive may be above the second statement of a capture.
  unsigned NumStatements = 0;
  bool IsConditional = false;
  for (const StringRef Text : reverse(ArrayRef(Lines).take_front(Line))) {
    const StringRef Code = dropComment(Text, IsFortran);
    const bool IsCapture = Code.contains_insensitive("capture") ||
                           Code.contains_insensitive("compare");
    if (Code.contains_insensitive("atomic") &&
        !Code.contains_insensitive("end atomic") &&
        (NumStatements < 2 || IsCapture) && !IsPlainInC)
      return IsConditional && IsFortran ? SpellingTy::Unknown
                                        : SpellingTy::Atomic;
    IsConditional |= Code.starts_with("#e");
    NumStatements += IsFortran ? !Code.empty() && !Code.starts_with("#") &&
                                     !Code.ends_with("&")
                               : Code.ends_with(";");
    if (NumStatements > 2)
      break;
  }
  return IsFortran || IsPlainInC ? SpellingTy::Plain : SpellingTy::Unknown;
}

bool asksForDevice(StringRef Source, unsigned Line) {
  for (; Line && !Source.empty(); --Line)
    Source = Source.split('\n').second;
  // The kernel ends no later than the next construct, or a function in C does.
  Source = Source.take_front(std::min(
      {Source.find_insensitive("omp target"),
       Source.find_insensitive("omp end target"), Source.find("\n}")}));
  return Source.contains_insensitive("omp_is_initial_device");
}

static bool isInName(char Letter) { return isAlnum(Letter) || Letter == '_'; }

static StringRef takeLastName(StringRef Text) {
  size_t Start = Text.size();
  while (Start && isInName(Text[Start - 1]))
    --Start;
  return Text.drop_front(Start);
}

/// Returns \p Text without the subscripts at its end.
static StringRef dropSubscripts(StringRef Text) {
  for (int Depth = 0; !(Text = Text.rtrim()).empty(); Text = Text.drop_back()) {
    Depth += Text.back() == ']';
    if (!Depth)
      break;
    Depth -= Text.back() == '[';
  }
  return Text;
}

std::string getLastName(StringRef Variable) {
  if (Variable.contains("]["))
    return "";
  return takeLastName(Variable.ends_with(")") ? Variable.rsplit('(').first
                                              : dropSubscripts(Variable))
      .str();
}

/// Counts the uses of \p Name that \p Bracket follows, and then the others.
static std::pair<unsigned, unsigned> countUses(StringRef Name, StringRef Code,
                                               StringRef Bracket) {
  std::pair<unsigned, unsigned> Counts;
  while (!(Code = Code.drop_until(isInName)).empty()) {
    const StringRef Word = Code.take_while(isInName);
    Code = Code.drop_front(Word.size()).ltrim();
    if (Word == Name)
      ++(Code.starts_with(Bracket) ? Counts.first : Counts.second);
  }
  return Counts;
}

/// A compiler may make one load of two in different branches, or in a macro or
/// a function, and give it the place of the operator that takes its value.
static bool mayChoose(StringRef Code, bool IsFortran) {
  if (Code.contains('?'))
    return true;
  while (!(Code = Code.drop_until(isInName)).empty()) {
    const StringRef Word = Code.take_while(isInName);
    Code = Code.drop_front(Word.size()).ltrim();
    if (IsFortran ? is_contained({"if", "merge", "select", "where"}, Word)
                  : Code.starts_with("(") && Word != "for")
      return true;
  }
  return false;
}

/// flang gives all of a statement one column, so only its line can be asked.
static bool isSubscriptInFortran(StringRef Name, ArrayRef<StringRef> Kernel,
                                 size_t Index) {
  bool IsNamed = false, IsInStatement = false;
  int Depth = 0;
  for (const auto [Place, Text] : enumerate(Kernel)) {
    const std::string Lower = dropComment(Text, /*IsFortran=*/true).lower();
    const StringRef Code = Lower;
    // Nothing after the statement's outermost loop leads back to it.
    if (Code.contains("omp end target") || Code.contains("omp target") ||
        (Place > Index && Depth <= 0 && !IsInStatement))
      break;
    Depth += Code.starts_with("do ") || Code.contains(": do ");
    Depth -= Code.starts_with("end do") || Code.starts_with("enddo");
    if (Code.contains("=>") || mayChoose(Code, /*IsFortran=*/true))
      return false;
    IsInStatement |= Place == Index;
    IsNamed |= IsInStatement && countUses(Name.lower(), Code, "(").first;
    IsInStatement &= Code.ends_with("&");
  }
  return IsNamed;
}

static bool isSubscriptInC(StringRef Name, ArrayRef<StringRef> Kernel,
                           size_t Index, unsigned Column) {
  const StringRef Line = Kernel[Index],
                  AtColumn = isAtOperator(Line, Column)
                                 ? takeLastName(dropSubscripts(
                                       Line.take_front(Column - 1)))
                                 : Line.substr(Column - 1).take_while(isInName);
  // A load that is a part of another instruction has its operator's column.
  if (!Column ||
      (AtColumn.empty() ? !countUses(Name, Line, "[").first : AtColumn != Name))
    return false;
  int Depth = 0;
  for (const auto [Place, Text] : enumerate(Kernel)) {
    const StringRef Code = dropComment(Text, /*IsFortran=*/false);
    if (Code.starts_with("#"))
      continue;
    // Where it stands alone, it may be given another address.
    if (countUses(Name, Code, "[").second ||
        (AtColumn.empty() && mayChoose(Code, /*IsFortran=*/false)))
      return false;
    for (const char Letter : Code)
      Depth +=
          StringRef("({").contains(Letter) - StringRef(")}").contains(Letter);
    const bool GoesOn = Place + 1 < Kernel.size() &&
                        Kernel[Place + 1].ltrim().starts_with("else");
    if (Depth <= 0 && (Code.ends_with(";") || Code.ends_with("}")) && !GoesOn)
      return Place >= Index;
  }
  return false;
}

bool isSubscriptOf(StringRef Name, StringRef Source, unsigned KernelLine,
                   unsigned Line, unsigned Column, bool IsFortran) {
  SmallVector<StringRef> Lines;
  Source.split(Lines, '\n');
  while (KernelLine && KernelLine < Lines.size() &&
         Lines[KernelLine - 1].rtrim().ends_with("\\"))
    ++KernelLine;
  if (!KernelLine || Line <= KernelLine || Line > Lines.size())
    return false;
  const ArrayRef Kernel = ArrayRef(Lines).drop_front(KernelLine);
  const size_t Index = Line - KernelLine - 1;
  return IsFortran ? isSubscriptInFortran(Name, Kernel, Index)
                   : isSubscriptInC(Name, Kernel, Index, Column);
}

} // namespace llvm::omp::target::force_sync::replay
