//===- Spelling.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// How mapped data is spelled at another place than the clause that maps it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_SPELLING_H
#define OMPSYNC_TOOL_FIX_SPELLING_H

#include "Tool/Fix/Clauses.h"
#include "Tool/Fix/Program.h"

namespace ompsync::fix {

/// A text such as `grid.u[0:n]`, with the place that gives its names meaning.
struct SpellingTy {
  std::string Text;
  const NodeTy *Place;

  /// Returns the names that must be in scope, as tokens have them. The first is
  /// that of the data, or of what holds it.
  WordsTy getNames() const;
  /// Returns the data's own name: "u" for `grid.u[0:n]`.
  std::string getLastName() const;
  /// Returns whether the text compiles before \p Other, and means the same.
  bool holdsAt(const NodeTy &Other) const;
  /// Returns whether the data's name is made to point elsewhere after the
  /// place.
  bool isRedirected() const;
};

/// Returns a spelling of the data of \p Mapping that holds at the statement
/// `Stack[Frame]`. Each statement of \p Stack is called by the next.
std::optional<SpellingTy> findSpelling(const ProgramTy &Program,
                                       const ItemTy &Mapping,
                                       ArrayRef<const NodeTy *> Stack,
                                       size_t Frame);

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_SPELLING_H
