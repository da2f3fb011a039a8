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

} // namespace llvm::omp::target::force_sync::replay
