//===- Tokens.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The words and signs of C, C++ and Fortran, and the lists and brackets that
// they form.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_TOKENS_H
#define OMPSYNC_TOOL_FIX_TOKENS_H

#include "Tool/Common/Command.h"

namespace ompsync::fix {

/// A token is a piece of the text that it was read from.
using TokensTy = ArrayRef<StringRef>;

/// Removes the token that starts \p Rest, and returns it.
StringRef takeToken(StringRef &Rest, bool IsFortran);
/// \p Text has no comments or continuations.
std::vector<StringRef> tokenize(StringRef Text, bool IsFortran);

bool isName(StringRef Token);
/// \p Words are parted by spaces.
bool isOneOf(StringRef Token, StringRef Words);
/// Returns an empty token for an index outside of \p Tokens.
inline StringRef getToken(TokensTy Tokens, size_t Index) {
  return Index < Tokens.size() ? Tokens[Index] : "";
}

/// Returns the index after the token at \p Index, or after all that it opens.
size_t skip(TokensTy Tokens, size_t Index);
/// Returns what the bracket at \p Index encloses.
TokensTy getInside(TokensTy Tokens, size_t Index);
/// Returns the first of \p Words that is outside all brackets, or the size.
size_t findOutside(TokensTy Tokens, StringRef Words);
std::vector<TokensTy> splitAtCommas(TokensTy Tokens);

/// Returns the names that lead to some data: "grid.u" for `grid->u[0:n]`.
std::string getKey(TokensTy Tokens);
inline std::string getKey(const std::string &Text) {
  return getKey(tokenize(Text, /*IsFortran=*/false));
}
/// Returns the last of those names.
inline std::string getLastName(const std::string &Key) {
  return Key.substr(Key.rfind('.') + 1);
}

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_TOKENS_H
