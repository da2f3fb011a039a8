//===- ReplayChoice.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which launches the user wants replayed.
//
//===----------------------------------------------------------------------===//

#include "Formats/ReplayChoice.h"
#include "Support/Boolean.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace llvm::omp::target::force_sync {

Expected<ReplayChoiceTy> ReplayChoiceTy::fromSetting(StringRef Setting) {
  ReplayChoiceTy Choice;
  Setting = Setting.trim();
  const std::optional<bool> Switch = parseBool(Setting);
  Choice.IsSampled =
      Setting.empty() || Setting.equals_insensitive("auto") || Switch == true;
  Choice.IsOff =
      !Choice.IsSampled && (Switch || Setting.equals_insensitive("none"));
  if (Choice.IsSampled || Choice.IsOff)
    return Choice;

  std::string Problem;
  auto Claim = [&](StringRef Item) {
    if (Item.equals_insensitive("all"))
      return Choice.IsAll = true;
    const auto [Place, Digits] = Item.rsplit('#');
    if (Item.equals_insensitive("auto") ||
        (!Item.empty() && all_of(Item, isDigit))) {
      Problem = "'" + printable(Item) + "' is not a site";
      return true;
    }
    // A # that a line or a folder follows is part of a path.
    if (Place == Item || Digits.find_first_of(":/") != StringRef::npos)
      return false;
    std::optional<SiteListTy> Site = SiteListTy::fromSelector(Place);
    if (uint64_t Number; Site && !Digits.getAsInteger(10, Number) && Number)
      Choice.Numbered.push_back({Item.str(), std::move(*Site), Number});
    else
      Problem = "'" + printable(Item) +
                "' is not a site with the number of a launch, counted from 1";
    return true;
  };
  if (Error Err =
          SiteListTy::fromSetting(Setting, Claim).moveInto(Choice.Sites))
    return std::move(Err);
  if (Problem.empty() && !Choice.IsAll && !Choice.hasSites())
    Problem = "it names no site";
  if (!Problem.empty())
    return createStringError(Problem);
  return Choice;
}

uint64_t ReplayChoiceTy::findNext(const LocationTy &Site, uint64_t Number) {
  uint64_t Next = Sites.match(Site) || IsAll ? Number : UINT64_MAX;
  for (NumberedTy &One : Numbered)
    if (One.Number >= Number && One.Site.match(Site)) {
      One.HasMatched |= One.Number == Number;
      Next = std::min(Next, One.Number);
    }
  return Sites.isExcepted(Site) ? UINT64_MAX : Next;
}

std::vector<StringRef> ReplayChoiceTy::getUnmatched() const {
  std::vector<StringRef> Unmatched = Sites.getUnmatched();
  for (const NumberedTy &One : Numbered)
    if (!One.HasMatched)
      Unmatched.emplace_back(One.Spelling);
  return Unmatched;
}

} // namespace llvm::omp::target::force_sync
