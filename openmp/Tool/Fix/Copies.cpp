//===- Copies.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Adds a copy that a program lacks: by a map's type, or as an update beside the
// host's statement.
//
//===----------------------------------------------------------------------===//

#include "Support/Text.h"
#include "Tool/Fix/HostCode.h"
#include "Tool/Fix/Names.h"
#include "Tool/Fix/Rules.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

namespace ompsync::fix {

namespace {
class CopyPlannerTy {
public:
  CopyPlannerTy(ProgramTy &Program, const MissingCopyTy &Copy, PlanTy &Plan)
      : Program(Program), Copy(Copy), Plan(Plan) {}

  Error plan();

private:
  using StackTy = std::vector<const NodeTy *>;

  std::string adviseInGeneral() const;
  StackTy findSites(function_ref<bool(const NodeTy &)> Fits) const;
  std::vector<ItemTy> findRunItems(function_ref<bool(const NodeTy &)> Fits,
                                   StringRef Clauses) const;
  Error findMapping();
  Error setType(const ItemTy &Item, StringRef Type);
  bool mendDoubleMapping();

  std::optional<SpellingTy> spell(const StackTy &Stack, size_t Frame) const;
  Expected<std::string> makeUpdate(StringRef Direction, const SpellingTy &Data,
                                   const NodeTy &Place) const;
  bool mayTasksBePending(const NodeTy &Node) const;
  Error addUpdate(StringRef Direction, const SpellingTy &Data,
                  const NodeTy &Node, const NodeTy &Seen, bool IsAfter);
  bool mayDeviceBeNewer(StackTy Stack, const SpellingTy &Data) const;
  Error uploadAfter(StretchTy Stretch, size_t Frame, const SpellingTy &Data);
  Error uploadMembers();
  Error updateBesideHost();
  Error updateBesideKernel();

  bool isSetBeforeMapping(StringRef Name) const;
  Error planUpload();
  bool isRepointed(const ItemTy &Exit) const;
  Error mendExit(const ItemTy &Exit);
  Error planDownload();

  ProgramTy &Program;
  const MissingCopyTy &Copy;
  PlanTy &Plan;

  std::string Key;
  /// The second is empty if the host's statement was not seen.
  StackTy Kernel, Host;
  /// A global has none, and nor has an object that is mapped in parts.
  std::optional<ItemTy> Mapping;
  bool IsGlobal = false, HasWaited = false;
  std::optional<HostCodeTy> Code;
};
} // namespace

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

/// Returns whether, before \p Stack, the device may have bytes that the host
/// lacks. An upload would destroy those.
bool CopyPlannerTy::mayDeviceBeNewer(StackTy Stack,
                                     const SpellingTy &Data) const {
  const ReachTy Mapped = Program.findReach(
      Mapping ? StackTy{&Mapping->getDirective()} : StackTy());
  auto EvensOut = [&](const NodeTy &Node) {
    return (Mapping && &Node == &Mapping->getDirective()) ||
           (Mapped.isIn(Node) && !Code->runsKernel(Node)) ||
           (findItems(Node, "if").empty() &&
            any_of(findItems(Node, "from"), [&](const ItemTy &Item) {
              return Item.spell() == Data.Text;
            }));
  };
  const NodeTy *Last = HostCodeTy::findEarlier(Stack, [&](const NodeTy &Node) {
    return EvensOut(Node) ||
           (Code->runsKernel(Node) &&
            (Node.Kind == NodeTy::Loop || !Node.contains(*Stack.front())));
  });
  const bool StartsTheProgram =
      !Last && Stack.back()->getFunction()->Name == "main";
  return !StartsTheProgram && (!Last || !EvensOut(*Last)) &&
         Code->mayKernelsWrite(Data);
}

/// Returns whether a name in \p Node starts with \p Start, in any case.
static bool calls(const NodeTy &Node, StringRef Start) {
  return Node.findBelow([&](const NodeTy &Part) {
    return any_of(Part.Tokens, [&](StringRef Token) {
      return Token.starts_with_insensitive(Start);
    });
  });
}

Error CopyPlannerTy::uploadAfter(StretchTy Stretch, size_t Frame,
                                 const SpellingTy &Data) {
  const NodeTy &Seen = *Host[Frame];
  // What a receive brings is there only after its wait, which may come after
  // other kernels. No download can be put while it is under way.
  bool IsReceiving = false, IsUnderWay = false, IsLeft = false;
  std::vector<const NodeTy *> Statements{Stretch.First};
  append_range(Statements, Stretch.First->getLater());
  for (const NodeTy *Node : Statements) {
    if (Node->End > Stretch.Last->End) {
      if (!IsReceiving)
        break;
      Stretch.Last = Node;
      IsUnderWay = true;
    }
    IsLeft |= jumpsOut(*Node);
    IsReceiving |= calls(*Node, "mpi_irecv");
    if (calls(*Node, "mpi_wait"))
      IsUnderWay |= !std::exchange(IsReceiving, false);
  }
  StackTy Stack(Host.begin() + static_cast<ptrdiff_t>(Frame), Host.end());
  Stack.front() = Stretch.First;
  const bool MustDownload = mayDeviceBeNewer(Stack, Data);
  if (IsReceiving || IsLeft || (IsUnderWay && MustDownload) ||
      Code->usesDevice(Seen))
    return createStringError("it is not clear where the host's writes at " +
                             Seen.describe() + " begin and end");
  if (MustDownload) {
    if (Mapping && !Mapping->Clause.uploads() &&
        findRunItems([](auto &Site) { return Site.has("update"); }, "to")
            .empty())
      return createStringError("both sides write " + rt::printable(Key) +
                               ", and the device's copy starts unset");
    if (Error Err = addUpdate("from", Data, *Stretch.First, Seen, false))
      return Err;
  }
  return addUpdate("to", Data, *Stretch.Last, Seen, true);
}

/// An object that maps itself has no one name. If the host's statements assign
/// to its members, theirs will do.
Error CopyPlannerTy::uploadMembers() {
  const NodeTy &Seen = *Host.front();
  auto GetMember = [](const NodeTy &Node) {
    const TokensTy Target = TokensTy(Node.Tokens)
                                .take_front(Node.Kind == NodeTy::Simple
                                                ? findOutside(Node.Tokens, "=")
                                                : 0);
    const bool IsMember = Target.size() > 2 &&
                          Target.size() < Node.Tokens.size() &&
                          findOutside(Target, "( [ * &") == Target.size() &&
                          isOneOf(Target.drop_back().back(), ". -> %");
    return IsMember ? Target : TokensTy();
  };
  const TokensTy Member = GetMember(Seen);
  if (Member.empty() || (Mapping && Key != "this"))
    return createStringError("the mapping's names are not in scope at " +
                             Seen.describe());
  SpellingTy Members{Seen.Source.spell(Member), &Seen};
  const NodeTy *Last = &Seen;
  for (const NodeTy *Next : Seen.getLater()) {
    const TokensTy Other = GetMember(*Next);
    if (Other.empty() || Other.drop_back() != Member.drop_back())
      break;
    if (Other != Member)
      Members.Text += ", " + Seen.Source.spell(Other);
    Last = Next;
  }
  return addUpdate("to", Members, *Last, Seen, true);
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

/// Returns whether the host's statement \p Node may give \p Name its values.
static bool maySet(const NodeTy &Node, StringRef Name) {
  if (!mentions(Node, Name) || Node.findAbove(std::mem_fn(&NodeTy::isKernel)))
    return false;
  if (findOutside(Node.Tokens, "malloc aligned_alloc allocate") <
      Node.Tokens.size())
    return is_contained(Node.Tokens, "source");
  return !findDeclarator(Node, Name) || mentions(Node, "=") ||
         mentions(Node, "static");
}

/// Returns whether the host has set the data by the time that it is mapped.
bool CopyPlannerTy::isSetBeforeMapping(StringRef Name) const {
  const NodeTy &Mapper = Mapping->getDirective();
  if (!Host.empty() && !Mapper.has("enter"))
    return none_of(Host, [&](auto *Node) { return Mapper.contains(*Node); });
  if (!Host.empty()) {
    const ReachTy Mapped = Program.findReach(&Mapper);
    return any_of(
               Host,
               [&](auto *Node) { return Mapped.isIn(*Node->getFunction()); }) &&
           !HostCodeTy::findEarlier(Host, [&](const NodeTy &Node) {
             return Mapped.isIn(Node) && Node.Kind != NodeTy::Loop;
           });
  }
  if (Mapper.getFunction()->findBelow([&](const NodeTy &Node) {
        return Node.Kind != NodeTy::Function && Node.Begin < Mapper.Begin &&
               maySet(Node, Name);
      }))
    return true;
  // What comes from elsewhere may still be set after a function that maps it.
  const NodeTy *Declaration = findDeclaration(Mapper, Name);
  const bool IsOwn = Declaration && Declaration->Kind != NodeTy::Function &&
                     Declaration->getFunction();
  return (!IsOwn || Copy.IsProved) &&
         (!Mapper.has("enter") || any_of(Mapper.getLater(), [&](auto *Node) {
           return Code->runsKernel(*Node);
         }));
}

Error CopyPlannerTy::planUpload() {
  if (Mapping && !Mapping->Clause.uploads()) {
    const NodeTy &Mapper = Mapping->getDirective();
    const std::string Name = getLastName(getKey(Mapping->Tokens));
    // The host may write it between the mapping and the first kernel.
    ArrayRef<NodeTy *> Following = Mapper.getLater();
    if (!Mapper.Children.empty())
      Following = Mapper.Children.front()->Children;
    for (const NodeTy *Next : Following) {
      if (!Host.empty() || Mapper.isKernel() || Code->runsKernel(*Next))
        break;
      if (const NodeTy *Write = Next->findBelow(
              [&](const NodeTy &Node) { return maySet(Node, Name); }))
        Host = {Write};
    }
    if (isSetBeforeMapping(Name))
      return setType(*Mapping, Mapping->Clause.downloads() ? "tofrom" : "to");
  }
  return Host.empty() ? updateBesideKernel() : updateBesideHost();
}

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
