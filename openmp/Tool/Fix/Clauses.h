//===- Clauses.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The clauses of a directive.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_CLAUSES_H
#define OMPSYNC_TOOL_FIX_CLAUSES_H

#include "Tool/Fix/Source.h"

namespace ompsync::fix {

struct ClauseTy {
  const NodeTy *Directive;
  StringRef Name;
  /// What stands before the colon, such as `always, to`.
  TokensTy Modifiers;
  std::vector<TokensTy> Items;

  /// Returns a map's type, or the direction of an update.
  StringRef getType() const;
  bool uploads() const { return isOneOf(getType(), "to tofrom"); }
  bool downloads() const { return isOneOf(getType(), "from tofrom"); }
};

/// One entry of a clause's list.
struct ItemTy {
  ClauseTy Clause;
  TokensTy Tokens;

  const NodeTy &getDirective() const { return *Clause.Directive; }
  std::string spell() const { return getDirective().Source.spell(Tokens); }
};

/// Returns the items in the clauses of \p Directive that have one of \p Names.
/// Unless \p Key is empty, only those with that key count.
std::vector<ItemTy> findItems(const NodeTy &Directive, StringRef Names,
                              StringRef Key = "");

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_CLAUSES_H
