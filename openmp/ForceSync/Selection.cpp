//===- Selection.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides what is waited for.
//
//===----------------------------------------------------------------------===//

#include "ForceSync/Selection.h"
#include "ForceSync/Text.h"

namespace llvm::omp::target::force_sync {

std::string describe(const LocationTy &Location) {
  if (!Location.isKnown())
    return "an unknown line (compile with -gline-tables-only)";
  return (printable(Location.File) + ":" + Twine(Location.Line) + ":" +
          Twine(Location.Column))
      .str();
}

static bool listsSites(const OptionsTy &Options) {
  return Options.Sites && !Options.Sites->isEmpty();
}

SelectionTy::SelectionTy(OptionsTy &Options, RegistryTy &Registry,
                         CensusTy &Census, std::string SymbolizerPath)
    : Options(Options), Registry(Registry), Census(Census),
      SymbolizerPath(std::move(SymbolizerPath)) {}

const LocationTy &SelectionTy::locate(SiteTy &Site) {
  if (!Site.IsLocated)
    Registry.locate(Site, *std::make_unique<SymbolizerTy>(SymbolizerPath));
  return Site.Location;
}

void SelectionTy::meet(SiteTy &Site, WaitKindTy Kind) {
  // Locating a call takes long enough to hide a race, so it is done only if it
  // must be.
  const bool NeedsLocation =
      listsSites(Options) || !Options.LogPattern.empty() || Census.wantsLines();
  const LocationTy Location = NeedsLocation ? locate(Site) : LocationTy();
  std::lock_guard Lock(Mutex);
  if (Site.SeenKinds & Kind)
    return;
  if (!Site.SeenKinds && Options.Sites)
    Site.IsListed = Options.Sites->match(Location);
  if (!Site.IsListed && !Location.isKnown() && listsSites(Options) &&
      !std::exchange(HasWarnedOfUnknownSite, true))
    warn(Twine(getVariable(OptionIdTy::Sites)) + " cannot select code in " +
         printable(Site.Address.Module) +
         " whose line is unknown; compile it with -gline-tables-only or -g" +
         (SymbolizerPath.empty() ? ", and install llvm-symbolizer for API calls"
                                 : ""));
  Census.noteSite(Site, Location, Kind);
  Site.SeenKinds |= Kind;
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
