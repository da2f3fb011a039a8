//===- Clauses.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The clauses of a directive.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Clauses.h"

namespace ompsync::fix {

StringRef ClauseTy::getType() const {
  if (Name != "map")
    return Name;
  const size_t Type =
      findOutside(Modifiers, "to from tofrom alloc release delete");
  if (Type < Modifiers.size())
    return Modifiers[Type];
  return Directive->has("enter")  ? "to"
         : Directive->has("exit") ? "from"
                                  : "tofrom";
}

std::vector<ItemTy> findItems(const NodeTy &Directive, StringRef Names,
                              StringRef Key) {
  std::vector<ItemTy> Items;
  const TokensTy Tokens = Directive.Tokens;
  for (size_t Index = 1; Index < Tokens.size(); Index = skip(Tokens, Index)) {
    if (Directive.Kind != NodeTy::Directive || Tokens[Index] != "(" ||
        !isOneOf(Tokens[Index - 1], Names))
      continue;
    ClauseTy Clause{&Directive, Tokens[Index - 1], {}, {}};
    TokensTy List = getInside(Tokens, Index);
    if (const size_t Colon = findOutside(List, ":"); Colon < List.size()) {
      Clause.Modifiers = List.take_front(Colon);
      List = List.drop_front(Colon + 1);
    }
    Clause.Items = splitAtCommas(List);
    for (const TokensTy Item : Clause.Items)
      if (Key.empty() || getKey(Item) == Key)
        Items.push_back({Clause, Item});
  }
  return Items;
}

} // namespace ompsync::fix
