//===- Changes.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Changes of statements and clauses, and the lines that they come to.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Changes.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace ompsync::fix {

/// Returns \p Node with the directives that an #if offers in its place.
static const NodeTy &withAlternatives(const NodeTy &Node) {
  const ConditionalTy *Own = Node.Source.findConditional(Node.Begin);
  const NodeTy &Parent = *Node.Parent;
  return Own && Parent.Kind == NodeTy::Directive &&
                 Own->GroupBegin <= Parent.Begin && Parent.Begin < Own->Begin
             ? withAlternatives(Parent)
             : Node;
}

static StringRef getIndent(StringRef Line) {
  return Line.take_while([](char Next) { return Next == ' ' || Next == '\t'; });
}

static StringRef getLineAt(const SourceTy &Source, size_t Offset) {
  return Source.getLine(Source.getLineNumber(Offset));
}

static StringRef getLineEnd(StringRef Line) {
  return Line.ends_with("\r\n") ? "\r\n" : "\n";
}

/// Puts the OpenMP words of \p Text in the case that \p Model has.
static std::string matchCase(StringRef Text, const NodeTy &Model) {
  if (Model.Tokens.empty() ||
      isLower(Model.Source.spell(Model.Tokens.front()).front()))
    return Text.str();
  std::string Result = Text.str();
  const std::vector<StringRef> Tokens = tokenize(Text, /*IsFortran=*/true);
  int Depth = 0;
  for (const auto [Index, Token] : enumerate(Tokens)) {
    Depth += (Token == "(") - (Token == ")");
    if (!Depth || (Depth == 1 && getToken(Tokens, Index + 1) == ":"))
      Result.replace(Token.begin() - Text.begin(), Token.size(), Token.upper());
  }
  return Result;
}

/// Returns a directive's line, in the style of the nearest to \p Node.
static std::string formatDirective(StringRef Words, const NodeTy &Node) {
  const SourceTy &Source = Node.Source;
  const NodeTy *Model = nullptr;
  for (const NodeTy *Outer = &Node; Outer && !Model; Outer = Outer->Parent)
    Model = Outer->findBelow(
        [](const NodeTy &Other) { return Other.Kind == NodeTy::Directive; });
  std::string Indent = getIndent(getLineAt(Source, Node.Begin)).str();
  if (Source.FixedWidth ||
      (Model && getIndent(getLineAt(Source, Model->Begin)).empty()))
    Indent.clear();
  if (!Source.IsFortran)
    return Indent + "#pragma omp " + Words.str();
  if (!Model)
    return Indent + "!$omp " + Words.str();
  return Indent + Source.Text.substr(Model->Begin, strlen("!$omp")) + " " +
         matchCase(Words, *Model);
}

/// Returns where a line can be added before or after \p Offset, so that no
/// comment is parted from its statement.
static size_t findBreak(const SourceTy &Source, size_t Offset, bool IsAfter) {
  const unsigned Line = Source.getLineNumber(Offset);
  const size_t Start = Source.getLineStart(Line);
  const StringRef Before = Source.getLine(Line).take_front(Offset - Start);
  if (!IsAfter)
    return Before.trim().empty() ? Start : Offset;
  StringRef Rest = Source.getLine(Line).drop_front(Before.size());
  if (Source.FixedWidth)
    Rest = Rest.take_front(Source.FixedWidth - Before.size());
  Rest = Rest.trim();
  while (Rest.starts_with("/*") && Rest.contains("*/"))
    Rest = Rest.split("*/").second.ltrim();
  const bool IsLast =
      Rest.empty() ||
      (Source.IsFortran ? Rest.starts_with("!")
                        : Rest.starts_with("//") && !Rest.ends_with("\\"));
  return IsLast ? Source.getLineStart(Line + 1) : Offset;
}

static Expected<size_t> findPlace(const NodeTy &Node, const NodeTy &Seen,
                                  bool IsAfter) {
  const SourceTy &Source = Node.Source;
  size_t Offset = findBreak(Source, IsAfter ? Node.End : Node.Begin, IsAfter);
  const ConditionalTy *Branch =
      Source.findConditional(IsAfter ? Node.End - 1 : Node.Begin);
  for (; Branch && !Branch->contains(Seen.Begin);
       Branch = Source.findConditional(Branch->GroupBegin))
    Offset = IsAfter ? Branch->GroupEnd : Branch->GroupBegin;
  const NodeTy &Parent = *Node.Parent;
  const bool IsInStatement = any_of(Parent.Children, [&](const NodeTy *Other) {
    return Other->Begin < Offset && Offset < Other->End;
  });
  const bool IsOutside =
      !Source.IsFortran &&
      (Offset <= Parent.Begin ||
       (Parent.Kind == NodeTy::Block && Offset >= Parent.End));
  if (IsInStatement || IsOutside)
    return createStringError("an #if cuts through the statements at " +
                             Node.describe());
  if (Source.IsFortran &&
      (Node.HasLabel || Parent.Kind != NodeTy::Block ||
       Offset != Source.getLineStart(Source.getLineNumber(Offset))))
    return createStringError("the statement at " + Node.describe() +
                             " has a label, or does not stand alone");
  return Offset;
}

Error ChangesTy::add(const NodeTy &Beside, const NodeTy &Seen,
                     StringRef Directive, RankTy Rank) {
  const NodeTy &Node = withAlternatives(Beside);
  const SourceTy &Source = Node.Source;
  const NodeTy &Parent = *Node.Parent;
  // What a macro makes of braces is not known.
  const bool FollowsMacro = Parent.Kind == NodeTy::Loop && !Source.IsFortran &&
                            !isOneOf(getToken(Parent.Tokens, 0), "for while");
  if (FollowsMacro || Node.getFunction()->IsPure ||
      Parent.has("for simd distribute loop taskloop atomic") ||
      Node.Kind == NodeTy::Specification)
    return createStringError("no directive can stand at " + Node.describe());
  const std::string Indent = getIndent(getLineAt(Source, Parent.Begin)).str();
  const bool NeedsBraces = Parent.Kind != NodeTy::Block;
  const ArrayRef<NodeTy *> Earlier = Node.getEarlier();
  for (const bool IsAfter : {false, true}) {
    const bool IsHere = IsAfter == (Rank <= RankTy::After);
    if (!IsHere && !NeedsBraces)
      continue;
    Expected<size_t> Offset = findPlace(Node, Seen, IsAfter);
    if (!Offset)
      return Offset.takeError();
    if (IsHere)
      Splices.insert(
          {&Source, *Offset, Rank, formatDirective(Directive, Node)});
    if (NeedsBraces)
      Splices.insert({&Source, *Offset,
                      IsAfter ? RankTy::CloseBrace : RankTy::OpenBrace,
                      Indent + (IsAfter ? "}" : "{")});
    // C wants a statement after a label, and such a directive is none.
    else if (!IsAfter && !Source.IsFortran && !Earlier.empty() &&
             Earlier.back()->Kind == NodeTy::Label)
      Splices.insert({&Source, *Offset, RankTy::OpenBrace, Indent + ";"});
  }
  return Error::success();
}

Error ChangesTy::makeAtomic(const NodeTy &Statement, StringRef Directive) {
  if (Statement.getFunction()->IsPure ||
      Statement.findAbove([](const NodeTy &Node) { return Node.has("loop"); }))
    return createStringError("no directive can stand at " +
                             Statement.describe());
  Expected<size_t> Offset = findPlace(Statement, Statement, /*IsAfter=*/false);
  if (!Offset)
    return Offset.takeError();
  Splices.insert({&Statement.Source, *Offset, RankTy::Atomic,
                  formatDirective(Directive, Statement)});
  return Error::success();
}

void ChangesTy::addClause(const NodeTy &Directive, StringRef Clause) {
  Splices.insert({&Directive.Source,
                  Directive.Source.getEnd(Directive.Tokens.back()),
                  RankTy::InLine, " " + matchCase(Clause, Directive)});
}

void ChangesTy::move(const ItemTy &Item, StringRef Opening) {
  const ClauseTy &Clause = Item.Clause;
  const size_t Place = count_if(Clause.Items, [&](TokensTy Other) {
    return Other.begin() < Item.Tokens.begin();
  });
  Moves.try_emplace(Clause.Name.data(), MovesTy{Clause, {}})
      .first->second.Openings[Place] = matchCase(Opening, Item.getDirective());
}

/// Returns the tokens of a clause before its first item.
static TokensTy getOpening(const ClauseTy &Clause) {
  const size_t Size =
      Clause.Modifiers.empty() ? 2 : Clause.Modifiers.size() + 3;
  return {Clause.Items.front().begin() - Size, Size};
}

/// Returns them as text, with the space that follows.
static std::string spellOpening(const ClauseTy &Clause) {
  const TokensTy Opening = getOpening(Clause);
  const bool HasSpace = Opening.back().end() != Opening.end()->begin();
  return Clause.Directive->Source.spell(Opening) + (HasSpace ? " " : "");
}

void ChangesTy::setType(const ItemTy &Item, StringRef Type) {
  std::string Opening = spellOpening(Item.Clause);
  const StringRef Old = Item.Clause.getType();
  if (const size_t At = StringRef(Opening).rfind_insensitive(Old);
      At != StringRef::npos)
    Opening.replace(At, Old.size(), Type);
  move(Item, Opening);
}

bool ChangesTy::merge(const ChangesTy &Other) {
  std::map<const char *, MovesTy> Both = Moves;
  for (const auto &[Name, Theirs] : Other.Moves)
    for (const auto &[Place, Opening] : Theirs.Openings)
      if (Both.try_emplace(Name, Theirs)
              .first->second.Openings.emplace(Place, Opening)
              .first->second != Opening)
        return false;
  Moves = std::move(Both);
  Splices.insert(Other.Splices.begin(), Other.Splices.end());
  return true;
}

/// A clause is split where it stands, so that its lines stay as they are.
Error ChangesTy::splice(const MovesTy &Moves, std::set<SpliceTy> &Splices) {
  const ClauseTy &Clause = Moves.Clause;
  const SourceTy &Source = Clause.Directive->Source;
  bool FitsInLines = true;
  auto Replace = [&](size_t Begin, size_t End, const std::string &Text) {
    FitsInLines &= Source.getLineNumber(Begin) == Source.getLineNumber(End);
    Splices.insert({&Source, Begin, RankTy::InLine, Text, End - Begin});
  };
  // This takes the space after a token too, unless the line ends there.
  auto GetEnd = [&](const StringRef *Token) {
    const size_t End = Source.getEnd(*Token), Next = Source.getBegin(Token[1]);
    return Source.getLineNumber(End) == Source.getLineNumber(Next) ? Next : End;
  };
  const TokensTy Opening = getOpening(Clause);
  const std::string Old = spellOpening(Clause);
  std::string Current;
  for (const auto [Place, Item] : enumerate(Clause.Items)) {
    const auto Move = Moves.Openings.find(Place);
    const std::string &New = Move == Moves.Openings.end() ? Old : Move->second;
    const StringRef *Before = Item.begin() - 1;
    if (New.empty() && Clause.Items.size() == 1)
      Replace(Source.getEnd(Opening.begin()[-1]), Source.getEnd(*Item.end()),
              "");
    else if (New.empty() && Current.empty())
      Replace(Source.getBegin(Item.front()), GetEnd(Item.end()), "");
    else if (New.empty())
      Replace(Source.getBegin(*Before), Source.getEnd(Item.back()), "");
    else if (Current.empty() && New != Old)
      Replace(Source.getBegin(Opening.front()), GetEnd(&Opening.back()), New);
    else if (!Current.empty() && New != Current)
      Replace(Source.getBegin(*Before), GetEnd(Before), ") " + New);
    if (!New.empty())
      Current = New;
  }
  if (FitsInLines)
    return Error::success();
  return createStringError("the clause to edit at " +
                           Clause.Directive->describe() + " spans lines");
}

/// Continues a Fortran directive whose code is longer than a line may be.
static std::string wrap(StringRef Line, const SourceTy &Source, StringRef End) {
  const size_t Width = Source.FixedWidth ? 72 : 132;
  const size_t Sentinel = getIndent(Line).size() + strlen("!$omp");
  if (!Source.IsFortran ||
      Line.take_front(Line.find('!', Sentinel)).rtrim().size() <= Width)
    return Line.str();
  const StringRef Mark = Source.FixedWidth ? "" : " &";
  const size_t Last = Width - Mark.size();
  size_t Cut = Line.take_front(Last).rfind(") ") + 1;
  if (Cut < Width / 2)
    Cut = Line.find_last_of(" ,(", Last) + 1;
  if (Cut <= Sentinel + strlen("& "))
    Cut = Last;
  const std::string Rest =
      (Line.take_front(Sentinel) + "& " + Line.substr(Cut).ltrim()).str();
  return (Line.take_front(Cut).rtrim() + Mark + End).str() +
         (Rest.size() < Line.size() ? wrap(Rest, Source, End) : Rest);
}

/// All of \p Splices are in one line.
Expected<EditTy> ChangesTy::renderLine(ArrayRef<SpliceTy> Splices) {
  const SourceTy &Source = *Splices.front().Source;
  const unsigned Number = Source.getLineNumber(Splices.front().Offset);
  const size_t Start = Source.getLineStart(Number);
  const StringRef Old = Source.getLine(Number);
  const StringRef End =
      getLineEnd(Old.ends_with("\n") ? Old : Source.getLine(1));
  if (!makeRelative(Source.Path))
    return createStringError(rt::printable(Source.Path) +
                             " is outside the current folder");
  std::string New, Line;
  size_t Used = 0;
  bool IsChanged = false;
  auto Copy = [&](size_t Until) {
    const StringRef Piece = Old.slice(Used, Until);
    Line += Line.empty() && Used ? (getIndent(Old) + Piece.ltrim(" \t")).str()
                                 : Piece.str();
    Used = std::max(Used, Until);
  };
  for (const SpliceTy &Splice : Splices) {
    Copy(Splice.Offset - Start);
    IsChanged |= Splice.Offset != Start;
    if (Splice.Rank == RankTy::InLine) {
      Line += Splice.Text;
      Used += Splice.NumDropped;
      continue;
    }
    if (const StringRef Code = StringRef(Line).rtrim(); !Code.empty())
      New += (Code + End).str();
    Line.clear();
    New += wrap(Splice.Text, Source, End) + End.str();
  }
  if (!IsChanged)
    return EditTy{Source.Path, Number, Start, "", New};
  if (const StringRef Code = Old.take_front(Old.find('!', 1)).rtrim();
      Source.FixedWidth && Code.size() > Source.FixedWidth)
    return createStringError("the line to edit in " +
                             rt::printable(Source.Name) +
                             " has text past its last column");
  Copy(Old.size());
  return EditTy{Source.Path, Number, Start, Old.str(),
                New + wrap(Line, Source, End)};
}

Expected<std::vector<EditTy>> ChangesTy::render() const {
  std::set<SpliceTy> Set = Splices;
  for (const MovesTy &OfClause : make_second_range(Moves))
    if (Error Err = splice(OfClause, Set))
      return std::move(Err);
  const std::vector<SpliceTy> All(Set.begin(), Set.end());
  std::vector<EditTy> Edits;
  for (ArrayRef<SpliceTy> Rest = All; !Rest.empty();) {
    const SourceTy *Source = Rest.front().Source;
    const unsigned Line = Source->getLineNumber(Rest.front().Offset);
    const ArrayRef<SpliceTy> OfLine =
        Rest.take_while([&](const SpliceTy &Next) {
          return Next.Source == Source &&
                 Source->getLineNumber(Next.Offset) == Line;
        });
    if (Error Err = renderLine(OfLine).moveInto(Edits.emplace_back()))
      return std::move(Err);
    Rest = Rest.drop_front(OfLine.size());
  }
  return Edits;
}

} // namespace ompsync::fix
