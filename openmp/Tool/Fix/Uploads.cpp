//===- Uploads.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Places a missing upload, and the download that must come before the host's
// writes if kernels write the data too.
//
//===----------------------------------------------------------------------===//

#include "Support/Text.h"
#include "Tool/Fix/CopyPlanner.h"

namespace ompsync::fix {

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

} // namespace ompsync::fix
