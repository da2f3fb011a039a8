//===- Spelling.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// How mapped data is spelled at another place than the clause that maps it. The
// spelling is carried along calls, between arguments and parameters.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Spelling.h"
#include "Tool/Fix/Names.h"

#include "llvm/ADT/StringExtras.h"

namespace ompsync::fix {

/// Returns whether the token names a variable, and not a member or a function.
static bool isFree(TokensTy Tokens, size_t Index, bool IsFortran) {
  return isName(Tokens[Index]) &&
         !isOneOf(getToken(Tokens, Index - 1), IsFortran ? "%" : ". -> ::") &&
         (IsFortran ? !isOneOf(Tokens[Index].lower(), "size lbound ubound")
                    : !isOneOf(getToken(Tokens, Index + 1), "( ::"));
}

WordsTy SpellingTy::getNames() const {
  const SourceTy &Source = Place->Source;
  const std::vector<StringRef> Tokens = tokenize(Text, Source.IsFortran);
  WordsTy Names;
  for (const auto [Index, Token] : enumerate(Tokens))
    if (isFree(Tokens, Index, Source.IsFortran))
      Names.push_back(Source.fold(Token));
  return Names;
}

std::string SpellingTy::getLastName() const {
  return Place->Source.fold(fix::getLastName(getKey(Text)));
}

static bool isMentionedIn(const NodeTy &Node, StringRef Name) {
  return Node.findBelow([&](auto &Part) { return mentions(Part, Name); });
}

/// Returns whether \p Name itself gets a new value in or after \p Place.
static bool isReassigned(StringRef Name, const NodeTy &Place, bool IsData) {
  const bool IsFortran = Place.Source.IsFortran;
  return Place.getFunction()->findBelow([&](const NodeTy &Node) {
    if (Node.End <= Place.Begin || !mentions(Node, Name) ||
        findDeclarator(Node, Name))
      return false;
    // The arguments of swap() trade places.
    if (IsData && any_of(Node.Tokens, [](StringRef Token) {
          return Token.contains_insensitive("swap") || Token == "move_alloc";
        }))
      return true;
    for (const auto [Index, Token] : enumerate(Node.Tokens))
      if (Token == Name && isAssigned(Node, Index) &&
          !isOneOf(getToken(Node.Tokens, Index + 1), "[ ( . -> %") &&
          !isOneOf(getToken(Node.Tokens, Index + 2), "NULL nullptr null") &&
          (IsData ? getToken(Node.Tokens, Index - 1) != "*" &&
                        (!IsFortran || Node.Tokens[Index + 1] == "=>")
                  : isFree(Node.Tokens, Index, IsFortran)))
        return true;
    return false;
  });
}

bool SpellingTy::isRedirected() const {
  return (Place->Source.IsFortran || StringRef(Text).contains('[')) &&
         isReassigned(getLastName(), *Place, /*IsData=*/true);
}

static bool isUsedFreelyIn(const NodeTy &Node, StringRef Name) {
  return Node.findBelow([&](const NodeTy &Part) {
    for (const auto [Index, Token] : enumerate(Part.Tokens))
      if (Token == Name && isFree(Part.Tokens, Index, Part.Source.IsFortran))
        return true;
    return false;
  });
}

/// For a name that belongs to no function, such as a global or a macro.
static bool isSharedName(StringRef Name, const NodeTy &From, const NodeTy &To) {
  const NodeTy &Old = *From.getFunction(), &New = *To.getFunction();
  if (&Old == &New)
    return true;
  // Unless the file shows otherwise, it may be a member of either's class.
  if (Old.ClassName != New.ClassName)
    return Name != "this" && Name.upper() == Name && isUsedFreelyIn(New, Name);
  // Each Fortran procedure has the modules that it asks for.
  return isUsedFreelyIn(New, Name) ||
         (!To.Source.IsFortran && &From.Source == &To.Source &&
          (From.Begin < To.Begin || Name == "this" ||
           StringRef(To.Source.Text)
               .take_front(To.Begin)
               .contains(("define " + Name).str())));
}

static bool meansTheSame(StringRef Name, const NodeTy &From, const NodeTy &To) {
  const NodeTy *Old = findDeclaration(From, Name);
  const NodeTy *New = findDeclaration(To, Name);
  auto IsLocal = [](const NodeTy *Node) { return Node && Node->getFunction(); };
  if (Old == New && Old)
    return true;
  // Two files may each have a static variable of one name.
  if (IsLocal(Old) || IsLocal(New) || (Old && &From.Source == &To.Source) ||
      (Old && mentions(*Old, "static")) || (New && mentions(*New, "static")))
    return false;
  return isSharedName(Name, From, To);
}

bool SpellingTy::holdsAt(const NodeTy &Other) const {
  const WordsTy Names = getNames();
  return Place->Source.IsFortran == Other.Source.IsFortran &&
         all_of(Names,
                [&](StringRef Name) {
                  return meansTheSame(Name, *Place, Other);
                }) &&
         none_of(ArrayRef(Names).drop_front(!Names.empty()),
                 [&](StringRef Name) {
                   return Name != Names.front() &&
                          isReassigned(Name, *Place, /*IsData=*/false);
                 });
}

/// \p Rename takes the tokens from a name on. It returns how many of them give
/// way and to what, or nothing if the spelling cannot be carried.
using RenamingTy = std::optional<std::pair<size_t, std::string>>;
static std::optional<SpellingTy>
carry(const SpellingTy &Old, const NodeTy &Place,
      function_ref<RenamingTy(TokensTy)> Rename) {
  const bool IsFortran = Place.Source.IsFortran;
  const std::string Folded = Place.Source.fold(Old.Text);
  const std::vector<StringRef> Tokens = tokenize(Folded, IsFortran);
  // The two sides of a Fortran call may count their elements differently.
  if (IsFortran != Old.Place->Source.IsFortran ||
      (IsFortran && is_contained(Tokens, "(")))
    return std::nullopt;
  SpellingTy New{"", &Place};
  size_t Copied = 0;
  for (size_t Index = 0; Index < Tokens.size(); ++Index) {
    if (!isFree(Tokens, Index, IsFortran))
      continue;
    const RenamingTy Renaming = Rename(TokensTy(Tokens).drop_front(Index));
    if (!Renaming)
      return std::nullopt;
    if (!Renaming->first)
      continue;
    New.Text += StringRef(Old.Text).slice(Copied, Tokens[Index].begin() -
                                                      Folded.data());
    New.Text += Renaming->second;
    Index += Renaming->first - 1;
    Copied = Tokens[Index].end() - Folded.data();
  }
  New.Text += Old.Text.substr(Copied);
  return New;
}

static bool isPath(TokensTy Tokens) {
  return all_of(enumerate(Tokens), [](const auto &Token) {
    return Token.index() % 2 ? isOneOf(Token.value(), ". -> %")
                             : isName(Token.value());
  });
}

/// Carries a spelling out of its function, to \p Call.
static std::optional<SpellingTy> carryOut(const SpellingTy &Old,
                                          const CallTy &Call) {
  const NodeTy &Function = *Old.Place->getFunction();
  const SourceTy &Source = Call.Statement->Source;
  bool IsData = true;
  return carry(Old, *Call.Statement, [&](TokensTy From) -> RenamingTy {
    const bool MustBePath = std::exchange(IsData, false);
    if (findDeclaration(*Old.Place, From[0]) != &Function)
      return meansTheSame(From[0], *Old.Place, *Call.Statement)
                 ? RenamingTy({0, ""})
                 : std::nullopt;
    const size_t Position = findParameter(Function, From[0]).value_or(SIZE_MAX);
    if (Position >= Call.Arguments.size())
      return std::nullopt;
    const TokensTy Given = Call.Arguments[Position];
    if (Given[0] == "&" && getToken(From, 1) == "->" &&
        isPath(Given.drop_front()))
      return {{2, Source.spell(Given.drop_front()) + "."}};
    if (isPath(Given) || (!MustBePath && Given.size() == 1))
      return {{1, Source.spell(Given)}};
    if (MustBePath || findOutside(Given, "++ -- =") < Given.size())
      return std::nullopt;
    return {{1, "(" + Source.spell(Given) + ")"}};
  });
}

/// Returns the parameter of \p Function for the argument that starts \p From.
static RenamingTy findReceiver(TokensTy From, const CallTy &Call,
                               const NodeTy &Function) {
  for (const auto [Position, Given] : enumerate(Call.Arguments)) {
    const std::string Name = getParameter(Function, Position).str();
    const bool IsAddress = Given[0] == "&";
    const TokensTy Path = Given.drop_front(IsAddress);
    if (Name.empty() || !isPath(Path) || From.take_front(Path.size()) != Path)
      continue;
    if (!IsAddress)
      return {{Path.size(), Name}};
    if (getToken(From, Path.size()) == ".")
      return {{Path.size() + 1, Name + "->"}};
  }
  return std::nullopt;
}

/// Returns the map clauses' spellings of \p Key in the function of \p Place.
static std::optional<SpellingTy> findMappedAs(StringRef Key,
                                              const NodeTy &Place) {
  for (const NodeTy *Directive : Place.getFunction()->collect(
           [](const NodeTy &Node) { return Node.has("target"); }))
    for (const ItemTy &Item : findItems(*Directive, "map", Key))
      if (SpellingTy Found{Item.spell(), Directive};
          Found.holdsAt(Place) && !StringRef(Found.Text).ends_with(":0]") &&
          (Place.Source.IsFortran || Item.Tokens.back() == "]"))
        return Found;
  return std::nullopt;
}

/// Carries a spelling from the statement \p Caller to \p Place, which it calls.
static std::optional<SpellingTy> carryIn(const ProgramTy &Program,
                                         const SpellingTy &Old,
                                         const NodeTy &Caller,
                                         const NodeTy &Place) {
  const NodeTy &Function = *Place.getFunction();
  const std::vector<CallTy> Calls = Program.findCallers(Function);
  const auto Call = find_if(
      Calls, [&](const CallTy &Call) { return Call.Statement == &Caller; });
  if (Call == Calls.end())
    return std::nullopt;
  const std::string Folded = Place.Source.fold(Old.Text);
  const std::vector<StringRef> Tokens =
      tokenize(Folded, Place.Source.IsFortran);
  const RenamingTy Data = findReceiver(Tokens, *Call, Function);
  if (!Data)
    return std::nullopt;
  // A helper that serves other data too is no place for this data's copy.
  for (const CallTy &Other : Calls)
    if (findReceiver(Tokens, Other, Function) != Data)
      return std::nullopt;
  // An array arrives as a pointer in C, and as `a(*)` has no size in Fortran.
  const NodeTy *Sized = Function.findBelow([&](const NodeTy &Node) {
    return Node.Kind == NodeTy::Specification && mentions(Node, Data->second) &&
           StringRef(join(Node.Tokens, "")).contains("*)");
  });
  std::optional<SpellingTy> New;
  if (Place.Source.IsFortran ? !Sized : Data->first < Tokens.size())
    New = carry(Old, Place, [&](TokensTy From) -> RenamingTy {
      if (const RenamingTy Renaming = findReceiver(From, *Call, Function))
        return Renaming;
      return meansTheSame(From[0], Caller, Place) ? RenamingTy({0, ""})
                                                  : std::nullopt;
    });
  return New ? New : findMappedAs(Data->second, Place);
}

/// Returns the spellings at the calls that lead to the place of \p Spelling.
static std::vector<SpellingTy> carryToCallers(const ProgramTy &Program,
                                              const SpellingTy &Spelling) {
  constexpr size_t MaxSpellings = 256;
  std::vector<SpellingTy> Found{Spelling};
  for (size_t Next = 0; Next < Found.size() && Next < MaxSpellings; ++Next) {
    const SpellingTy Old = Found[Next];
    const NodeTy &Function = *Old.Place->getFunction();
    if (findDeclaration(*Old.Place, Old.getNames().front()) == &Function)
      for (const CallTy &Call : Program.findCallers(Function))
        if (const std::optional<SpellingTy> New = carryOut(Old, Call))
          Found.push_back(*New);
  }
  return Found;
}

/// Of several data that one helper maps, returns the one that \p Place uses.
static std::optional<SpellingTy> choose(std::vector<SpellingTy> Spellings,
                                        const NodeTy &Place) {
  auto AreAlike = [&] {
    return all_of(Spellings, [&](const SpellingTy &Spelling) {
      return Spelling.Text == Spellings.front().Text;
    });
  };
  if (!AreAlike())
    erase_if(Spellings, [&](const SpellingTy &Spelling) {
      return !isMentionedIn(Place, Spelling.getLastName());
    });
  if (Spellings.empty() || !AreAlike())
    return std::nullopt;
  return Spellings.front();
}

/// Once pointers have been swapped, the name in the clause says little, and the
/// host's statement says which of them is meant.
static std::vector<SpellingTy> findSwapped(const NodeTy &Place,
                                           const NodeTy &Mapper) {
  std::vector<SpellingTy> Found;
  for (const NodeTy *Directive : Mapper.getFunction()->collect(
           [](const NodeTy &Node) { return Node.has("data"); }))
    for (const ItemTy &Item : findItems(*Directive, "map"))
      if (const SpellingTy Other{Item.spell(), Directive};
          !Directive->has("exit") && Other.isRedirected() &&
          isMentionedIn(Place, Other.getLastName()))
        Found.push_back(Other);
  return Found;
}

std::optional<SpellingTy> findSpelling(const ProgramTy &Program,
                                       const ItemTy &Mapping,
                                       ArrayRef<const NodeTy *> Stack,
                                       size_t Frame) {
  const NodeTy &Place = *Stack[Frame];
  const SpellingTy Own{Mapping.spell(), &Mapping.getDirective()};
  if (Own.getNames().empty())
    return std::nullopt;
  std::vector<SpellingTy> Spellings = Own.isRedirected()
                                          ? findSwapped(Place, *Own.Place)
                                          : carryToCallers(Program, Own);
  const bool HasManyCalls =
      Program.findCallers(*Own.Place->getFunction()).size() > 1;
  erase_if(Spellings, [&](const SpellingTy &Spelling) {
    const bool IsOneOfSeveral =
        Spelling.isRedirected() ||
        (HasManyCalls &&
         Spelling.Place->getFunction() != Own.Place->getFunction());
    return !Spelling.holdsAt(Place) ||
           (IsOneOfSeveral && !isMentionedIn(Place, Spelling.getLastName()));
  });
  if (!Spellings.empty())
    return choose(std::move(Spellings), Place);
  if (Frame + 1 < Stack.size())
    if (const auto Outer = findSpelling(Program, Mapping, Stack, Frame + 1))
      return carryIn(Program, *Outer, *Stack[Frame + 1], Place);
  // The statement has the mapping's name, and so has a clause beside it.
  if (isMentionedIn(Place, Own.getLastName()))
    return findMappedAs(getKey(Mapping.Tokens), Place);
  return std::nullopt;
}

} // namespace ompsync::fix
