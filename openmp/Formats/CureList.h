//===- CureList.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where the user wants one cure. That is everywhere, at sites, or for
// variables: var:NAME, and for one direction to:NAME and from:NAME, each
// perhaps with @SITE.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_CURELIST_H
#define OMPSYNC_FORMATS_CURELIST_H

#include "Formats/Cures.h"

#include <map>

namespace llvm::omp::target::force_sync {

/// The name by which a selector knows a variable. It is empty if there is none.
struct VariableNameTy {
  std::string Text;
  /// A name of Fortran may be written in any letter case.
  bool IgnoresCase = false;
};

class CureListTy {
public:
  /// This says which selectors the cure takes besides sites.
  enum class FormTy : uint8_t { Kernels, Variables, Directions };
  static Expected<CureListTy> fromSetting(StringRef Setting, FormTy Form);

  bool isEmpty() const { return !IsAll && Sites.isEmpty() && Named.empty(); }
  bool isAll() const { return IsAll; }
  bool hasVariables() const { return !Named.empty(); }
  bool hasSites() const { return IsAll || !Sites.isEmpty(); }

  /// Each of these remembers the selectors that match.
  bool matchSite(const LocationTy &Site) {
    return Sites.match(Site) || (IsAll && !Sites.isExcepted(Site));
  }
  bool matchVariable(const VariableNameTy &Name, CureKindTy Kind,
                     const LocationTy &Site);
  /// Returns whether a selector names the variable, at any site.
  bool names(const VariableNameTy &Name) const;

  std::vector<StringRef> getUnmatched() const;

private:
  struct NamedTy {
    std::string Spelling, Variable;
    std::optional<CureKindTy> Direction;
    std::optional<SiteListTy> Site;
    bool HasMatched = false;

    bool hasCaseOf(const VariableNameTy &Name) const {
      return Name.IgnoresCase || Name.Text.empty() || Name.Text == Variable;
    }
  };

  bool IsAll = false;
  SiteListTy Sites;
  /// The keys are in lower case. A variable with no name is under "?".
  std::multimap<std::string, NamedTy, std::less<>> Named;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORMATS_CURELIST_H
