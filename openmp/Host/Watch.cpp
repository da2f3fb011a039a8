//===- Watch.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A range of the host's memory that an outstanding copy uses.
//
//===----------------------------------------------------------------------===//

#include "Host/Watch.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

bool WatchTy::countHarmlessSignal(unsigned Weight) {
  if (Lasting)
    return (NumHarmless += Weight) <= limits::HarmlessFaultsOfAWatch;
  // Even when the process has used up its share, each watch gets a few.
  constexpr unsigned Few = 16;
  static std::atomic<uint64_t> Total{0};
  return ++NumHarmless <= (++Total > limits::HarmlessFaults
                               ? Few
                               : limits::HarmlessFaultsOfAWatch);
}

void WatchTy::takeLosses(function_ref<void(GapTy)> Visit) {
  const uint64_t Taken = Losses.exchange(0);
#define GAP(Id, ...)                                                           \
  static_assert(static_cast<int>(GapTy::Id) < 64);                             \
  if (Taken >> static_cast<int>(GapTy::Id) & 1)                                \
    Visit(GapTy::Id);
#include "Core/Gaps.def"
}

void WatchTy::takeImage(SnapshotBudgetTy &Budget) {
  const size_t Size = Edges[0].size() + Edges[1].size();
  // The room stays, since a handler may be comparing with it.
  if (!ImageBytes)
    ImageBytes = Image.allocate(Size, Budget);
  if (!ImageBytes)
    return lose(GapTy::TooLargeToCompare);
  // That fails where another watch has closed the page, and then sees writes.
  HasImage = (!Edges[0] || readSafely(Edges[0], ImageBytes)) &&
             (!Edges[1] || readSafely(Edges[1], ImageBytes + Edges[0].size()));
}

uintptr_t WatchTy::findWrittenByte(RangeTy Within) const {
  if (!HasImage)
    return 0;
  char Now[4096];
  const char *Before = ImageBytes;
  for (const RangeTy Edge : Edges) {
    const RangeTy Wanted = Edge & Within;
    for (uintptr_t At = Wanted.Begin; At < Wanted.End; At += sizeof(Now)) {
      const RangeTy Part = RangeTy::at(At, sizeof(Now)) & Wanted;
      if (!readSafely(Part, Now))
        continue;
      const char *Written =
          std::mismatch(Now, Now + Part.size(), Before + (At - Edge.Begin))
              .first;
      if (Written != Now + Part.size())
        return At + (Written - Now);
    }
    Before += Edge.size();
  }
  return 0;
}

bool WatchTy::isSurelyUnwritten(RangeTy Within) const {
  return HasImage && !(Within & Pages) && !findWrittenByte(Within);
}

} // namespace llvm::omp::target::force_sync
