//===- Program.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The sources of the program that ran, and where in them the device is used.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Program.h"
#include "Support/Text.h"
#include "Tool/Common/Files.h"
#include "Tool/Fix/Clauses.h"
#include "Tool/Fix/Names.h"

#include "llvm/Support/FileSystem.h"

namespace ompsync::fix {

bool ReachTy::isIn(const NodeTy &Node) const {
  return Node.findBelow([&](const NodeTy &Part) {
    return Nodes.contains(&Part) ||
           (Part.Kind != NodeTy::Directive && Part.Kind != NodeTy::Function &&
            Part.Kind != NodeTy::Specification &&
            any_of(Part.Tokens,
                   [&](StringRef Token) { return Functions.contains(Token); }));
  });
}

/// flang gives a data directive with nowait the line of an earlier statement,
/// or of a declaration. This returns the only one that \p Near can stand for.
static const NodeTy *findMisplacedNowait(const NodeTy &Near, StringRef Key) {
  auto Fits = [&](const NodeTy &Node) {
    return Node.has("enter exit update") &&
           is_contained(Node.Tokens, "nowait") && Node.Begin > Near.Begin &&
           !findItems(Node, "map to from", Near.Source.fold(Key)).empty();
  };
  if (!Near.getLater().empty() && Fits(*Near.getLater().front()))
    return Near.getLater().front();
  const std::vector<const NodeTy *> Found = Near.getFunction()->collect(Fits);
  return Found.size() == 1 ? Found.front() : nullptr;
}

static bool callsLibrary(const NodeTy &Node) {
  return any_of(Node.Tokens, [](StringRef Token) {
    return Token.starts_with("omp_target_");
  });
}

ProgramTy::ProgramTy(ArrayRef<rt::SiteRecordTy> Sites, const WordsTy &Command)
    : Files(Sites, Command) {
  for (const rt::SiteRecordTy &Site : Sites)
    if (const SourceTy *Source = load({Site.File, "", Site.Line}))
      if (const NodeTy *Node = Source->findStatement(Site.Line, 0);
          Node && !is_contained(SiteNodes, Node) &&
          (!Source->IsFortran || Node->has("target") || callsLibrary(*Node)))
        SiteNodes.push_back(Node);
}

const SourceTy *ProgramTy::load(const rt::FrameTy &Frame) {
  if (!Frame.Line || Files.find(Frame).size() != 1)
    return nullptr;
  const std::string &Path = Files.find(Frame).front();
  const auto [Place, IsNew] = Sources.try_emplace(Path);
  if (IsNew && sys::fs::is_regular_file(Path))
    if (const auto Text = readFile(Path); Text->getBufferSize())
      Place->second = std::make_unique<SourceTy>(
          Path, makeRelative(Path).value_or(Path), Text->getBuffer().str());
  return Place->second.get();
}

Error ProgramTy::checkCurrent(const SourceTy &Source) {
  const auto [Why, IsNew] = WhyOutdated.try_emplace(&Source);
  if (IsNew)
    Why->second = Files.whyOutdated(Source.Path, Source.Text);
  if (!Why->second.empty())
    return createStringError(rt::printable(Source.Name) + " " + Why->second);
  if (!Source.IsUnderstood)
    return createStringError("the statements of " + rt::printable(Source.Name) +
                             " cannot be told apart without the preprocessor");
  return Error::success();
}

Expected<const NodeTy *> ProgramTy::findStatement(const rt::FrameTy &Frame) {
  if (!Frame.Line)
    return createStringError("a line is unknown; compile with -g");
  const SourceTy *Source = load(Frame);
  if (!Source)
    return createStringError((Files.find(Frame).size() > 1
                                  ? "several files were compiled as "
                                  : "there is no source of ") +
                             rt::printable(Frame.File));
  if (Error Err = checkCurrent(*Source))
    return std::move(Err);
  if (const NodeTy *Node = Source->findStatement(Frame.Line, Frame.Column))
    return Node;
  return createStringError(Frame.describe() + " has no statement");
}

Expected<const NodeTy *> ProgramTy::findSite(const rt::FrameTy &Frame,
                                             StringRef Key) {
  Expected<const NodeTy *> Node = findStatement(Frame);
  if (!Node || callsLibrary(**Node))
    return Node;
  const SourceTy &Source = (*Node)->Source;
  if (const NodeTy *Directive = Source.findDirective(Frame.Line))
    return Directive;
  if (!Source.IsFortran)
    return createStringError("the directive at " + Frame.describe() +
                             " comes from a macro");
  if (const NodeTy *Directive = findMisplacedNowait(**Node, Key))
    return Directive;
  return createStringError("the compiler has given a directive the line " +
                           Frame.describe() + ", which holds none");
}

Expected<std::vector<const NodeTy *>>
ProgramTy::findStack(const rt::SideTy &Side) {
  std::vector<rt::FrameTy> Frames{Side};
  append_range(Frames, Side.Stack);
  std::vector<const NodeTy *> Stack;
  for (const rt::FrameTy &Frame : Frames) {
    Expected<const NodeTy *> Node = findStatement(Frame);
    if (!Node && Stack.empty())
      return Node.takeError();
    if (!Node)
      consumeError(Node.takeError());
    // The body of a construct has frames of its own.
    else if (Stack.empty() ||
             (*Node)->getFunction() != Stack.back()->getFunction())
      Stack.push_back(*Node);
  }
  return Stack;
}

std::vector<const NodeTy *>
ProgramTy::collect(function_ref<bool(const NodeTy &)> Fits) const {
  std::vector<const NodeTy *> Found;
  for (const auto &Source : make_second_range(Sources))
    if (Source)
      append_range(Found, Source->getRoot().collect(Fits));
  return Found;
}

std::vector<CallTy> ProgramTy::findCallers(const NodeTy &Function) const {
  std::vector<CallTy> Calls;
  for (const NodeTy *Node : collect(
           [&](const NodeTy &Node) { return mentions(Node, Function.Name); }))
    for (std::vector<TokensTy> &Arguments : findCalls(*Node, Function.Name))
      Calls.push_back({Node, std::move(Arguments)});
  return Calls;
}

ReachTy ProgramTy::findReach(ArrayRef<const NodeTy *> Nodes) const {
  ReachTy Reach;
  Reach.Nodes.insert(Nodes.begin(), Nodes.end());
  std::vector<const NodeTy *> Functions =
      collect([](const NodeTy &Node) { return isName(Node.Name); });
  for (size_t Before = SIZE_MAX; Functions.size() < Before;) {
    Before = Functions.size();
    erase_if(Functions, [&](const NodeTy *Function) {
      if (Function->Children.empty() ||
          !Reach.isIn(*Function->Children.front()))
        return false;
      Reach.Functions.insert(Function->Name);
      return true;
    });
  }
  return Reach;
}

} // namespace ompsync::fix
