//===- ParseFortran.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the procedures, statements and directives of Fortran, in free and fixed
// form.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Source.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ompsync::fix {

class FortranParserTy {
public:
  explicit FortranParserTy(SourceTy &Source) : Source(Source) {}

  void parse() {
    Source.FixedWidth = findFixedWidth();
    readStatements();
    for (StatementTy &Statement : Statements)
      normalize(Statement);
    erase_if(Statements, [](const StatementTy &Next) {
      return Next.Tokens.empty() ||
             (Next.IsDirective && is_contained(Next.Tokens, "metadirective"));
    });
    while (At < Statements.size())
      parseUnit(Source.Nodes.front());
  }

private:
  /// One statement or directive, with its continuation lines.
  struct StatementTy {
    size_t Begin, End;
    bool IsDirective;
    std::vector<StringRef> Tokens = {};
    StringRef Label = {};
    /// If it is an END statement, the tokens are those that follow that word.
    bool IsEnd = false;
  };

  /// A compiler's flag can overrule the suffix, so the text has a say too.
  unsigned findFixedWidth() const {
    if (!isOneOf(sys::path::extension(Source.Path).lower(),
                 ".f .for .ftn .f77 .fpp"))
      return 0;
    unsigned Width = 72;
    for (const StringRef Line : split(Source.Read, '\n')) {
      const StringRef Code = Line.split('!').first.rtrim();
      if (Code.empty() || StringRef("c*#d").contains(Code.front()))
        continue;
      if (any_of(Code.take_front(5).split('\t').first, isAlpha) ||
          (Code.ends_with("&") && Code.size() > 6 && Code.size() < 73))
        return 0;
      // Columns 73 to 80 may number the line.
      if (Code.size() > 80 || !all_of(Code.substr(72), isAlnum))
        Width = 132;
    }
    return Width;
  }

  /// Reads the part of a line that follows its sentinel or continuation mark.
  void readCode(StringRef Rest) {
    if (const char Quote = std::exchange(OpenQuote, '\0')) {
      if (!Rest.contains(Quote)) {
        OpenQuote = Quote;
        return;
      }
      Rest = Rest.split(Quote).second;
    }
    IsContinued = false;
    while (!(Rest = Rest.ltrim()).empty() && Rest.front() != '!') {
      const StringRef Token = takeToken(Rest, /*IsFortran=*/true);
      StatementTy &Statement = Statements.back();
      IsContinued = Token == "&";
      if (IsContinued)
        continue;
      if (Token == ";") {
        const size_t Next = Source.getBegin(Rest.ltrim());
        Statements.push_back({Next, Next, /*IsDirective=*/false});
        continue;
      }
      if (isOneOf(Token.take_front(), "' \"") &&
          Token.count(Token.front()) == 1) {
        OpenQuote = Token.front();
        IsContinued = Token.rtrim().ends_with("&");
      }
      Statement.Tokens.push_back(Token);
      Statement.End = Source.getEnd(Token);
    }
  }

  void readLine(StringRef Line) {
    const bool IsFixed = Source.FixedWidth;
    StringRef Rest =
        IsFixed ? Line.take_front(Source.FixedWidth) : Line.ltrim();
    const size_t Begin = Source.getBegin(Rest.ltrim());
    bool IsDirective = false, Continues = IsContinued && !IsFixed;
    if (Rest.empty())
      return;
    // A sentinel makes code of a comment.
    size_t Column = 0;
    if (StringRef(IsFixed ? "!c*d" : "!").contains(Rest.front())) {
      IsDirective = Rest.substr(1).starts_with("$omp");
      if (!IsDirective && !isOneOf(Rest.substr(1, 2).rtrim(), "$ $&"))
        return;
      Column = IsDirective ? 5 : 2;
      Rest = Rest.drop_front(Column);
    }
    StringRef Label;
    if (!IsFixed) {
      if (Continues)
        (Rest = Rest.ltrim()).consume_front("&");
    } else if (const size_t Tab = Rest.find('\t'); Tab < 6 - Column) {
      Label = Rest.take_front(Tab).trim();
      Rest = Rest.drop_front(Tab + 1);
      Continues = !Rest.empty() && Rest.front() > '0' && Rest.front() <= '9';
      Rest = Rest.drop_front(Continues);
    } else {
      Label = Rest.take_front(5 - Column).trim();
      Continues = !Rest.substr(5 - Column, 1).trim(" 0\r").empty();
      Rest = Rest.substr(6 - Column);
    }
    if (Label.contains('!') || (!Continues && Rest.trim().starts_with("!")) ||
        Rest.trim().empty())
      return;
    if (!Continues || Statements.empty()) {
      Statements.push_back({Begin, Begin, IsDirective, {}, Label});
      OpenQuote = '\0';
    }
    readCode(Rest);
  }

  void readStatements() {
    StringRef Text = Source.Read;
    Text.consume_front("\xEF\xBB\xBF");
    bool IsInMacro = false;
    for (const StringRef Line : split(Text, '\n')) {
      const bool IsMark = Source.FixedWidth && Line.starts_with("     #");
      if (StringRef Rest = Line.ltrim();
          !IsInMacro && !IsMark && Rest.consume_front("#"))
        Source.notePreprocessor(Rest.ltrim().take_while(isAlnum),
                                Source.getBegin(Line), Source.getEnd(Line) + 1);
      else if (!IsInMacro) {
        readLine(Line);
        continue;
      }
      IsInMacro = Line.rtrim().ends_with("\\");
    }
  }

  /// Takes off the label, the construct's name and the word END.
  static void normalize(StatementTy &Statement) {
    TokensTy Tokens = Statement.Tokens;
    if (!Tokens.empty() && all_of(Tokens.front(), isDigit)) {
      Statement.Label = Tokens.front();
      Tokens = Tokens.drop_front();
    }
    if (getToken(Tokens, 1) == ":" && isName(Tokens.front()))
      Tokens = Tokens.drop_front(2);
    Statement.Tokens = Tokens.vec();
    if (Statement.Tokens.empty() || isAssignment(Statement.Tokens))
      return;
    StringRef &Word = Statement.Tokens.front();
    Statement.IsEnd = Word != "endfile" && Word.consume_front("end");
    if (Word.empty() && Statement.Tokens.size() > 1)
      Statement.Tokens.erase(Statement.Tokens.begin());
  }

  /// Fortran reserves no word, so `if(1) = 2` is an assignment.
  static bool isAssignment(TokensTy Tokens) {
    size_t Index = 1;
    while (isOneOf(getToken(Tokens, Index), "( [ %"))
      Index = Tokens[Index] == "%" ? Index + 2 : skip(Tokens, Index);
    return isOneOf(getToken(Tokens, Index), "= =>");
  }

  /// Returns the word that says what the next statement is, if one does.
  StringRef peekKeyword() const {
    if (At == Statements.size())
      return "";
    const StatementTy &Next = Statements[At];
    return Next.IsDirective || Next.IsEnd || isAssignment(Next.Tokens)
               ? ""
               : Next.Tokens.front();
  }

  NodeTy &take(NodeTy::KindTy Kind, NodeTy &Parent) {
    const StatementTy &Next = Statements[At++];
    NodeTy &Node = Source.add(Kind, Parent, Next.Begin);
    Node.Tokens = Next.Tokens;
    Node.End = Next.End;
    Node.HasLabel = !Next.Label.empty();
    return Node;
  }

  /// Takes the END that is next, if it has one of \p Words or none.
  bool takeEnd(NodeTy &Node, StringRef Words, bool IsDirective = false) {
    const StatementTy *Next =
        At < Statements.size() ? &Statements[At] : nullptr;
    const bool Fits = Next && Next->IsEnd && Next->IsDirective == IsDirective &&
                      isOneOf(Next->Tokens.front(), Words);
    At += Fits;
    Node.End = Statements[At - 1].End;
    return Fits;
  }

  void giveUp() {
    Source.IsUnderstood = false;
    At = Statements.size();
  }

  /// Returns where a procedure's name is in the next statement, or zero.
  size_t findProcedureName() const {
    const TokensTy Tokens = Statements[At].Tokens;
    const size_t Name =
        findOutside(Tokens, "program subroutine function procedure") + 1;
    return !peekKeyword().empty() && isName(getToken(Tokens, Name)) &&
                   !is_contained(Tokens, "::")
               ? Name
               : 0;
  }

  void parseUnit(NodeTy &Parent) {
    const SaveAndRestore Deeper(Depth, Depth + 1);
    const size_t First = At, Name = findProcedureName();
    const bool IsModule = !Name && isOneOf(peekKeyword(), "module submodule");
    if (Depth > SourceTy::MaxDepth)
      return giveUp();
    if (Statements[At].IsDirective) {
      ++At;
      return;
    }
    NodeTy &Unit = take(IsModule ? NodeTy::Scope : NodeTy::Function, Parent);
    if (Name) {
      const TokensTy Head = Statements[First].Tokens;
      Unit.Name = Head[Name];
      Unit.IsPure = findOutside(Head, "pure elemental") < Name;
      Unit.Tokens = getInside(Head, Name + 1).vec();
    } else {
      // A main program needs no first statement of its own.
      At -= !IsModule;
      Unit.Tokens.clear();
    }
    parseBlock(Unit);
    if (peekKeyword() == "contains")
      for (++At; At < Statements.size() &&
                 (Statements[At].IsDirective || !Statements[At].IsEnd);)
        parseUnit(Unit);
    if (!takeEnd(Unit, " program subroutine function procedure module "
                       "submodule block blockdata"))
      giveUp();
  }

  /// Reads statements up to one that is not a block's own, or has \p Label.
  void parseBlock(NodeTy &Parent, StringRef Label = "") {
    NodeTy &Block = Source.add(NodeTy::Block, Parent, Parent.End);
    while (At < Statements.size() && !Statements[At].IsEnd &&
           !isOneOf(peekKeyword(), "else elseif elsewhere contains")) {
      parseStatement(Block);
      if (!Label.empty() && Statements[At - 1].Label == Label)
        break;
    }
    if (!Block.Children.empty())
      Block.Begin = Block.Children.front()->Begin;
    Parent.End = Block.End = std::max(Block.Begin, Statements[At - 1].End);
  }

  void parseDirective(NodeTy &Node) {
    const TokensTy Name =
        TokensTy(Node.Tokens).take_front(countNameWords(Node.Tokens));
    auto TakeEnd = [&] {
      return At < Statements.size() &&
             TokensTy(Statements[At].Tokens)
                 .take_front(countNameWords(Statements[At].Tokens))
                 .equals(Name) &&
             takeEnd(Node, Name.front(), /*IsDirective=*/true);
    };
    if (Node.has("target") && Node.has("enter exit update"))
      return;
    const bool IsBlock =
        Node.has("target parallel teams task taskgroup single master masked "
                 "critical sections workshare workdistribute scope") ||
        (Node.has("ordered") && !is_contained(Node.Tokens, "(")) ||
        (Node.has("atomic") && is_contained(Node.Tokens, "capture"));
    if (Node.has("do distribute simd loop taskloop") ||
        (IsBlock ? peekKeyword() == "block" : Node.has("atomic"))) {
      if (At < Statements.size() && !Statements[At].IsEnd)
        parseStatement(Node);
      Node.End = Statements[At - 1].End;
      TakeEnd();
    } else if (IsBlock) {
      parseBlock(Node);
      if (!TakeEnd())
        giveUp();
    } else if (isOneOf(Name.front(), "declare threadprivate requires")) {
      Node.Kind = NodeTy::Specification;
    }
  }

  void parseLoop(NodeTy &Node) {
    const StringRef Label = getToken(Node.Tokens, 1).take_while(isDigit);
    parseBlock(Node, Label);
    if (Label.empty() || Statements[At - 1].Label != Label) {
      if (!takeEnd(Node, "do"))
        giveUp();
      return;
    }
    // Nothing can be put after a loop that shares its last statement.
    Node.HasLabel |= Node.Parent->findAbove([&](const NodeTy &Outer) {
      return Outer.Kind == NodeTy::Loop && getToken(Outer.Tokens, 1) == Label;
    }) != nullptr;
  }

  void parseConstruct(NodeTy &Node, StringRef Word) {
    parseBlock(Node);
    while (peekKeyword().starts_with("else")) {
      append_range(Node.Tokens, Statements[At].Tokens);
      Node.End = Statements[At++].End;
      parseBlock(Node);
    }
    if (!takeEnd(Node, Word))
      giveUp();
  }

  /// Passes over the definition of a type or an interface.
  void skipDefinition(NodeTy &Node, StringRef Word) {
    Node.Tokens.clear();
    for (unsigned Open = 1; Open && At < Statements.size();)
      if (takeEnd(Node, Word)) {
        --Open;
      } else {
        Open += Word == "interface" && peekKeyword() == Word;
        ++At;
      }
  }

  void parseStatement(NodeTy &Parent) {
    const SaveAndRestore Deeper(Depth, Depth + 1);
    if (Depth > SourceTy::MaxDepth)
      return giveUp();
    const StringRef Word = peekKeyword();
    const bool IsDirective = Statements[At].IsDirective;
    NodeTy &Node = take(NodeTy::Simple, Parent);
    const TokensTy Tokens = Node.Tokens;
    const StringRef Second = getToken(Tokens, 1);
    const bool IsGuard =
        isOneOf(Word, "type class") && isOneOf(Second, "is default");
    if (IsDirective) {
      Node.Kind = NodeTy::Directive;
      parseDirective(Node);
    } else if (Word == "do") {
      Node.Kind = NodeTy::Loop;
      parseLoop(Node);
    } else if (isOneOf(Word, "where forall") &&
               skip(Tokens, 1) == Tokens.size()) {
      Node.Kind = NodeTy::Loop;
      parseConstruct(Node, Word);
    } else if (Word.starts_with("select")) {
      Node.Kind = NodeTy::Branch;
      parseConstruct(Node, "select");
    } else if ((Word == "if" && Tokens.back() == "then") ||
               Word == "associate" || (Word == "block" && Second.empty())) {
      Node.Kind = NodeTy::Branch;
      parseConstruct(Node, Word);
    } else if (IsGuard || isOneOf(Word, "case rank")) {
      Node.Kind = NodeTy::Label;
    } else if (isOneOf(Word, "interface abstract enum") ||
               (Word == "type" && Second != "(")) {
      Node.Kind = NodeTy::Specification;
      skipDefinition(Node, Word == "abstract" ? "interface" : Word);
    } else if (isOneOf(Word,
                       "use import implicit include integer real double "
                       "doubleprecision complex logical character type class "
                       "dimension parameter common equivalence data save "
                       "external intrinsic procedure pointer target "
                       "allocatable intent optional namelist value volatile")) {
      Node.Kind = NodeTy::Specification;
    }
  }

  SourceTy &Source;
  std::vector<StatementTy> Statements;
  bool IsContinued = false;
  /// The quote of a literal that goes on in the next line.
  char OpenQuote = '\0';
  size_t At = 0;
  unsigned Depth = 0;
};

void SourceTy::parseFortran() { FortranParserTy(*this).parse(); }

} // namespace ompsync::fix
