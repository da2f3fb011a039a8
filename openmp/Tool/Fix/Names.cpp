//===- Names.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What statements declare, assign and call.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Names.h"

#include "llvm/ADT/Sequence.h"

namespace ompsync::fix {

bool mentions(const NodeTy &Node, StringRef Name) {
  return Node.Kind != NodeTy::Directive && is_contained(Node.Tokens, Name);
}

/// Returns where the first name is that \p Tokens declare in C or C++, or the
/// size if they are no declaration.
static size_t findFirstDeclarator(TokensTy Tokens) {
  if (isOneOf(getToken(Tokens, 0), "return goto delete throw using else"))
    return Tokens.size();
  size_t Last = Tokens.size(), NumNames = 0;
  int Angles = 0;
  for (size_t Index = 0; Index < Tokens.size(); Index = skip(Tokens, Index)) {
    const StringRef Token = Tokens[Index];
    Angles += (Token == "<") - (Token == ">") - 2 * (Token == ">>");
    if (Angles > 0 || isOneOf(Token, "> >> :: * & &&") ||
        (Token == "{" && isOneOf(Tokens[0], "struct union enum")) ||
        isOneOf(getToken(Tokens, Index - 1),
                "__attribute__ alignas _Alignas decltype typeof"))
      continue;
    // As in `double (*Rows)[N]`.
    if (Token == "(" && NumNames && getToken(Tokens, Index + 1) == "*" &&
        getToken(Tokens, skip(Tokens, Index)) == "[")
      return skip(Tokens, Index) - 2;
    if (!isName(Token)) {
      if (!isOneOf(Token, "= , [ ( { :"))
        return Tokens.size();
      break;
    }
    NumNames += getToken(Tokens, Index - 1) != "::";
    Last = Index;
  }
  return NumNames > 1 ? Last : Tokens.size();
}

static std::optional<size_t> findInList(TokensTy Tokens, TokensTy List,
                                        StringRef Name) {
  for (const TokensTy Part : splitAtCommas(List)) {
    const auto *First = find_if(Part, [](StringRef Token) {
      return isName(Token) && !Token.contains("restrict") && Token != "const";
    });
    if (First != Part.end() && *First == Name)
      return First - Tokens.begin();
  }
  return std::nullopt;
}

std::optional<size_t> findDeclarator(const NodeTy &Node, StringRef Name) {
  const TokensTy Tokens = Node.Tokens;
  if (!mentions(Node, Name))
    return std::nullopt;
  if (Node.Kind == NodeTy::Function)
    return findParameter(Node, Name)
               ? std::optional<size_t>(find(Tokens, Name) - Tokens.begin())
               : std::nullopt;
  if (Node.Source.IsFortran) {
    if (Tokens.front() == "associate")
      return findInList(Tokens, getInside(Tokens, 1), Name);
    // What a module gives is the same wherever it is used.
    if (Node.Kind != NodeTy::Specification ||
        isOneOf(Tokens.front(), "use declare"))
      return std::nullopt;
    const size_t Colons = findOutside(Tokens, "::");
    const size_t First =
        Colons < Tokens.size() ? Colons : findOutside(Tokens, Name);
    return findInList(Tokens, Tokens.drop_front(First), Name);
  }
  TokensTy List = Tokens;
  if (Node.Kind != NodeTy::Simple) {
    List = getInside(Tokens, 1);
    List = List.take_front(findOutside(List, ";"));
  } else if (const size_t Open = findOutside(Tokens, "{");
             Tokens.front() == "enum") {
    return findInList(Tokens, getInside(Tokens, Open), Name);
  }
  size_t First = findFirstDeclarator(List);
  First -= getToken(List, First + 1) == ")" ? 2 : 0;
  return findInList(Tokens, List.drop_front(First), Name);
}

const NodeTy *findDeclaration(const NodeTy &Place, StringRef Name) {
  const bool IsFortran = Place.Source.IsFortran;
  for (const NodeTy *Node = &Place; Node->Parent; Node = Node->Parent) {
    const NodeTy &Parent = *Node->Parent;
    ArrayRef<NodeTy *> Visible = Node->getEarlier();
    if (IsFortran && Node->Kind == NodeTy::Function && Parent.Parent)
      Visible = Parent.Children.front()->Children;
    else if (!IsFortran && Parent.Kind == NodeTy::Scope)
      Visible = ArrayRef(Parent.Children).take_until([&](const NodeTy *Child) {
        return Child == Node && Parent.ClassName.empty();
      });
    for (const NodeTy *Other : reverse(Visible))
      if ((Other->Kind == NodeTy::Simple ||
           Other->Kind == NodeTy::Specification) &&
          findDeclarator(*Other, Name)) {
        const NodeTy *Owner = Other->getFunction();
        return IsFortran && Owner && findParameter(*Owner, Name) ? Owner
                                                                 : Other;
      }
    if (Parent.Kind != NodeTy::Scope && findDeclarator(Parent, Name))
      return &Parent;
  }
  return nullptr;
}

StringRef getParameter(const NodeTy &Function, size_t Position) {
  const std::vector<TokensTy> List = splitAtCommas(Function.Tokens);
  if (Position >= List.size())
    return "";
  return getToken(List[Position], Function.Source.IsFortran
                                      ? 0
                                      : findFirstDeclarator(List[Position]));
}

std::optional<size_t> findParameter(const NodeTy &Function, StringRef Name) {
  for (const size_t Position : seq(splitAtCommas(Function.Tokens).size()))
    if (getParameter(Function, Position) == Name)
      return Position;
  return std::nullopt;
}

std::vector<std::vector<TokensTy>> findCalls(const NodeTy &Node,
                                             StringRef Name) {
  std::vector<std::vector<TokensTy>> Calls;
  if (Node.Kind == NodeTy::Directive || Node.Kind == NodeTy::Function ||
      Node.Kind == NodeTy::Specification || !Node.getFunction())
    return Calls;
  for (const auto [Index, Token] : enumerate(Node.Tokens))
    if (Token == Name && getToken(Node.Tokens, Index + 1) == "(")
      Calls.push_back(splitAtCommas(getInside(Node.Tokens, Index + 1)));
  return Calls;
}

bool isAssigned(const NodeTy &Node, size_t Index) {
  const TokensTy Tokens = Node.Tokens;
  size_t Next = Index + 1;
  while (
      isOneOf(getToken(Tokens, Next), Node.Source.IsFortran ? "( %" : "[ . ->"))
    Next = isOneOf(Tokens[Next], "( [") ? skip(Tokens, Next) : Next + 2;
  while (getToken(Tokens, Next) == ")" && !Node.Source.IsFortran &&
         getToken(Tokens, Index - 1) == "*")
    ++Next;
  return isOneOf(getToken(Tokens, Index - 1), "++ --") ||
         isOneOf(getToken(Tokens, Next),
                 Node.Source.IsFortran
                     ? "= =>"
                     : "= += -= *= /= %= &= |= ^= <<= >>= ++ --");
}

bool assigns(const NodeTy &Node, StringRef Name) {
  return mentions(Node, Name) &&
         any_of(seq(Node.Tokens.size()), [&](size_t Index) {
           return Node.Tokens[Index] == Name && isAssigned(Node, Index);
         });
}

TokensTy getAction(const NodeTy &Node) {
  const TokensTy Tokens = Node.Tokens;
  return Node.Kind == NodeTy::Simple && getToken(Tokens, 0) == "if"
             ? Tokens.drop_front(skip(Tokens, 1))
             : Tokens;
}

} // namespace ompsync::fix
