//===- Copies.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a missing upload and a missing download have in common: finding the
// clause that maps the data, and writing an update for it.
//
//===----------------------------------------------------------------------===//

#include "Support/Text.h"
#include "Tool/Fix/CopyPlanner.h"

#include "llvm/Support/FormatVariadic.h"

namespace ompsync::fix {

std::string CopyPlannerTy::adviseInGeneral() const {
  const std::string Data = Key.empty()     ? "the data"
                           : Key == "this" ? "the object"
                                           : rt::printable(Key);
  const std::string AtKernel = Copy.Kernel.getLead().describe();
  const std::string AtHost = Copy.Host ? Copy.Host->describe() : "";
  if (!Copy.IsUpload)
    return formatv("download {0} after {1} and before {2} reads it: map it "
                   "with from, or add a target update",
                   Data, AtKernel, Copy.Host ? AtHost : "the host");
  return formatv("upload {0} after {2} writes it and before {1}: map it with "
                 "to, or add a target update. If kernels write it too, "
                 "download it before the host does",
                 Data, AtKernel, Copy.Host ? AtHost : "the host");
}

CopyPlannerTy::StackTy
CopyPlannerTy::findSites(function_ref<bool(const NodeTy &)> Fits) const {
  StackTy Sites = Program.getSites();
  // An exit that copies nothing is on no list of what has run.
  if (Copy.IsReleased)
    append_range(Sites, Program.collect([&](const NodeTy &Node) {
      return Node.has("exit") && !is_contained(Sites, &Node) &&
             !Node.Source.findConditional(Node.Begin);
    }));
  erase_if(Sites, [&](const NodeTy *Site) { return !Fits(*Site); });
  return Sites;
}

/// Returns the items that name the data in the directives that ran.
std::vector<ItemTy>
CopyPlannerTy::findRunItems(function_ref<bool(const NodeTy &)> Fits,
                            StringRef Clauses) const {
  std::vector<ItemTy> Items;
  for (const NodeTy *Site : findSites(Fits))
    append_range(Items, findItems(*Site, Clauses, Site->Source.fold(Key)));
  return Items;
}

Error CopyPlannerTy::findMapping() {
  if (Key.empty())
    return createStringError("the compiler gave the data no name");
  IsGlobal = !Copy.Origin.Line;
  if (IsGlobal)
    return Error::success();
  const NodeTy *Origin = nullptr;
  if (Error Err = Program.findSite(Copy.Origin, Key).moveInto(Origin))
    return Err;
  std::vector<ItemTy> Items =
      findItems(*Origin, "map", Origin->Source.fold(Key));
  if (Items.empty() || Origin->has("exit")) {
    // It was last copied there, so an outer construct has mapped it.
    Items = findRunItems(
        [](auto &Site) { return Site.has("data") && !Site.has("exit"); },
        "map");
    auto IsRemote = [&](const ItemTy &Item) {
      return none_of(concat<const NodeTy *>(Kernel, Host), [&](auto *Node) {
        return Node->getFunction() == Item.getDirective().getFunction();
      });
    };
    if (!all_of(Items, IsRemote))
      erase_if(Items, IsRemote);
    if (any_of(Items,
               [&](auto &Item) { return Item.spell() != Items[0].spell(); }))
      return createStringError("several clauses map " + rt::printable(Key));
    IsGlobal = Items.empty() && Origin->has("update") &&
               !StringRef(Copy.Variable).contains('[');
  }
  if (Items.empty())
    return Error::success();
  // A pointer and what it points to have one key.
  Mapping = *max_element(Items, [](const ItemTy &One, const ItemTy &Other) {
    return One.Tokens.size() < Other.Tokens.size();
  });
  if (is_contained(Mapping->Clause.Modifiers, "("))
    return createStringError("the map at " +
                             Mapping->getDirective().describe() +
                             " has a mapper or an iterator");
  return Program.checkCurrent(Mapping->getDirective().Source);
}

Error CopyPlannerTy::setType(const ItemTy &Item, StringRef Type) {
  Plan.Changes.setType(Item, Type);
  Plan.Advice = formatv("map {0} as {1} at {2}", rt::printable(Item.spell()),
                        Type, Item.getDirective().describe());
  return Error::success();
}

/// Returns whether the mapping's construct has the data twice.
bool CopyPlannerTy::mendDoubleMapping() {
  const NodeTy &Directive = Mapping->getDirective();
  std::vector<ItemTy> Items =
      findItems(Directive, "map", getKey(Mapping->Tokens));
  erase_if(Items, [&](auto &Item) { return Item.Tokens != Mapping->Tokens; });
  if (Items.size() != 2 || Directive.has("enter") ||
      Items[0].Clause.getType() == Items[1].Clause.getType())
    return false;
  Plan.Advice = formatv("map {1} once, as tofrom: the one construct at {0} "
                        "maps {1} twice, and only one clause takes effect",
                        Directive.describe(), rt::printable(Key));
  const bool KeepsSecond = Items[0].Clause.getType() != "tofrom";
  if (Items[KeepsSecond].Clause.getType() != "tofrom")
    Plan.Changes.setType(Items[KeepsSecond], "tofrom");
  Plan.Changes.move(Items[!KeepsSecond], "");
  return true;
}

std::optional<SpellingTy> CopyPlannerTy::spell(const StackTy &Stack,
                                               size_t Frame) const {
  if (Mapping)
    return findSpelling(Program, *Mapping, Stack, Frame);
  const NodeTy &Place = *Stack[Frame];
  const std::string Name = Place.Source.fold(Key);
  const NodeTy *Declaration = findDeclaration(Place, Name);
  // A global is in scope where the file declares it, or the statement uses it.
  if (!IsGlobal || (Declaration ? Declaration->getFunction() != nullptr
                                : !mentions(Place, Name)))
    return std::nullopt;
  const bool IsQualified = StringRef(Copy.Variable).contains("::");
  return SpellingTy{
      IsQualified && !Place.Source.IsFortran ? Copy.Variable : Key, &Place};
}

Expected<std::string> CopyPlannerTy::makeUpdate(StringRef Direction,
                                                const SpellingTy &Data,
                                                const NodeTy &Place) const {
  std::string Text = formatv("target update {0}({1})", Direction, Data.Text);
  bool Holds = Data.holdsAt(Place);
  const NodeTy &Model = Mapping ? Mapping->getDirective() : *Kernel.front();
  for (const ItemTy &Device : findItems(Model, "device")) {
    Holds &= SpellingTy{Device.spell(), &Model}.holdsAt(Place);
    Text += " device(" + Device.spell() + ")";
  }
  if (!Holds)
    return createStringError("the mapping's names are not in scope at " +
                             Place.describe());
  return Text;
}

/// Returns whether an update beside \p Node could overtake a nowait.
bool CopyPlannerTy::mayTasksBePending(const NodeTy &Node) const {
  const ReachTy Nowaits = Program.findReach(findSites(
      [](const NodeTy &Site) { return is_contained(Site.Tokens, "nowait"); }));
  auto IsWait = [](const NodeTy &Other) {
    return Other.has("taskwait") && Other.Tokens.size() == 1;
  };
  const NodeTy *Last = HostCodeTy::findEarlier(&Node, [&](const NodeTy &Other) {
    return IsWait(Other) || Nowaits.isIn(Other);
  });
  return !Nowaits.Nodes.empty() && !(Last && IsWait(*Last));
}

Error CopyPlannerTy::addUpdate(StringRef Direction, const SpellingTy &Data,
                               const NodeTy &Node, const NodeTy &Seen,
                               bool IsAfter) {
  if (Node.Parent->findAbove([](const NodeTy &Outer) {
        return Outer.has("parallel task taskloop") || Outer.isKernel();
      }))
    return createStringError("several threads may run " + Node.describe());
  std::string Update;
  if (Error Err = makeUpdate(Direction, Data, Node).moveInto(Update))
    return Err;
  const bool MustWait =
      !std::exchange(HasWaited, true) && mayTasksBePending(Node);
  const std::string Words = formatv(
      "{0}{1} {2} {3}", MustWait ? "taskwait and " : "", rt::printable(Update),
      IsAfter ? "after" : "before", Node.describe());
  Plan.Advice = StringRef(Plan.Advice).starts_with("add ")
                    ? Plan.Advice + ", and " + Words
                    : "add " + Words;
  if (MustWait)
    if (Error Err =
            Plan.Changes.add(Node, Seen, "taskwait",
                             IsAfter ? RankTy::WaitAfter : RankTy::WaitBefore))
      return Err;
  return Plan.Changes.add(Node, Seen, Update,
                          IsAfter ? RankTy::After : RankTy::Before);
}

Error CopyPlannerTy::updateBesideHost() {
  if (Copy.IsReleased)
    return createStringError("it is not clear where the mapping ends before " +
                             Host.front()->describe());
  // The outermost call that has no use of the device is tried first.
  size_t Frame = 0;
  while (Frame + 1 < Host.size() &&
         !Code->usesDevice(*Host[Frame]->getFunction()) &&
         !Code->usesDevice(*Host[Frame + 1]))
    ++Frame;
  for (++Frame; Frame--;) {
    const NodeTy &Seen = *Host[Frame];
    if (const std::optional<SpellingTy> Data = spell(Host, Frame)) {
      const StretchTy Stretch = Code->findStretch(Seen, *Data, Copy.IsUpload);
      if (Copy.IsUpload)
        return uploadAfter(Stretch, Frame, *Data);
      if (Seen.Kind == NodeTy::Loop && Code->runsKernel(Seen))
        return createStringError("the head of the loop at " + Seen.describe() +
                                 " reads it between kernels");
      return addUpdate("from", *Data, *Stretch.First, Seen, false);
    }
    // Further in, the update would run in each round of this loop.
    if (const NodeTy *Loop = Seen.findAbove(
            [](const NodeTy &Node) { return Node.Kind == NodeTy::Loop; });
        Frame && Loop && !Code->runsKernel(*Loop))
      break;
  }
  if (Copy.IsUpload)
    return uploadMembers();
  return createStringError("the mapping's names are not in scope at " +
                           Host.front()->describe());
}

Error CopyPlannerTy::updateBesideKernel() {
  const NodeTy &Launch = *Kernel.front();
  const std::optional<SpellingTy> Data = spell(Kernel, 0);
  if (!Copy.IsProved || !Data ||
      findDeclaration(Launch, Data->getNames().front()) ==
          Launch.getFunction() ||
      is_contained(Launch.Tokens, "nowait") ||
      (Copy.IsUpload && mayDeviceBeNewer(Kernel, *Data)))
    return createStringError("the host's statement was not seen");
  return addUpdate(Copy.IsUpload ? "to" : "from", *Data, Launch, Launch,
                   !Copy.IsUpload);
}

Error CopyPlannerTy::plan() {
  Key = getKey(Copy.Variable);
  const std::string General = Plan.Advice = adviseInGeneral();
  if (Error Err = Program.findSite(Copy.Kernel).takeError())
    return Err;
  if (Error Err = Program.findStack(Copy.Kernel).moveInto(Kernel))
    return Err;
  if (Copy.Host)
    if (Error Err = Program.findStack(*Copy.Host).moveInto(Host))
      return Err;
  if (Error Err = findMapping())
    return Err;
  if (Mapping && mendDoubleMapping())
    return Error::success();
  Code.emplace(Program, Kernel);
  Error Err = Copy.IsUpload ? planUpload() : planDownload();
  if (Err)
    Plan.Advice = General;
  return Err;
}

Error planCopy(ProgramTy &Program, const MissingCopyTy &Copy, PlanTy &Plan) {
  return CopyPlannerTy(Program, Copy, Plan).plan();
}

} // namespace ompsync::fix
