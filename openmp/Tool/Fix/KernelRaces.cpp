//===- KernelRaces.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Ends a race among a kernel's iterations with reduction, atomic or private.
//
//===----------------------------------------------------------------------===//

#include "Support/Text.h"
#include "Tool/Fix/Names.h"
#include "Tool/Fix/Rules.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ompsync::fix {

namespace {
/// A statement such as `Sum += X[I]`.
struct UpdateTy {
  TokensTy Target;
  /// As a reduction clause has it. It is empty if none can.
  StringRef Operator;
  bool CanBeAtomic;
};
} // namespace

/// Returns how tightly a binary operator binds, or zero if it is none.
static unsigned getPrecedence(StringRef Token) {
  constexpr StringLiteral Levels[] = {
      ", ? =",   ".eqv. .neqv.",
      "|| .or.", "&& .and.",
      "|",       "^",
      "&",       "== != /= < > <= >= .eq. .ne. .lt. .gt. .le. .ge.",
      "<< >>",   "+ -",
      "* / %"};
  const auto *Level =
      find_if(Levels, [&](StringRef Words) { return isOneOf(Token, Words); });
  return Level == std::end(Levels) ? 0 : Level - Levels + 1;
}

/// Returns the loosest of the operators that are outside all brackets.
static unsigned findLoosest(TokensTy Tokens, bool IsFortran) {
  unsigned Loosest = UINT_MAX;
  for (size_t Index = 1; Index < Tokens.size(); Index = skip(Tokens, Index))
    if (getPrecedence(Tokens[Index]) && !getPrecedence(Tokens[Index - 1]) &&
        !(IsFortran && Tokens[Index] == "%"))
      Loosest = std::min(Loosest, getPrecedence(Tokens[Index]));
  return Loosest;
}

static StringRef getReduction(StringRef Operator) {
  if (Operator == "-")
    return "+";
  return isOneOf(Operator, "+ * & | ^ && || .and. .or.") ? Operator : "";
}

/// Reads `max(X, ...)` and its kin, where \p Target is one argument.
static std::optional<UpdateTy> parseCall(TokensTy Target, TokensTy Value,
                                         bool IsFortran) {
  if (getToken(Value, 1) == "::")
    Value = Value.drop_front(2);
  if (getToken(Value, 1) != "(" || skip(Value, 1) != Value.size() ||
      !is_contained(splitAtCommas(getInside(Value, 1)), Target))
    return std::nullopt;
  const std::string Name = Value.front().lower();
  if (isOneOf(Name, "max fmax fmaxf"))
    return UpdateTy{Target, "max", IsFortran};
  if (isOneOf(Name, "min fmin fminf"))
    return UpdateTy{Target, "min", IsFortran};
  if (IsFortran && isOneOf(Name, "iand ior ieor"))
    return UpdateTy{Target, Value.front(), true};
  return std::nullopt;
}

static std::optional<UpdateTy> parseUpdate(const NodeTy &Node) {
  const bool IsFortran = Node.Source.IsFortran;
  const TokensTy Tokens = getAction(Node);
  if (Node.Kind != NodeTy::Simple || Tokens.size() < 2)
    return std::nullopt;
  const size_t Sign = findOutside(Tokens, "= += -= *= /= &= |= ^= <<= >>=");
  if (Sign == Tokens.size()) {
    const bool IsPrefix = isOneOf(Tokens.front(), "++ --");
    const TokensTy Target = IsPrefix ? Tokens.drop_front() : Tokens.drop_back();
    if (!IsPrefix && (!isOneOf(Tokens.back(), "++ --") || Target[0] == "*"))
      return std::nullopt;
    return UpdateTy{Target, "+", true};
  }
  const TokensTy Target = Tokens.take_front(Sign);
  const TokensTy Value = Tokens.drop_front(Sign + 1);
  const size_t NumUses = count(Value, getLastName(getKey(Target)));
  if (Target.empty() || NumUses != (Tokens[Sign] == "=") ||
      findOutside(Value, ", =") < Value.size())
    return std::nullopt;
  if (Tokens[Sign] != "=")
    return UpdateTy{Target, getReduction(Tokens[Sign].drop_back()), true};
  const size_t Size = Target.size();
  if (Value.size() > Size + 1) {
    const bool IsFirst = Value.take_front(Size) == Target;
    const StringRef Operator = Value[IsFirst ? Size : Value.size() - Size - 1];
    const unsigned Own = getPrecedence(Operator);
    const unsigned Loosest = findLoosest(IsFirst ? Value.drop_front(Size + 1)
                                                 : Value.drop_back(Size + 1),
                                         IsFortran);
    if ((IsFirst || Value.take_back(Size) == Target) && Own && Loosest >= Own &&
        (!getReduction(Operator).empty() || Operator == "/"))
      return UpdateTy{
          Target, IsFirst || Operator != "-" ? getReduction(Operator) : "",
          (!IsFirst || Loosest > Own) && !isOneOf(Operator, "&& ||")};
  }
  return parseCall(Target, Value, IsFortran);
}

/// Reads `if (X[I] > Largest) Largest = X[I]`, and returns "max" or "min".
static StringRef parseExtremum(const NodeTy &Node, StringRef Name) {
  const NodeTy *If = Node.findAbove(
      [](const NodeTy &Outer) { return getToken(Outer.Tokens, 0) == "if"; });
  if (!If)
    return "";
  const auto Actions = If->collect(
      [](const NodeTy &Part) { return Part.Kind == NodeTy::Simple; });
  if (Actions.size() != 1)
    return "";
  const TokensTy Action = getAction(*Actions.front());
  const TokensTy Test = getInside(If->Tokens, 1);
  const size_t Sign = findOutside(Test, "< <= > >= .lt. .le. .gt. .ge.");
  if (Sign == Test.size() || getToken(Action, 0) != Name ||
      getToken(Action, 1) != "=")
    return "";
  const TokensTy Left = Test.take_front(Sign),
                 Right = Test.drop_front(Sign + 1);
  const TokensTy Old = Action.take_front(), New = Action.drop_front(2);
  const bool IsGreater = isOneOf(Test[Sign], "> >= .gt. .ge.");
  if (Left == New && Right == Old)
    return IsGreater ? "max" : "min";
  if (Left == Old && Right == New)
    return IsGreater ? "min" : "max";
  return "";
}

static bool isParallel(const NodeTy &Node) {
  return Node.has("teams parallel simd loop");
}

static std::vector<const NodeTy *> findUsers(const NodeTy &Node,
                                             StringRef Name) {
  return Node.collect([&](const NodeTy &Part) {
    return mentions(Part, Name) && !findDeclarator(Part, Name);
  });
}

/// Takes \p Name out of the clauses that \p Opening cannot stand beside.
static void addClause(const NodeTy &Directive, StringRef Opening,
                      StringRef Name, StringRef Rivals, PlanTy &Plan,
                      WordsTy &Places) {
  const std::vector<ItemTy> Items = findItems(Directive, Rivals, Name);
  const SourceTy &Source = Directive.Source;
  const TokensTy Tokens = findUsers(Directive, Name).front()->Tokens;
  const std::string Clause =
      Opening.str() + Source.spell(*find(Tokens, Name)) + ")";
  if (Items.size() == 1 && Items[0].Tokens.size() == 1) {
    Plan.Changes.move(Items[0], Opening);
  } else {
    for (const ItemTy &Item : Items)
      Plan.Changes.move(Item, "");
    Plan.Changes.addClause(Directive, Clause);
  }
  Places.push_back(rt::printable(Clause) + " at " + Directive.describe());
}

/// Returns whether a loop that only shares out the work of \p Construct reduces
/// \p Name, or is among those that will. It needs the variable shared.
static bool isReducedWithin(const NodeTy &Construct, StringRef Name,
                            ArrayRef<const NodeTy *> Reducing) {
  return Construct.findBelow([&](const NodeTy &Node) {
    return Node.has("for do loop") && !Node.has("teams parallel") &&
           (is_contained(Reducing, &Node) ||
            !findItems(Node, "reduction", Name).empty()) &&
           Node.findAbove([](auto &Outer) {
             return Outer.has("teams parallel");
           }) == &Construct;
  });
}

static bool isAlternative(const NodeTy &Directive, const NodeTy &Kernel) {
  return Directive.Parent == &Kernel &&
         StringRef(Kernel.Source.Text)
             .slice(Kernel.Begin, Directive.Begin)
             .contains("#else");
}

static bool planReduction(const NodeTy &Statement, StringRef Name,
                          PlanTy &Plan) {
  const NodeTy *Kernel = Statement.findAbove(std::mem_fn(&NodeTy::isKernel));
  const NodeTy *Declaration = findDeclaration(Statement, Name);
  // Neither a class's member nor a pointer can be reduced.
  if (!Kernel || (!Declaration && !Statement.Source.IsFortran) ||
      (Declaration && !Declaration->getFunction() &&
       !Declaration->Parent->ClassName.empty()) ||
      (Declaration &&
       getToken(Declaration->Tokens,
                findDeclarator(*Declaration, Name).value_or(0) - 1) == "*"))
    return false;
  std::vector<const NodeTy *> Constructs;
  for (const NodeTy *Node = &Statement; Node != Kernel->Parent;
       Node = Node->Parent)
    // A directive under another #if than the kernel's is the CPU build's.
    if (isParallel(*Node) && !(Declaration && Node->contains(*Declaration)) &&
        !isAlternative(*Node, *Kernel))
      Constructs.push_back(Node);
  if (Constructs.empty())
    return false;
  StringRef Operator;
  for (const NodeTy *User : findUsers(*Constructs.back(), Name)) {
    const std::optional<UpdateTy> Update = parseUpdate(*User);
    const StringRef Its =
        Update && Update->Target == TokensTy(Name) &&
                count(User->Tokens, Name) == count(getAction(*User), Name)
            ? Update->Operator
            : parseExtremum(*User, Name);
    if (Its.empty() || (!Operator.empty() && Its != Operator))
      return false;
    Operator = Its;
    for (const NodeTy *Node = User; Node != Constructs.back();
         Node = Node->Parent)
      if (isParallel(*Node) && !is_contained(Constructs, Node) &&
          !isAlternative(*Node, *Kernel))
        Constructs.insert(Constructs.begin(), Node);
  }
  WordsTy Places;
  for (const NodeTy *Construct : reverse(Constructs))
    if (findItems(*Construct, "reduction", Name).empty() &&
        !isReducedWithin(*Construct, Name, Constructs))
      addClause(*Construct, ("reduction(" + Operator + ": ").str(), Name,
                "shared firstprivate", Plan, Places);
  // A scalar that no clause names would keep its result on the device.
  if (!isParallel(*Kernel) &&
      !(Declaration && Kernel->contains(*Declaration)) &&
      findItems(*Kernel, "map private firstprivate", Name).empty())
    addClause(*Kernel, "map(tofrom: ", Name, "map", Plan, Places);
  if (!Places.empty())
    Plan.Advice = "add " + join(Places, ", and ");
  return !Places.empty();
}

/// Returns the counter of a statement such as `Slot = Next++`, if it is one.
static TokensTy parseCapture(const NodeTy &Node) {
  TokensTy Tokens = Node.Tokens;
  const size_t Sign = findOutside(Tokens, "=");
  if (Node.Kind != NodeTy::Simple || Sign != 1 || Tokens.size() < 4 ||
      !isName(Tokens[0]))
    return {};
  Tokens = Tokens.drop_front(Sign + 1);
  const TokensTy Counter =
      isOneOf(Tokens.front(), "++ --")  ? Tokens.drop_front()
      : isOneOf(Tokens.back(), "++ --") ? Tokens.drop_back()
                                        : TokensTy();
  return Counter.empty() || !isName(Counter[0]) ||
                 findLoosest(Counter, /*IsFortran=*/false) != UINT_MAX
             ? TokensTy()
             : Counter;
}

static Error planUpdate(const NodeTy &Statement, bool IsScalar, PlanTy &Plan) {
  const NodeTy *Scope = Statement.findAbove([](const NodeTy &Node) {
    return Node.isKernel() || Node.Kind == NodeTy::Function;
  });
  if (const TokensTy Counter = parseCapture(Statement);
      !Counter.empty() &&
      findUsers(*Scope, getLastName(getKey(Counter))).size() == 1) {
    if (Error Err = Plan.Changes.makeAtomic(Statement, "atomic capture"))
      return Err;
    Plan.Advice =
        "add an atomic capture directive before " + Statement.describe();
    return Error::success();
  }
  const std::optional<UpdateTy> Seen = parseUpdate(Statement);
  const TokensTy Target =
      Seen ? Seen->Target : getAction(Statement).take_front();
  if (Target.size() == 1 && (IsScalar || !Statement.Source.IsFortran) &&
      planReduction(Statement, Target.front(), Plan))
    return Error::success();
  const std::string Key = getKey(Target);
  const std::string Name = getLastName(Key);
  const NodeTy *Declaration = findDeclaration(Statement, Name);
  const bool IsClass = Declaration && !Statement.Source.IsFortran &&
                       mentions(*Declaration, "complex");
  WordsTy Places;
  for (const NodeTy *User :
       Seen ? findUsers(*Scope, Name) : std::vector{&Statement}) {
    if (User->Kind == NodeTy::Function || User->Parent->has("atomic"))
      continue;
    const std::optional<UpdateTy> Update = parseUpdate(*User);
    if (IsClass || !Update || !Update->CanBeAtomic ||
        getKey(Update->Target) != Key ||
        getAction(*User).size() != User->Tokens.size())
      return createStringError("the statement at " + User->describe() +
                               " is no update that can be made atomic");
    if (Error Err = Plan.Changes.makeAtomic(*User))
      return Err;
    Places.push_back(User->describe());
  }
  Plan.Advice = "add an atomic directive before " + join(Places, ", and ");
  return Error::success();
}

static Error planPrivate(const NodeTy &Write, PlanTy &Plan) {
  const TokensTy Action = getAction(Write);
  const TokensTy Target =
      Action.take_front(findOutside(Action, "= += -= *= /="));
  const StringRef Name = getToken(Target, 0);
  const NodeTy *Kernel = Write.findAbove(std::mem_fn(&NodeTy::isKernel));
  const NodeTy *Declaration = findDeclaration(Write, Name);
  auto Refuse = [&] {
    return createStringError("what is written at " + Write.describe() +
                             " cannot simply be made private");
  };
  if (!Kernel || !Declaration || Declaration->Kind == NodeTy::Function ||
      Target.size() == Action.size() || is_contained(Target, "->"))
    return Refuse();
  // A private pointer would point nowhere.
  const size_t At = findDeclarator(*Declaration, Name).value_or(0);
  if (Target.size() > 1 &&
      (Write.Source.IsFortran
           ? mentions(*Declaration, "pointer")
           : Target[1] == "[" &&
                 (getToken(Declaration->Tokens, At + 1) != "[" ||
                  getToken(Declaration->Tokens, At - 1) == "*")))
    return Refuse();
  // Each construct that uses it must begin by writing it.
  std::vector<const NodeTy *> Constructs;
  for (const NodeTy *User : findUsers(*Kernel, Name)) {
    const NodeTy *Construct = User->findAbove(
        [](const NodeTy &Node) { return Node.has("teams parallel"); });
    if (!Construct || Construct->contains(*Declaration))
      return Refuse();
    if (is_contained(Constructs, Construct))
      continue;
    const TokensTy Own = getAction(*User);
    if (getToken(Own, 0) != Name || findOutside(Own, "=") == Own.size() ||
        count(User->Tokens, Name) != 1)
      return Refuse();
    Constructs.push_back(Construct);
  }
  WordsTy Places;
  for (const NodeTy *Construct : Constructs)
    if (findItems(*Construct, "private", Name).empty())
      addClause(*Construct, "private(", Name, "map shared firstprivate", Plan,
                Places);
  if (Places.empty())
    return Refuse();
  Plan.Advice = "add " + join(Places, ", and ");
  return Error::success();
}

/// An optimizer may keep scratch in registers, and still store it. Such a local
/// is no result, since the host never uses it.
static bool isOnlyInKernels(const NodeTy &Write) {
  const StringRef Name = getToken(getAction(Write), 0);
  const NodeTy *Declaration = findDeclaration(Write, Name);
  const NodeTy *Kernel = Write.findAbove(std::mem_fn(&NodeTy::isKernel));
  return Kernel && Declaration && !Write.Source.IsFortran &&
         Declaration->getFunction() && Declaration->Kind != NodeTy::Function &&
         all_of(findUsers(*Declaration->getFunction(), Name),
                [&](const NodeTy *User) { return Kernel->contains(*User); });
}

/// Returns an error if each team or thread runs all of the loop round
/// \p Statement. An atomic would then make the race go, and not the fault.
static Error checkSharedOut(const NodeTy &Statement, PlanTy &Plan) {
  struct LevelTy {
    StringRef Construct, Sharers, Number, Member, Cure;
  };
  const LevelTy Levels[] = {
      {"teams", "distribute loop", "omp_get_team_num", "team", "distribute"},
      {"parallel", "for do loop workshare sections single masked master",
       "omp_get_thread_num", "thread",
       Statement.Source.IsFortran ? "do" : "for"}};
  for (const LevelTy &Level : Levels) {
    const NodeTy *Loop = nullptr;
    const NodeTy *Construct = Statement.findAbove([&](const NodeTy &Node) {
      Loop = Node.Kind == NodeTy::Loop ? &Node : Loop;
      return Node.has(Level.Construct) || Node.has(Level.Sharers);
    });
    if (!Construct || !Loop || Construct->has(Level.Sharers) ||
        Construct->findBelow(
            [&](const NodeTy &Node) { return mentions(Node, Level.Number); }))
      continue;
    Plan.Advice = formatv("share out the loop at {0} with {1}",
                          Loop->describe(), Level.Cure);
    return createStringError("each " + Level.Member +
                             " runs all of that loop, which may be meant");
  }
  return Error::success();
}

Error planKernelRace(ProgramTy &Program, const rt::FindingRecordTy &Race,
                     PlanTy &Plan) {
  if (Race.Statements.empty() ||
      !isOneOf(Race.Cause, "update locks scratch overwrite teams"))
    return createStringError("no one clause or directive ends this race");
  if (Error Err = Program.findSite(Race.First).takeError())
    return Err;
  const NodeTy *Statement = nullptr;
  if (Error Err =
          Program.findStatement(Race.Statements.front()).moveInto(Statement))
    return Err;
  if (Error Err = checkSharedOut(*Statement, Plan))
    return Err;
  if (Race.Cause == "overwrite" && !isOnlyInKernels(*Statement))
    return createStringError("no one clause or directive ends this race");
  if (isOneOf(Race.Cause, "scratch overwrite"))
    return planPrivate(*Statement, Plan);
  const std::string Name = Statement->Source.fold(Race.Variable);
  // An optimizer gives a sum that it has kept in a register its loop's line.
  const bool IsLoop = Race.IsScalar && Statement->Kind != NodeTy::Simple &&
                      !mentions(*Statement, Name);
  if (Race.Cause != "teams" && !IsLoop)
    return planUpdate(*Statement, Race.IsScalar, Plan);
  // Otherwise the statement is the directive that reduces within one team.
  for (const NodeTy *User : findUsers(*Statement, Name))
    if (planReduction(*User, Name, Plan))
      return Error::success();
  return createStringError(
      "the parts of the result are not combined in one way");
}

} // namespace ompsync::fix
