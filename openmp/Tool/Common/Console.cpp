//===- Console.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Talking to the user.
//
//===----------------------------------------------------------------------===//

#include "Tool/Common/Console.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace ompsync {

static bool IsProgressShown = false;

WithColor colored(raw_ostream &OS, raw_ostream::Colors Color) {
  const bool IsWanted =
      StringRef(getenv("NO_COLOR")).empty() && OS.has_colors();
  return {OS, Color, /*Bold=*/true, /*BG=*/false,
          IsWanted ? ColorMode::Enable : ColorMode::Disable};
}

void clearProgress() {
  if (std::exchange(IsProgressShown, false))
    errs() << '\r' << std::string(79, ' ') << '\r';
}

static void print(StringRef Label, raw_ostream::Colors Color,
                  const Twine &Message) {
  clearProgress();
  // In one write, so that the lines of several ranks do not mix.
  errs().SetBufferSize(size_t{1} << 16);
  errs() << "omp-sync: ";
  if (!Label.empty())
    colored(errs(), Color) << Label;
  errs() << Message << '\n';
  errs().SetUnbuffered();
}

void printError(const Twine &Message) {
  print("error: ", raw_ostream::RED, Message);
}
void printWarning(const Twine &Message) {
  print("warning: ", raw_ostream::MAGENTA, Message);
}
void printNote(const Twine &Message) {
  print("", raw_ostream::SAVEDCOLOR, Message);
}

void printProgress(const Twine &Message) {
  if (!errs().is_displayed())
    return printNote(Message);
  clearProgress();
  errs() << StringRef(Message.str()).take_front(79);
  IsProgressShown = true;
}

std::string quote(StringRef Word) {
  auto IsPlain = [](char C) {
    return isAlnum(C) || StringRef("%+,-./:=@_").contains(C);
  };
  if (!Word.empty() && all_of(Word, IsPlain))
    return Word.str();
  if (rt::printable(Word, SIZE_MAX) == Word)
    return "'" + join(split(Word, '\''), "'\\''") + "'";
  std::string Escaped;
  for (char C : Word) {
    if (C == '\\' || C == '\'')
      Escaped += '\\';
    Escaped += C;
  }
  return "$'" + rt::printable(Escaped, SIZE_MAX) + "'";
}

std::string quote(const WordsTy &Words) {
  WordsTy Quoted;
  for (const std::string &Word : Words)
    Quoted.push_back(quote(Word));
  return join(Quoted, " ");
}

std::string countOf(size_t Count, StringRef Noun) {
  return (Twine(Count) + " " + Noun + (Count == 1 ? "" : "s")).str();
}

} // namespace ompsync
