//===- Source.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A source file as a tree of statements and OpenMP directives.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Source.h"
#include "Support/Text.h"

#include "llvm/Support/Path.h"

namespace ompsync::fix {

const NodeTy *NodeTy::findAbove(function_ref<bool(const NodeTy &)> Fits) const {
  const NodeTy *Node = this;
  while (Node && !Fits(*Node))
    Node = Node->Parent;
  return Node;
}

const NodeTy *NodeTy::findBelow(function_ref<bool(const NodeTy &)> Fits) const {
  if (Fits(*this))
    return this;
  for (const NodeTy *Child : Children)
    if (const NodeTy *Found = Child->findBelow(Fits))
      return Found;
  return nullptr;
}

std::vector<const NodeTy *>
NodeTy::collect(function_ref<bool(const NodeTy &)> Fits) const {
  std::vector<const NodeTy *> Found;
  findBelow([&](const NodeTy &Node) {
    if (Fits(Node))
      Found.push_back(&Node);
    return false;
  });
  return Found;
}

const NodeTy *NodeTy::getFunction() const {
  return findAbove([](const NodeTy &Node) { return Node.Kind == Function; });
}

ArrayRef<NodeTy *> NodeTy::getEarlier() const {
  if (!Parent || Parent->Kind != Block)
    return {};
  return ArrayRef(Parent->Children).take_until([&](const NodeTy *Node) {
    return Node == this;
  });
}

ArrayRef<NodeTy *> NodeTy::getLater() const {
  if (!Parent || Parent->Kind != Block)
    return {};
  return ArrayRef(Parent->Children).drop_front(getEarlier().size() + 1);
}

size_t countNameWords(TokensTy Directive) {
  size_t Count = !Directive.empty();
  while (getToken(Directive, 0) != "atomic" &&
         isOneOf(getToken(Directive, Count),
                 "target teams distribute parallel for do simd loop data enter "
                 "exit update masked master taskloop sections workshare "
                 "workdistribute"))
    ++Count;
  return Count;
}

bool NodeTy::has(StringRef Words) const {
  // `declare target` and `cancel parallel` are not what their names end in.
  return Kind == Directive &&
         !isOneOf(getToken(Tokens, 0), "declare begin end cancel") &&
         any_of(TokensTy(Tokens).take_front(countNameWords(Tokens)),
                [&](StringRef Word) { return isOneOf(Word, Words); });
}

std::string NodeTy::describe() const {
  return rt::printable(Source.Name) + ":" +
         std::to_string(Source.getLineNumber(Begin));
}

SourceTy::SourceTy(std::string ThePath, std::string Name, std::string TheText)
    : Path(std::move(ThePath)), Name(std::move(Name)), Text(std::move(TheText)),
      IsFortran(sys::path::extension(Path).starts_with_insensitive(".f")),
      Read(fold(Text)) {
  LineStarts.push_back(0);
  for (size_t Offset = 0; Offset < Text.size(); ++Offset)
    if (Text[Offset] == '\n')
      LineStarts.push_back(Offset + 1);
  Nodes.push_back({NodeTy::Scope, *this, nullptr, 0, Text.size()});
  if (IsFortran)
    parseFortran();
  else
    parseC();
}

NodeTy &SourceTy::add(NodeTy::KindTy Kind, NodeTy &Parent, size_t Begin) {
  Nodes.push_back({Kind, *this, &Parent, Begin, Begin});
  Parent.Children.push_back(&Nodes.back());
  return Nodes.back();
}

void SourceTy::notePreprocessor(StringRef Word, size_t Begin, size_t End) {
  // After #line, the compiler's lines are not the file's.
  if (Word == "line" || (!Word.empty() && !isName(Word)))
    IsUnderstood = false;
  const bool Opens = Word.starts_with("if");
  if (Opens)
    OpenGroups.emplace_back();
  if (OpenGroups.empty() ||
      !(Opens || Word.starts_with("el") || Word == "endif"))
    return;
  std::vector<size_t> &Group = OpenGroups.back();
  if (!Opens)
    Conditionals[Group.back()].End = Begin;
  if (Word != "endif") {
    Group.push_back(Conditionals.size());
    Conditionals.push_back({End, Text.size(), Begin, Text.size()});
    Conditionals.back().GroupBegin = Conditionals[Group.front()].GroupBegin;
    return;
  }
  for (const size_t Index : Group)
    Conditionals[Index].GroupEnd = End;
  OpenGroups.pop_back();
}

const ConditionalTy *SourceTy::findConditional(size_t Offset) const {
  for (const ConditionalTy &Conditional : reverse(Conditionals))
    if (Conditional.contains(Offset))
      return &Conditional;
  return nullptr;
}

const NodeTy *SourceTy::findStatement(unsigned Line, unsigned Column) const {
  const StringRef Whole = getLine(Line);
  StringRef Rest = Whole.substr(Column ? Column - 1 : 0).ltrim();
  if (Rest.empty())
    Rest = Whole.ltrim();
  if (Rest.empty())
    return nullptr;
  const size_t Offset = Rest.begin() - Text.data();
  const size_t LineEnd = Whole.end() - Text.data();
  const NodeTy *Node = &getRoot();
  while (true) {
    const auto Next = partition_point(Node->Children, [&](const NodeTy *Child) {
      return Child->End <= Offset;
    });
    // In a block, the place may be a comment or a label before the statement.
    if (Next == Node->Children.end() ||
        (*Next)->Begin >= (Node->Kind == NodeTy::Block ? LineEnd : Offset + 1))
      break;
    Node = *Next;
  }
  const NodeTy *Function = Node->getFunction();
  return Function && Function != Node && Function != Node->Parent ? Node
                                                                  : nullptr;
}

const NodeTy *SourceTy::findDirective(unsigned Line) const {
  const NodeTy *Node = findStatement(Line, 0);
  return Node && Node->Kind == NodeTy::Directive ? Node : nullptr;
}

unsigned SourceTy::getLineNumber(size_t Offset) const {
  return upper_bound(LineStarts, Offset) - LineStarts.begin();
}

size_t SourceTy::getLineStart(unsigned Line) const {
  return Line - 1 < LineStarts.size() ? LineStarts[Line - 1] : Text.size();
}

StringRef SourceTy::getLine(unsigned Line) const {
  return StringRef(Text).slice(getLineStart(Line), getLineStart(Line + 1));
}

std::string SourceTy::spell(TokensTy Tokens) const {
  std::string Words;
  for (const auto [Index, Token] : enumerate(Tokens)) {
    if (Index && Tokens[Index - 1].end() != Token.begin())
      Words += ' ';
    Words += StringRef(Text).slice(getBegin(Token), getEnd(Token));
  }
  return Words;
}

} // namespace ompsync::fix
