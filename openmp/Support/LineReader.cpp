//===- LineReader.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reads text a line at a time in bounded memory.
//
//===----------------------------------------------------------------------===//

#include "Support/LineReader.h"
#include "Support/Text.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

namespace llvm::omp::target::force_sync {

/// Our formats start with ASCII, so a zero byte tells UTF-16 that has no mark.
static std::optional<endianness> findUTF16(StringRef Start) {
  if (Start.starts_with("\xFF\xFE") ||
      (Start.size() > 1 && Start[0] && !Start[1]))
    return endianness::little;
  if (Start.starts_with("\xFE\xFF") ||
      (Start.size() > 1 && !Start[0] && Start[1]))
    return endianness::big;
  return std::nullopt;
}

/// Converts what is whole of \p Units and \p Block, and leaves the rest there.
static std::string convertBlock(StringRef Block, endianness Order,
                                std::vector<UTF16> &Units) {
  for (; Block.size() > 1; Block = Block.drop_front(2))
    Units.push_back(support::endian::read16(Block.data(), Order));
  std::string Text(3 * Units.size(), '\0');
  const UTF16 *From = Units.data();
  auto *To = reinterpret_cast<UTF8 *>(Text.data());
  ConvertUTF16toUTF8(&From, From + Units.size(), &To, To + Text.size(),
                     lenientConversion);
  Units.erase(Units.begin(), Units.begin() + (From - Units.data()));
  Text.resize(reinterpret_cast<char *>(To) - Text.data());
  return Text;
}

Error forEachLine(std::istream &Input, size_t MaxLineSize,
                  function_ref<Error(StringRef, uint64_t, bool)> Visit) {
  uint64_t Number = 1;
  std::string Line;
  auto Place = [&](Error Err) {
    return Err ? createStringError(Twine(Number) + ": " +
                                   toString(std::move(Err)))
               : Error::success();
  };
  std::optional<endianness> Order;
  std::vector<UTF16> Units;
  std::string Block(65536, '\0'), Converted;
  bool FollowsReturn = false;
  for (bool IsFirst = true; Input; IsFirst = false) {
    Input.read(Block.data(), static_cast<std::streamsize>(Block.size()));
    StringRef Rest(Block.data(), Input.gcount());
    Order = IsFirst ? findUTF16(Rest) : Order;
    if (Order)
      Rest = Converted = convertBlock(Rest, *Order, Units);
    while (!Rest.empty()) {
      if (std::exchange(FollowsReturn, false) && Rest.consume_front("\n"))
        continue;
      const size_t End = Rest.find_first_of("\r\n");
      Line += Rest.take_front(End);
      if (Line.size() > MaxLineSize)
        return Place(
            createStringError("this line is longer than the limit of " +
                              describeSize(MaxLineSize)));
      if (End == StringRef::npos)
        break;
      if (Error Err = Visit(Line, Number, /*IsWhole=*/true))
        return Place(std::move(Err));
      Line.clear();
      ++Number;
      FollowsReturn = Rest[End] == '\r';
      Rest = Rest.drop_front(End + 1);
    }
  }
  return Line.empty() ? Error::success()
                      : Place(Visit(Line, Number, /*IsWhole=*/false));
}

} // namespace llvm::omp::target::force_sync
