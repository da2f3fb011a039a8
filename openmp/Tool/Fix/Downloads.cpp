//===- Downloads.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Places a missing download: where the mapping ends, or before the host's read.
//
//===----------------------------------------------------------------------===//

#include "Support/Text.h"
#include "Tool/Fix/CopyPlanner.h"

#include "llvm/Support/FormatVariadic.h"

namespace ompsync::fix {

/// Returns whether the pointer may lead elsewhere than when it was mapped.
bool CopyPlannerTy::isRepointed(const ItemTy &Exit) const {
  const NodeTy &Directive = Exit.getDirective(),
               &Mapper = Mapping->getDirective();
  const std::string Name = getKey(Exit.Tokens);
  return Mapper.getFunction() == Directive.getFunction() &&
         Directive.getFunction()->findBelow([&](const NodeTy &Node) {
           return Node.Kind == NodeTy::Simple && Node.Begin > Mapper.Begin &&
                  Node.Begin < Directive.Begin &&
                  ((getToken(Node.Tokens, 0) == Name &&
                    getToken(Node.Tokens, 1) ==
                        (Node.Source.IsFortran ? "=>" : "=")) ||
                   (mentions(Node, "swap") && mentions(Node, Name)));
         });
}

Error CopyPlannerTy::mendExit(const ItemTy &Exit) {
  const NodeTy &Directive = Exit.getDirective();
  if (Error Err = Program.checkCurrent(Directive.Source))
    return Err;
  // An exit copies only what it unmaps, and only as much as it names.
  const bool IsMappedOnce =
      findRunItems([](auto &Site) { return Site.has("enter"); }, "map")
          .size() == 1;
  const bool HasSection = Exit.Tokens.size() >= Mapping->Tokens.size() &&
                          !StringRef(Exit.spell()).ends_with(":0]");
  if (isRepointed(Exit)) {
    // Which of two swapped buffers has the result may turn on the input.
    std::vector<ItemTy> Swapped = findItems(Directive, "map");
    erase_if(Swapped, [&](auto &Item) { return !isRepointed(Item); });
    if (Swapped.size() < 2 || !IsMappedOnce || !HasSection)
      return createStringError(rt::printable(Key) + " may point elsewhere at " +
                               Directive.describe());
    for (const ItemTy &Item : Swapped)
      if (!Item.Clause.downloads())
        Plan.Changes.setType(Item, "from");
    Plan.Advice =
        "map each of the swapped buffers as from at " + Directive.describe();
    return Error::success();
  }
  if (!Exit.Clause.downloads() && IsMappedOnce && HasSection)
    return setType(Exit, "from");
  const std::optional<SpellingTy> Data =
      HasSection ? SpellingTy{Exit.spell(), &Directive}
                 : spell({&Directive}, 0);
  if (!Data)
    return createStringError("the mapping's names are not in scope at " +
                             Directive.describe());
  return addUpdate("from", *Data, Directive, Directive, false);
}

Error CopyPlannerTy::planDownload() {
  if (!Mapping)
    return Host.empty() ? updateBesideKernel() : updateBesideHost();
  const NodeTy &Mapper = Mapping->getDirective();
  if (!Mapper.has("enter")) {
    if (any_of(Host, [&](auto *Node) { return Mapper.contains(*Node); }))
      return updateBesideHost();
    if (!Mapping->Clause.downloads() &&
        (Mapper.isKernel() || !Host.empty() || Copy.IsReleased))
      return setType(*Mapping, "tofrom");
    return updateBesideKernel();
  }
  auto IsExit = [](const NodeTy &Site) { return Site.has("exit"); };
  const std::vector<ItemTy> Exits = findRunItems(IsExit, "map");
  if (Host.empty())
    return Copy.IsReleased && Exits.size() == 1 ? mendExit(Exits.front())
                                                : updateBesideKernel();
  // Which came last before the host's read: an exit, or a kernel?
  const StackTy AllExits = findSites(IsExit);
  const ReachTy AnyExit = Program.findReach(AllExits);
  const ItemTy *Exit = nullptr;
  const NodeTy *OthersExit = nullptr;
  const NodeTy *Last = HostCodeTy::findEarlier(Host, [&](const NodeTy &Node) {
    if (Node.Kind == NodeTy::Directive &&
        any_of(Host, [&](auto *Frame) { return Node.contains(*Frame); }))
      return false;
    for (const ItemTy &Item : Exits)
      if (AnyExit.isIn(Node) &&
          Program.findReach(&Item.getDirective()).isIn(Node))
        Exit = &Item;
    if (is_contained(AllExits, &Node))
      OthersExit = &Node;
    return Exit || Code->runsKernel(Node);
  });
  if (Exit)
    return mendExit(*Exit);
  if (!Last && !Exits.empty())
    return createStringError("it is not clear whether it is still mapped at " +
                             Host.front()->describe());
  // An exit that ends the block's work on the device has left the data out.
  const std::optional<SpellingTy> Data =
      OthersExit && Exits.empty() && OthersExit->Parent == Mapper.Parent &&
              none_of(OthersExit->getLater(),
                      [&](auto *Node) { return Code->usesDevice(*Node); })
          ? spell({OthersExit}, 0)
          : std::nullopt;
  if (!Data)
    return updateBesideHost();
  Plan.Changes.addClause(*OthersExit, "map(from: " + Data->Text + ")");
  Plan.Advice = formatv("add map(from: {0}) at {1}", rt::printable(Data->Text),
                        OthersExit->describe());
  return Error::success();
}

} // namespace ompsync::fix
