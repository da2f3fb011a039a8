//===- CureList.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where the user wants one cure.
//
//===----------------------------------------------------------------------===//

#include "Formats/CureList.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace llvm::omp::target::force_sync {

static std::string makeVariableKey(StringRef Name) {
  return Name.empty() ? "?" : Name.lower();
}

Expected<CureListTy> CureListTy::fromSetting(StringRef Setting, FormTy Form) {
  CureListTy List;
  std::string Problem;
  auto Claim = [&](StringRef Item) {
    if (Item.equals_insensitive("all"))
      return List.IsAll = true;
    const auto [Prefix, Rest] = Item.split(':');
    // With a number after it, the prefix is the name of a file.
    if (!is_contained({"var", "to", "from"}, Prefix) || Prefix == Item ||
        (!Rest.empty() && isDigit(Rest.front())))
      return false;
    const auto [Variable, Site] = Rest.split('@');
    const std::string Name = getBaseName(Variable);
    NamedTy New{Item.str(), Name, std::nullopt, SiteListTy::fromSelector(Site)};
    if (Prefix != "var")
      New.Direction =
          Prefix == "to" ? CureKindTy::Upload : CureKindTy::Download;
    if (Form < (New.Direction ? FormTy::Directions : FormTy::Variables))
      Problem = "this cure does not take '" + Prefix.str() + ":'";
    else if (Name.empty())
      Problem = "'" + printable(Item) + "' names no variable";
    else if (Variable != Rest && !New.Site)
      Problem = "'" + printable(Site) + "' is not a site";
    List.Named.emplace(makeVariableKey(Name), std::move(New));
    return true;
  };
  if (Error Err = SiteListTy::fromSetting(Setting, Claim).moveInto(List.Sites))
    return std::move(Err);
  if (!Problem.empty())
    return createStringError(Problem);
  return List;
}

bool CureListTy::names(const VariableNameTy &Name) const {
  return any_of(
      make_range(Named.equal_range(makeVariableKey(Name.Text))),
      [&](const auto &Entry) { return Entry.second.hasCaseOf(Name); });
}

bool CureListTy::matchVariable(const VariableNameTy &Name, CureKindTy Kind,
                               const LocationTy &Site) {
  bool IsMatch = false;
  for (auto &[_, Selector] :
       make_range(Named.equal_range(makeVariableKey(Name.Text))))
    if (Selector.hasCaseOf(Name) && Selector.Direction.value_or(Kind) == Kind &&
        (!Selector.Site || Selector.Site->match(Site)))
      IsMatch = Selector.HasMatched = true;
  return IsMatch;
}

std::vector<StringRef> CureListTy::getUnmatched() const {
  std::vector<StringRef> Unmatched = Sites.getUnmatched();
  for (const auto &[_, Selector] : Named)
    if (!Selector.HasMatched)
      Unmatched.emplace_back(Selector.Spelling);
  return Unmatched;
}

} // namespace llvm::omp::target::force_sync
