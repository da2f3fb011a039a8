//===- Diff.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Edits as a unified diff, and as lines of a report.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Diff.h"
#include "Support/Text.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace ompsync::fix {

namespace {
struct HunkTy {
  struct RowTy {
    /// ' ', '-' or '+'.
    char Mark;
    /// This has its line end, unless it ends the file with none.
    std::string Text;
  };

  std::string Name;
  unsigned FirstLine;
  std::vector<RowTy> Rows;
};
} // namespace

static std::vector<StringRef> splitLines(StringRef Text) {
  std::vector<StringRef> Lines;
  for (; !Text.empty(); Text = Text.drop_front(Lines.back().size()))
    Lines.push_back(Text.take_front(Text.split('\n').first.size() + 1));
  return Lines;
}

/// All of \p Edits are in one file.
static void addHunks(ArrayRef<EditTy> Edits, unsigned Context,
                     std::vector<HunkTy> &Hunks) {
  const std::unique_ptr<MemoryBuffer> File = readFile(Edits.front().Path);
  const std::vector<StringRef> Lines = splitLines(File->getBuffer());
  unsigned Next = 0;
  auto KeepUntil = [&](unsigned End) {
    for (; Next < End && Next <= Lines.size(); ++Next)
      Hunks.back().Rows.push_back({' ', Lines[Next - 1].str()});
  };
  for (const EditTy &Edit : Edits) {
    if (!Next || Edit.Line > Next + 2 * Context) {
      KeepUntil(Next ? Next + Context : 0);
      Next = Edit.Line - std::min(Edit.Line - 1, Context);
      Hunks.push_back({makeRelative(Edit.Path).value_or(Edit.Path), Next, {}});
    }
    KeepUntil(Edit.Line);
    for (const auto &[Mark, Text] :
         {std::pair('-', &Edit.Old), std::pair('+', &Edit.New)})
      for (const StringRef Line : splitLines(*Text))
        Hunks.back().Rows.push_back({Mark, Line.str()});
    Next += splitLines(Edit.Old).size();
  }
  KeepUntil(Next + Context);
}

static std::vector<HunkTy> makeHunks(ArrayRef<EditTy> Edits, unsigned Context) {
  std::vector<HunkTy> Hunks;
  while (!Edits.empty()) {
    const ArrayRef<EditTy> OfFile = Edits.take_while(
        [&](const EditTy &Edit) { return Edit.Path == Edits.front().Path; });
    addHunks(OfFile, Context, Hunks);
    Edits = Edits.drop_front(OfFile.size());
  }
  return Hunks;
}

/// Both patch and git read an unusual name as a C string.
static std::string quoteName(const std::string &Name) {
  auto IsPlain = [](char Next) {
    return isPrint(Next) && Next != '"' && Next != '\\';
  };
  if (!StringRef(Name).contains(' ') && all_of(Name, IsPlain))
    return Name;
  std::string Quoted;
  raw_string_ostream OS(Quoted);
  for (const char Next : Name)
    if (IsPlain(Next))
      OS << Next;
    else
      OS << format("\\%03o", static_cast<unsigned char>(Next));
  return '"' + Quoted + '"';
}

std::string formatDiff(ArrayRef<EditTy> Edits) {
  std::string Diff, Name;
  raw_string_ostream OS(Diff);
  ptrdiff_t Shift = 0;
  for (const HunkTy &Hunk : makeHunks(Edits, /*Context=*/3)) {
    if (std::exchange(Name, Hunk.Name) != Hunk.Name) {
      OS << "--- " << quoteName("a/" + Name) << "\n+++ "
         << quoteName("b/" + Name) << '\n';
      Shift = 0;
    }
    auto CountAllBut = [&](char Mark) {
      return count_if(Hunk.Rows,
                      [&](const auto &Row) { return Row.Mark != Mark; });
    };
    OS << formatv("@@ -{0},{1} +{2},{3} @@\n", Hunk.FirstLine, CountAllBut('+'),
                  Hunk.FirstLine + Shift, CountAllBut('-'));
    Shift += CountAllBut('-') - CountAllBut('+');
    for (const auto &[Mark, Text] : Hunk.Rows)
      OS << Mark << Text
         << (Text.back() == '\n' ? "" : "\n\\ No newline at end of file\n");
  }
  return Diff;
}

std::string formatChangedLines(ArrayRef<EditTy> Edits) {
  std::string Lines;
  raw_string_ostream OS(Lines);
  for (const HunkTy &Hunk : makeHunks(Edits, /*Context=*/1)) {
    unsigned Number = Hunk.FirstLine;
    for (const auto &[Mark, Text] : Hunk.Rows)
      OS << formatv("{0,5} {1} ", Mark == '+' ? "" : std::to_string(Number++),
                    Mark == ' ' ? '|' : Mark)
         << rt::printable(join(split(StringRef(Text).rtrim(), '\t'), "    "))
         << '\n';
  }
  return Lines;
}

bool isDiff(StringRef Text) {
  const std::vector<StringRef> Lines = splitLines(Text);
  return Text.contains("\n+++ ") &&
         (Text.starts_with("--- ") || Text.starts_with("diff ")) &&
         all_of(Lines, [](StringRef Line) {
           return StringRef(" +-@\\\n").contains(Line.front()) ||
                  Line.starts_with("diff ") || Line.starts_with("index ");
         });
}

} // namespace ompsync::fix
