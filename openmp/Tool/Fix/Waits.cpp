//===- Waits.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Puts a taskwait before the first use of what a nowait works on.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Names.h"
#include "Tool/Fix/Rules.h"

#include "llvm/ADT/StringExtras.h"

namespace ompsync::fix {

namespace {
struct WaitTy {
  const NodeTy *Node, *Seen;
  bool IsAfter;
  /// The nowait, or the call that leads to it, in the same function.
  const NodeTy *Start;
};
} // namespace

static bool makesTasks(const NodeTy &Node) {
  return Node.has("task taskloop parallel teams") && !Node.has("target");
}

/// Returns the child of \p Outer that holds \p Node.
static const NodeTy *getChildHolding(const NodeTy &Outer, const NodeTy &Node) {
  return Node.findAbove(
      [&](const NodeTy &Other) { return Other.Parent == &Outer; });
}

/// Both \p Start and \p Use are in one function.
static std::optional<WaitTy> findWaitBetween(const NodeTy &Start,
                                             const NodeTy &Use, StringRef Name,
                                             bool IsInSameTask) {
  const NodeTy &Outer =
      *Use.findAbove([&](const NodeTy &Node) { return Node.contains(Start); });
  // A taskwait waits only for the tasks that its own has made.
  const NodeTy *Task = Start.Parent->findAbove(makesTasks);
  if (Task && Outer.contains(*Task))
    return std::nullopt;
  // The use is the end of a data region.
  if (&Outer == &Use && Use.has("data") && IsInSameTask &&
      Use.Children.front()->Kind == NodeTy::Block)
    return WaitTy{Use.Children.front()->Children.back(), &Start, true, &Start};
  if (&Outer == &Use || Outer.Kind != NodeTy::Block)
    return std::nullopt;
  const NodeTy *First = getChildHolding(Outer, Start);
  const NodeTy *Node = getChildHolding(Outer, Use);
  if (!IsInSameTask && (Task || !makesTasks(*Node)))
    return std::nullopt;
  // A compiler may give an access the line of a later statement.
  for (const NodeTy *Earlier : First->getLater())
    if (Earlier->Begin < Node->Begin && Earlier->findBelow([&](auto &Part) {
          return mentions(Part, Name) && !Part.findAbove([](auto &Above) {
            return Above.isKernel() || Above.has("task");
          });
        }))
      Node = Earlier;
  return WaitTy{Node, &Use, false, &Start};
}

static std::optional<WaitTy> findWait(ProgramTy &Program, const NodeTy &Nowait,
                                      const rt::FindingRecordTy &Race) {
  const StringRef Advice = Race.Advice;
  auto Starts = expectedToStdOptional(Program.findStack(Race.First));
  const auto Uses = expectedToStdOptional(Program.findStack(Race.Second));
  if (!Starts || !Uses || Advice.ends_with("the function returns"))
    return std::nullopt;
  Starts->front() = &Nowait;
  // The check has seen that the use's line is wrong, or that it has none.
  const bool MustFollow = Advice.starts_with("add a taskwait after");
  const bool IsInSameTask = Advice.starts_with("add a taskwait before") ||
                            Advice.starts_with("add depend(");
  const std::string Name =
      Uses->front()->Source.fold(getLastName(getKey(Race.Variable)));
  for (const NodeTy *User : *Uses)
    for (const NodeTy *Start : *Starts) {
      const bool IsInTask = Start->Parent->findAbove(makesTasks);
      if (Start != User && Start->getFunction() == User->getFunction()) {
        if (!MustFollow)
          return findWaitBetween(*Start, *User, Name, IsInSameTask);
        return WaitTy{Start, Start, true, Start};
      }
      // It races with itself, in the next round of a loop.
      if (*Starts == *Uses && IsInSameTask &&
          Start->Parent->findAbove(
              [](auto &Outer) { return Outer.Kind == NodeTy::Loop; }))
        return WaitTy{Start, Start, false, Start};
      if (IsInTask)
        break;
    }
  return std::nullopt;
}

/// Returns whether \p One always runs between the nowait and \p Other.
static bool comesFirst(const WaitTy &One, const WaitTy &Other) {
  // A wait that stands before the nowait runs in the next round of a loop.
  auto GetOrder = [](const WaitTy &Wait) {
    const size_t Offset = Wait.IsAfter ? Wait.Node->End : Wait.Node->Begin;
    return std::pair(Offset <= Wait.Start->Begin, Offset);
  };
  if (One.Start != Other.Start)
    return false;
  if (One.Node->Parent == Other.Node->Parent)
    return GetOrder(One) < GetOrder(Other);
  return !GetOrder(One).first && Other.Node->Parent->contains(*One.Node);
}

Error planWait(ProgramTy &Program, const rt::SideTy &Nowait,
               ArrayRef<const rt::FindingRecordTy *> Races, PlanTy &Plan) {
  Expected<const NodeTy *> Site = Program.findSite(
      Nowait, Races.empty() ? "" : getKey(Races.front()->Variable));
  if (!Site)
    return Site.takeError();
  Expected<const NodeTy *> Start =
      Nowait.Launch ? Program.findStatement(*Nowait.Launch) : *Site;
  if (!Start)
    return Start.takeError();
  std::vector<WaitTy> Waits;
  bool MustFollow = Races.empty();
  for (const rt::FindingRecordTy *Race : Races) {
    if (StringRef(Race->Advice).starts_with("complete the call"))
      return createStringError("a taskwait cannot complete a library's call");
    if (const std::optional<WaitTy> Wait = findWait(Program, **Site, *Race))
      Waits.push_back(*Wait);
    else
      MustFollow = true;
  }
  if (MustFollow)
    Waits = {{*Start, *Start, true, *Start}};
  WordsTy Places;
  for (const WaitTy &Wait : Waits) {
    if (any_of(Waits, [&](auto &Other) { return comesFirst(Other, Wait); }))
      continue;
    if (Error Err = Plan.Changes.add(*Wait.Node, *Wait.Seen, "taskwait",
                                     Wait.IsAfter ? RankTy::WaitAfter
                                                  : RankTy::WaitBefore))
      return Err;
    const std::string Place =
        (Wait.IsAfter ? "after " : "before ") + Wait.Node->describe();
    if (!is_contained(Places, Place))
      Places.push_back(Place);
  }
  const bool IsInOtherTask = StringRef(Plan.Advice).contains("barrier");
  Plan.Advice = "add a taskwait " + join(Places, ", and one ");
  if (MustFollow && IsInOtherTask)
    Plan.Advice += "; the use is in another task or thread, which must itself "
                   "wait for this one, as at a barrier";
  return Error::success();
}

} // namespace ompsync::fix
