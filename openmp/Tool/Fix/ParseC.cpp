//===- ParseC.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the functions, statements and directives of C and C++.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Source.h"

#include "llvm/Support/SaveAndRestore.h"

namespace ompsync::fix {

class CParserTy {
public:
  explicit CParserTy(SourceTy &Source) : Source(Source) {}

  void parse() {
    readTokens();
    parseScope(Source.Nodes.front());
    Source.IsUnderstood &= At == Tokens.size();
  }

private:
  /// What is known of an #if while its branches are read.
  struct GroupTy {
    size_t FirstToken;
    bool IsOff, HasUnevenBranch;
  };

  /// Returns whether a line has ended, other than within a comment.
  static bool skipSpace(StringRef &Rest) {
    while (!Rest.empty()) {
      if (Rest.consume_front("\n"))
        return true;
      if (Rest.consume_front("/*")) {
        Rest = Rest.substr(std::min(Rest.find("*/"), Rest.size()) + 2);
      } else if (Rest.starts_with("//")) {
        StringRef Line;
        do {
          Line = Rest.split('\n').first;
          Rest = Rest.drop_front(Line.size());
        } while (Line.rtrim().ends_with("\\") && Rest.consume_front("\n"));
      } else if (Rest.starts_with("\\") &&
                 Rest.drop_front().ltrim(" \t\r").starts_with("\n")) {
        Rest = Rest.split('\n').second;
      } else if (StringRef(" \t\r\f\v").contains(Rest.front())) {
        Rest = Rest.drop_front();
      } else {
        break;
      }
    }
    return false;
  }

  /// Two branches that each open a brace would open it twice, so only the
  /// first of them is kept.
  void endBranch(GroupTy &Group) {
    const TokensTy Branch = TokensTy(Tokens).drop_front(Group.FirstToken);
    const bool IsUneven = count(Branch, "{") != count(Branch, "}") ||
                          count(Branch, "(") != count(Branch, ")");
    if (Group.IsOff || (IsUneven && std::exchange(Group.HasUnevenBranch, true)))
      Tokens.resize(Group.FirstToken);
    Group.FirstToken = Tokens.size();
    Group.IsOff = false;
  }

  /// A directive is kept as "#", its words, and an empty token.
  void readPreprocessor(StringRef Hash, StringRef &Rest) {
    std::vector<StringRef> Words;
    while (!skipSpace(Rest) && !Rest.empty())
      Words.push_back(takeToken(Rest, /*IsFortran=*/false));
    const StringRef Word = getToken(Words, 0);
    if (Word == "pragma" && Words.size() > 2 && Words[1] == "omp") {
      Tokens.push_back(Hash);
      append_range(Tokens, drop_begin(Words, 2));
      Tokens.push_back(Words.back().take_back(0));
    } else if (Word.starts_with("if")) {
      Groups.push_back({Tokens.size(), Words.size() == 2 && Words[1] == "0",
                        /*HasUnevenBranch=*/false});
    } else if (!Groups.empty() && (Word.starts_with("el") || Word == "endif")) {
      endBranch(Groups.back());
      if (Word == "endif")
        Groups.pop_back();
    }
    Source.notePreprocessor(
        Word, Source.getLineStart(Source.getLineNumber(Source.getBegin(Hash))),
        Source.Read.size() - Rest.size());
  }

  void readTokens() {
    StringRef Rest = Source.Read;
    Rest.consume_front("\xEF\xBB\xBF");
    while (true) {
      while (skipSpace(Rest))
        ;
      if (Rest.empty())
        return;
      if (const StringRef Token = takeToken(Rest, /*IsFortran=*/false);
          Token == "#")
        readPreprocessor(Token, Rest);
      else
        Tokens.push_back(Token);
    }
  }

  StringRef peek(size_t Ahead = 0) const {
    return getToken(Tokens, At + Ahead);
  }
  bool isAtEnd() const { return At >= Tokens.size() || peek() == "}"; }
  NodeTy &start(NodeTy::KindTy Kind, NodeTy &Parent) {
    return Source.add(Kind, Parent, Source.getBegin(Tokens[At]));
  }
  void finish(NodeTy &Node) { Node.End = Source.getEnd(Tokens[At - 1]); }
  /// Gives \p Node the next token, or all that this opens.
  void take(NodeTy &Node) {
    for (const size_t End = skip(Tokens, At); At < End; ++At)
      Node.Tokens.push_back(Tokens[At]);
  }
  void close(NodeTy &Node) {
    if (peek() == "}")
      ++At;
    else
      Source.IsUnderstood = false;
    finish(Node);
  }
  bool isTooDeep() {
    if (Depth < SourceTy::MaxDepth)
      return false;
    Source.IsUnderstood = false;
    At = Tokens.size();
    return true;
  }

  /// Returns where the parameters of a function with this head start.
  static size_t findParameters(TokensTy Head) {
    size_t Found = Head.size();
    for (size_t Index = 1; Index < Head.size(); Index = skip(Head, Index)) {
      if (Head[Index] == ":" && Found != Head.size())
        break;
      if (Head[Index] == "(" &&
          !isOneOf(Head[Index - 1], "__attribute__ __declspec alignas decltype "
                                    "noexcept throw requires"))
        Found = Index;
    }
    return Found;
  }

  /// Returns what follows `template <...>`.
  static TokensTy dropTemplate(TokensTy Head) {
    while (getToken(Head, 0) == "template") {
      size_t Index = 1;
      for (int Open = 0; Index < Head.size() && (Open > 0 || Index == 1);
           Index = skip(Head, Index))
        Open += (Head[Index] == "<") - (Head[Index] == ">") -
                2 * (Head[Index] == ">>");
      Head = Head.drop_front(Index);
    }
    return Head;
  }

  /// A function keeps only its parameters as tokens.
  void parseFunction(NodeTy &Node, TokensTy Head, size_t Open) {
    Node.Kind = NodeTy::Function;
    Node.Name = Head[Open - 1];
    Node.ClassName = Node.Parent->ClassName;
    size_t Index = Open - 2 - (getToken(Head, Open - 2) == "~");
    if (getToken(Head, Index) == "::") {
      if (getToken(Head, --Index) == ">")
        for (bool IsPast = false; Index && !IsPast; --Index)
          IsPast = Head[Index] == "<";
      Node.ClassName = getToken(Head, Index);
    }
    Node.Tokens = getInside(Head, Open).vec();
    parseStatement(Node);
  }

  /// At a brace outside functions, returns whether that has ended \p Node.
  bool parseBraces(NodeTy &Node) {
    const TokensTy Head = dropTemplate(Node.Tokens);
    const size_t Open = findParameters(Head);
    if (findOutside(Head, "= enum") < std::min(Open, Head.size()) &&
        !is_contained(Head, "operator"))
      return false;
    if (Open < Head.size()) {
      // A constructor may give a member its value in braces.
      const TokensTy Tail = Head.drop_front(Open);
      if (findOutside(Tail, ":") < Tail.size() && !isOneOf(Tail.back(), ") }"))
        return false;
      parseFunction(Node, Head, Open);
      return true;
    }
    const size_t Class = findOutside(Head, "class struct union");
    if (Class == Head.size() &&
        findOutside(Head, "namespace \"C\" \"C++\"") == Head.size())
      return false;
    Node.Kind = NodeTy::Scope;
    Node.ClassName = getToken(Head, Class + 1);
    ++At;
    parseScope(Node);
    close(Node);
    return true;
  }

  void parseScope(NodeTy &Scope) {
    const SaveAndRestore Deeper(Depth, Depth + 1);
    while (!isAtEnd() && !isTooDeep()) {
      if (peek() == "#") {
        while (!Tokens[At++].empty())
          ;
      } else if (isOneOf(peek(), "public private protected") &&
                 peek(1) == ":") {
        At += 2;
      } else {
        NodeTy &Node = start(NodeTy::Simple, Scope);
        while (!isAtEnd() && peek() != "#" &&
               !(peek() == "{" && parseBraces(Node))) {
          take(Node);
          if (Node.Tokens.back() == ";")
            break;
        }
        finish(Node);
      }
    }
  }

  void parseDirective(NodeTy &Node) {
    for (++At; !peek().empty(); ++At)
      Node.Tokens.push_back(peek());
    ++At;
    if (Node.has("target parallel teams distribute for simd loop task taskloop "
                 "taskgroup single master masked critical sections atomic tile "
                 "unroll scope metadirective") &&
        !(Node.has("target") && Node.has("enter exit update")))
      parseStatement(Node);
  }

  /// A macro such as `FOR_EACH(I)` has no semicolon after it.
  bool isAtMacro() const {
    const size_t Next = peek(1) == "(" ? skip(Tokens, At + 1) : At + 1;
    const StringRef After = getToken(Tokens, Next);
    return isName(peek()) &&
           !isOneOf(peek(), "return throw struct union enum class co_return") &&
           (isOneOf(After, "{ # for while do if switch _Pragma") ||
            (Next > At + 1 && isName(After) &&
             !isOneOf(peek(), "decltype typeof __typeof__ __attribute__ "
                              "alignas _Alignas _Atomic")));
  }

  /// Returns the parameters of the lambda whose body is next, if one is.
  static std::optional<TokensTy> findLambda(TokensTy Before) {
    size_t Index = Before.size();
    while (Index && (isName(Before[Index - 1]) ||
                     isOneOf(Before[Index - 1], "-> :: & *")))
      --Index;
    if (Index == Before.size() && getToken(Before, Index - 1) == "]")
      return TokensTy();
    if (getToken(Before, Index - 1) != ")")
      return std::nullopt;
    for (int Open = 0; Index--;) {
      Open += (Before[Index] == ")") - (Before[Index] == "(");
      if (!Open)
        break;
    }
    const StringRef Start = getToken(Before, Index - 1);
    if (Start == "]" || Start.ends_with("LAMBDA"))
      return getInside(Before, Index);
    return std::nullopt;
  }

  void parseSimple(NodeTy &Node) {
    for (int Open = 0; At < Tokens.size() && (Open > 0 || !isAtEnd());) {
      if (peek() == "#" && Open <= 0)
        return;
      if (const auto Parameters =
              peek() == "{" ? findLambda(Node.Tokens) : std::nullopt) {
        NodeTy &Lambda = start(NodeTy::Function, Node);
        Lambda.Tokens = Parameters->vec();
        parseStatement(Lambda);
        finish(Lambda);
        continue;
      }
      const StringRef Token = Tokens[At++];
      Open += isOneOf(Token, "( [ {") - isOneOf(Token, ") ] }");
      if (Token == ";" && Open <= 0)
        return;
      Node.Tokens.push_back(Token);
    }
  }

  void parseHeadAndBody(NodeTy &Node) {
    take(Node);
    if (peek() == "constexpr")
      ++At;
    if (peek() == "(")
      take(Node);
    parseStatement(Node);
  }

  void parseBranch(NodeTy &Node) {
    const bool IsIf = peek() == "if";
    parseHeadAndBody(Node);
    for (; IsIf && peek() == "else" && peek(1) == "if"; parseHeadAndBody(Node))
      ++At;
    if (IsIf && peek() == "else") {
      ++At;
      parseStatement(Node);
    }
    while (peek() == "catch")
      parseHeadAndBody(Node);
  }

  void parseStatement(NodeTy &Parent) {
    const SaveAndRestore Deeper(Depth, Depth + 1);
    if (isAtEnd() || isTooDeep())
      return;
    NodeTy &Node = start(NodeTy::Simple, Parent);
    if (peek() == "{") {
      Node.Kind = NodeTy::Block;
      for (++At; !isAtEnd();)
        parseStatement(Node);
      return close(Node);
    }
    if (peek() == "#") {
      Node.Kind = NodeTy::Directive;
      parseDirective(Node);
    } else if (isOneOf(peek(), "if switch try else")) {
      Node.Kind = NodeTy::Branch;
      parseBranch(Node);
    } else if (peek() == "do") {
      Node.Kind = NodeTy::Loop;
      ++At;
      parseStatement(Node);
      parseSimple(Node);
    } else if (peek() == "case" || (isName(peek()) && peek(1) == ":")) {
      Node.Kind = NodeTy::Label;
      for (bool IsPast = false; At < Tokens.size() && !IsPast; ++At)
        IsPast = Tokens[At] == ":";
    } else if (isOneOf(peek(), "for while") || isAtMacro()) {
      Node.Kind = NodeTy::Loop;
      parseHeadAndBody(Node);
    } else {
      parseSimple(Node);
    }
    finish(Node);
  }

  SourceTy &Source;
  std::vector<StringRef> Tokens;
  std::vector<GroupTy> Groups;
  size_t At = 0;
  unsigned Depth = 0;
};

void SourceTy::parseC() { CParserTy(*this).parse(); }

} // namespace ompsync::fix
