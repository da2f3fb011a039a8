//===- HostCode.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The stretch of the host's code that works on some data between two uses of
// the device.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/HostCode.h"
#include "Tool/Fix/Names.h"

namespace ompsync::fix {

HostCodeTy::HostCodeTy(const ProgramTy &Program,
                       ArrayRef<const NodeTy *> Launch)
    : Program(Program) {
  // A directive under an #if may not have been compiled.
  std::vector<const NodeTy *> Nodes = Program.collect([](const NodeTy &Node) {
    return Node.has("target") && !Node.Source.findConditional(Node.Begin);
  });
  append_range(Nodes, Program.getSites());
  append_range(Nodes, Launch);
  Device = Program.findReach(Nodes);
  erase_if(Nodes, [](const NodeTy *Node) { return Node->has("update"); });
  KernelsAndMaps = Program.findReach(Nodes);
  erase_if(Nodes, [](const NodeTy *Node) { return Node->has("data"); });
  Kernels = Program.findReach(Nodes);
  for (const NodeTy *Function :
       Program.collect([](const NodeTy &Node) { return isName(Node.Name); }))
    Functions.insert(Function->Name);
}

bool jumpsOut(const NodeTy &Node) {
  return Node.findBelow([&](const NodeTy &Part) {
    const TokensTy Action = getAction(Part);
    const StringRef Word = getToken(Action, 0);
    if (Part.Kind != NodeTy::Simple || Part.getFunction() != Node.getFunction())
      return false;
    if (!isOneOf(Word, Node.Source.IsFortran ? "exit cycle" : "break continue"))
      return isOneOf(Word, "return goto go") && getToken(Action, 1) != "=";
    const NodeTy *Target = Part.findAbove([&](const NodeTy &Outer) {
      return Outer.Kind == NodeTy::Loop ||
             (Word == "break" && getToken(Outer.Tokens, 0) == "switch");
    });
    return !Target || !Node.contains(*Target);
  });
}

static bool frees(const NodeTy &Node, StringRef Name) {
  return Node.findBelow([&](const NodeTy &Part) {
    return mentions(Part, Name) &&
           isOneOf(getToken(getAction(Part), 0), "free delete deallocate");
  });
}

StretchTy HostCodeTy::findStretch(const NodeTy &Seen, const SpellingTy &Data,
                                  bool IsWrite) const {
  const WordsTy Needed = Data.getNames();
  WordsTy Names{Data.getLastName()};
  // The statement may reach the data by another name, or through what holds it.
  const TokensTy Action = getAction(Seen);
  if (const size_t Sign = findOutside(Action, "= += -= *= /=");
      IsWrite && Seen.Kind == NodeTy::Simple && Sign < Action.size())
    Names.push_back(getLastName(getKey(Action.take_front(Sign))));
  auto Touches = [&](const NodeTy &Node) {
    if (any_of(Names, [&](StringRef Name) { return mentions(Node, Name); }))
      return true;
    return IsWrite && Node.Kind != NodeTy::Directive &&
           any_of(Node.Tokens, [&](StringRef Token) {
             return Functions.contains(Token) ||
                    Token.starts_with_insensitive("mpi_wait");
           });
  };
  auto IsBorder = [&](const NodeTy &Node) {
    return Node.Kind == NodeTy::Label || Node.Kind == NodeTy::Specification ||
           Node.HasLabel || jumpsOut(Node) || frees(Node, Names.front()) ||
           any_of(Needed,
                  [&](auto &Name) { return findDeclarator(Node, Name); });
  };
  auto Widen = [&](const NodeTy &Node) {
    StretchTy Stretch{&Node, &Node};
    for (const NodeTy *Other : reverse(Node.getEarlier())) {
      if (IsBorder(*Other) || usesDevice(*Other))
        break;
      if (Other->findBelow(Touches))
        Stretch.First = Other;
    }
    for (const NodeTy *Other : Node.getLater()) {
      if (IsBorder(*Other) || KernelsAndMaps.isIn(*Other))
        break;
      if (Other->findBelow(Touches))
        Stretch.Last = Other;
    }
    return Stretch;
  };

  // The least that leaves the loops, and the most that leaves out the device.
  const NodeTy *Least = &Seen, *Most = &Seen;
  const NodeTy *Body = Seen.getFunction()->Children.front();
  while (Most != Body && Most->Parent != Body && !usesDevice(*Most->Parent)) {
    const bool IsUnbraced =
        Least == Most && Most->Parent->Kind != NodeTy::Block;
    Most = Most->Parent;
    if (IsUnbraced || Most->Kind == NodeTy::Loop ||
        Most->Kind == NodeTy::Directive)
      Least = Most;
  }
  // A branch is the better place if nothing outside it has to do with the data.
  const StretchTy Narrow = Widen(*Least), Wide = Widen(*Most);
  auto IsLeftOut = [&](const NodeTy &Node) {
    return Touches(Node) &&
           (Node.Begin < Narrow.First->Begin || Node.Begin >= Narrow.Last->End);
  };
  return Wide.First == Wide.Last && !Most->findBelow(IsLeftOut) ? Narrow : Wide;
}

const NodeTy *HostCodeTy::findEarlier(ArrayRef<const NodeTy *> Stack,
                                      function_ref<bool(const NodeTy &)> Fits) {
  for (const NodeTy *Node : Stack)
    for (; Node->Kind != NodeTy::Function; Node = Node->Parent) {
      for (const NodeTy *Other : reverse(Node->getEarlier()))
        if (Fits(*Other))
          return Other;
      if ((Node->Parent->Kind == NodeTy::Loop ||
           Node->Parent->Kind == NodeTy::Directive) &&
          Fits(*Node->Parent))
        return Node->Parent;
    }
  return nullptr;
}

static bool allocates(const NodeTy &Node) {
  return any_of(Node.Tokens, [](StringRef Token) {
    return Token.ends_with("alloc") || Token == "new";
  });
}

/// Returns whether the array at \p Index may get another name there.
static bool escapes(const NodeTy &Node, size_t Index) {
  const TokensTy Tokens = Node.Tokens;
  if (Node.Source.IsFortran)
    return is_contained(Tokens, "=>") ||
           (isOneOf(getToken(getAction(Node), 0), "call equivalence common") &&
            !getToken(getAction(Node), 1).starts_with("mpi_"));
  if (any_of(Tokens, [](StringRef Token) { return Token.starts_with("MPI_"); }))
    return false;
  if (getToken(Tokens, Index - 1) == "&")
    return true;
  return getToken(Tokens, Index + 1) != "[" &&
         (findDeclarator(Node, Tokens[Index]) != Index ||
          getToken(Tokens, Index + 1) == "=") &&
         !allocates(Node) &&
         findOutside(Tokens, "free delete memset memcpy") == Tokens.size();
}

bool HostCodeTy::mayKernelsWrite(const SpellingTy &Data) const {
  const std::string Name = Data.getLastName();
  const NodeTy *Declaration = findDeclaration(*Data.Place, Name);
  if (!Declaration || Declaration->Kind == NodeTy::Function ||
      any_of(Program.getSites(), [](const NodeTy *Site) {
        return Site->Kind != NodeTy::Directive;
      }))
    return true;
  const std::vector<const NodeTy *> Users =
      Program.collect([&](const NodeTy &Node) { return mentions(Node, Name); });
  const bool IsArray =
      Data.Place->Source.IsFortran || StringRef(Data.Text).contains('[') ||
      any_of(Users, [&](const NodeTy *User) {
        return getToken(User->Tokens, findOutside(User->Tokens, Name) + 1) ==
               "[";
      });
  for (const NodeTy *User : Users) {
    // A function with no directive may be one that a kernel calls.
    const NodeTy *Function = User->getFunction();
    const bool MayBeOnDevice =
        Function && (!usesDevice(*Function) ||
                     User->findAbove(std::mem_fn(&NodeTy::isKernel)));
    for (const auto [Index, Token] : enumerate(User->Tokens))
      if (Token == Name &&
          ((MayBeOnDevice && isAssigned(*User, Index) && !allocates(*User)) ||
           (IsArray ? escapes(*User, Index)
                    : getToken(User->Tokens, Index - 1) == "&")))
        return true;
  }
  return false;
}

} // namespace ompsync::fix
