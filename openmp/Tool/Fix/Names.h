//===- Names.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What statements declare, assign and call, as far as their tokens tell.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_NAMES_H
#define OMPSYNC_TOOL_FIX_NAMES_H

#include "Tool/Fix/Source.h"

namespace ompsync::fix {

/// Returns whether the node's own tokens have \p Name. A clause does not count.
bool mentions(const NodeTy &Node, StringRef Name);

/// Returns where the node's own tokens declare \p Name, if they do.
std::optional<size_t> findDeclarator(const NodeTy &Node, StringRef Name);

/// Returns the node that declares what \p Name means just before \p Place. For
/// a parameter that is the function. It is null if the file does not tell.
const NodeTy *findDeclaration(const NodeTy &Place, StringRef Name);

/// Returns the position of \p Name among the parameters of \p Function.
std::optional<size_t> findParameter(const NodeTy &Function, StringRef Name);
/// Returns the name of a parameter, or nothing.
StringRef getParameter(const NodeTy &Function, size_t Position);

/// Returns the arguments of each call of \p Name in the node's own tokens.
std::vector<std::vector<TokensTy>> findCalls(const NodeTy &Node,
                                             StringRef Name);

/// Returns whether the name at \p Index, or a part of it, is assigned to.
bool isAssigned(const NodeTy &Node, size_t Index);
bool assigns(const NodeTy &Node, StringRef Name);

/// Returns a statement's tokens without Fortran's `if (...)` before them.
TokensTy getAction(const NodeTy &Node);

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_NAMES_H
