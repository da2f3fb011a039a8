//===- Tokens.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The words and signs of C, C++ and Fortran.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Tokens.h"

#include "llvm/ADT/StringExtras.h"

namespace ompsync::fix {

static bool isInName(char Next) {
  return isAlnum(Next) || Next == '_' || Next == '$' || !isASCII(Next);
}

/// A literal that is not closed ends with its line.
static size_t measureLiteral(StringRef Text, bool IsFortran) {
  size_t Size = 1;
  for (; Size < Text.size() && Text[Size] != '\n'; ++Size) {
    if (Text[Size] == Text.front())
      return Size + 1;
    if (!IsFortran && Text[Size] == '\\')
      Size += Text.substr(Size + 1).starts_with("\r\n") ? 2 : 1;
  }
  return Size;
}

static size_t measureNumber(StringRef Text, bool IsFortran) {
  size_t Size = 1;
  for (; Size < Text.size(); ++Size) {
    const bool IsExponentSign = StringRef("+-").contains(Text[Size]) &&
                                StringRef("eEd").contains(Text[Size - 1]);
    if (!isInName(Text[Size]) && !IsExponentSign &&
        (IsFortran || !StringRef(".'").contains(Text[Size])))
      break;
  }
  return Size;
}

static size_t measureToken(StringRef Text, bool IsFortran) {
  if (Text.front() == '"' || Text.front() == '\'')
    return measureLiteral(Text, IsFortran);
  if (isDigit(Text.front()))
    return measureNumber(Text, IsFortran);
  if (const StringRef Name = Text.take_while(isInName); !Name.empty()) {
    StringRef Raw = Text.drop_front(Name.size());
    if (IsFortran || !isOneOf(Name, "R LR uR UR u8R") ||
        !Raw.consume_front("\""))
      return Name.size();
    const std::string End = (")" + Raw.split('(').first + "\"").str();
    return std::min(Text.find(End), Text.size()) + End.size();
  }
  if (const size_t Size = Text.drop_front().take_while(isAlpha).size();
      IsFortran && Text.front() == '.' && Size &&
      Text.substr(Size + 1).starts_with("."))
    return Size + 2;
  if (isOneOf(Text.take_front(3), "<<= >>="))
    return 3;
  return isOneOf(Text.take_front(2),
                 IsFortran ? ":: => == /= <= >= ** //"
                           : ":: -> ++ -- << >> && || == != <= >= += -= *= /= "
                             "%= &= |= ^=")
             ? 2
             : 1;
}

StringRef takeToken(StringRef &Rest, bool IsFortran) {
  const StringRef Token = Rest.take_front(measureToken(Rest, IsFortran));
  Rest = Rest.drop_front(Token.size());
  return Token;
}

std::vector<StringRef> tokenize(StringRef Text, bool IsFortran) {
  std::vector<StringRef> Tokens;
  while (!(Text = Text.ltrim()).empty())
    Tokens.push_back(takeToken(Text, IsFortran));
  return Tokens;
}

bool isName(StringRef Token) {
  return !Token.empty() && !isDigit(Token.front()) && all_of(Token, isInName);
}

bool isOneOf(StringRef Token, StringRef Words) {
  return is_contained(split(Words, ' '), Token);
}

size_t skip(TokensTy Tokens, size_t Index) {
  for (int Depth = 0; Index < Tokens.size();) {
    const StringRef Token = Tokens[Index++];
    Depth += Token == "(" || Token == "[" || Token == "{";
    Depth -= Token == ")" || Token == "]" || Token == "}";
    if (Depth <= 0)
      return Index;
  }
  return Tokens.size();
}

TokensTy getInside(TokensTy Tokens, size_t Index) {
  const size_t End = skip(Tokens, Index);
  return End < Index + 2 ? TokensTy()
                         : Tokens.slice(Index + 1, End - Index - 2);
}

size_t findOutside(TokensTy Tokens, StringRef Words) {
  size_t Index = 0;
  while (Index < Tokens.size() && !isOneOf(Tokens[Index], Words))
    Index = skip(Tokens, Index);
  return Index;
}

std::vector<TokensTy> splitAtCommas(TokensTy Tokens) {
  std::vector<TokensTy> Parts;
  while (!Tokens.empty()) {
    const size_t Size = findOutside(Tokens, ",");
    if (Size)
      Parts.push_back(Tokens.take_front(Size));
    Tokens = Tokens.drop_front(std::min(Size + 1, Tokens.size()));
  }
  return Parts;
}

std::string getKey(TokensTy Tokens) {
  SmallVector<StringRef> Names;
  for (size_t Index = 0; Index < Tokens.size(); Index = skip(Tokens, Index))
    if (isName(Tokens[Index]) && getToken(Tokens, Index + 1) != "::")
      Names.push_back(Tokens[Index]);
  const bool IsOwnMember = Names.size() > 1 && Names.front() == "this";
  return join(drop_begin(Names, IsOwnMember), ".");
}

} // namespace ompsync::fix
