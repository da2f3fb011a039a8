//===- Selection.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides what is waited for.
//
//===----------------------------------------------------------------------===//

#include "Force/Selection.h"
#include "Support/Text.h"

namespace llvm::omp::target::force_sync {

static bool listsSites(const OptionsTy &Options) {
  return Options.Sites && !Options.Sites->isEmpty();
}

void SelectionTy::meet(SiteTy &Site, WaitKindTy Kind) {
  // Locating a call takes long enough to hide a race, so it is done only if it
  // must be.
  const bool NeedsLocation = listsSites(Options) ||
                             !Options.LogPattern.empty() ||
                             Census.wantsLines() || !Options.Check.empty();
  const bool MayPause = NeedsLocation && Site.IsCall && !Site.SeenKinds;
  NumPauses += MayPause;
  const LocationTy Location = NeedsLocation ? Sites.locate(Site) : LocationTy();
  NumPauses += MayPause;
  std::lock_guard Lock(Mutex);
  if (Site.SeenKinds & Kind)
    return;
  if (!Site.SeenKinds && Options.Sites) {
    Site.IsListed = Options.Sites->match(Location);
    Site.IsExcepted = Options.Sites->isExcepted(Location);
  }
  if (!Site.IsListed && !Location.isKnown() && listsSites(Options) &&
      !std::exchange(HasWarnedOfUnknownSite, true))
    warn(Twine(getVariable(OptionIdTy::Sites)) + " cannot select code in " +
         printable(Site.Address.Module) +
         " whose line is unknown; compile it with -gline-tables-only or -g" +
         (!Sites.canLocateCalls()
              ? ", and install llvm-symbolizer for API calls"
              : ""));
  Census.noteSite(Location, Site.Address, Site.IsCall, Kind == WaitNowait);
  Site.SeenKinds |= Kind;
}

bool SelectionTy::isCallerSelected(SiteTy &Site, CallStackTableTy &Stacks) {
  if (!(Options.Kinds & WaitNowait) || !Options.Sites ||
      !Options.Sites->mayMatchCallers() || Site.IsExcepted)
    return false;
  CallStackTy &Stack = *Stacks.capture(&Site)->Stack;
  std::lock_guard Lock(Mutex);
  const auto [Known, IsNew] = ListedStacks.try_emplace(&Stack, false);
  if (IsNew) {
    ++NumPauses;
    for (const FrameTy &Frame : Stacks.getCallers(Stack, Site))
      Known->second |=
          Options.Sites->match(Frame.getLocation(), /*IsCaller=*/true);
    ++NumPauses;
  }
  return Known->second;
}

void SelectionTy::warnOfUnmatched() {
  if (!Options.Sites)
    return;
  std::lock_guard Lock(Mutex);
  std::vector<StringRef> Unmatched = Options.Sites->getUnmatched();
  // A search lists the sites of all ranks, and of runs that end early.
  if (Census.isOpen())
    erase_if(Unmatched,
             [](StringRef Selector) { return Selector.starts_with("="); });
  constexpr size_t MaxNamed = 20;
  const char *Variable = getVariable(OptionIdTy::Sites);
  for (StringRef Selector : ArrayRef(Unmatched).take_front(MaxNamed))
    warn("'" + printable(Selector) + "' in " + Variable +
         " matched nothing; a site is the line on which a directive or an API "
         "call starts, in a file as it was named to the compiler");
  if (Unmatched.size() > MaxNamed)
    warn(Twine(Unmatched.size() - MaxNamed) + " more in " + Variable +
         " matched nothing");
}

} // namespace llvm::omp::target::force_sync
