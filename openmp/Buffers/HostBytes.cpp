//===- HostBytes.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Saves the host's bytes of a mapping, and compares with them.
//
//===----------------------------------------------------------------------===//

#include "Buffers/HostBytes.h"
#include "Support/Memory.h"

#include "llvm/Support/xxhash.h"

namespace llvm::omp::target::force_sync {

static constexpr size_t LargestPiece = 64 << 10;

/// Returns the part of \p Within that is in the same word as \p Address.
static RangeTy getWordAt(uintptr_t Address, RangeTy Within) {
  return RangeTy::at(Address & -sizeof(uint64_t), sizeof(uint64_t)) & Within;
}

bool HostBytesTy::save(RangeTy Range, SnapshotBudgetTy &NewBudget,
                       const char *Given) {
  Budget = &NewBudget;
  for (uintptr_t At = Range.Begin; At < Range.End;) {
    const auto Next = Pieces.upper_bound(At);
    if (Next != Pieces.begin())
      if (const auto &[Begin, Last] = *std::prev(Next);
          At < Begin + Last.Saved.size()) {
        At = Begin + Last.Saved.size();
        continue;
      }
    RangeTy Part = RangeTy::at(At, LargestPiece) & Range;
    if (Next != Pieces.end())
      Part.End = std::min(Part.End, Next->first);
    if (*Budget < static_cast<int64_t>(Part.size()))
      return false;
    std::vector<char> Saved(Part.size());
    if (Given)
      std::copy_n(Given + (At - Range.Begin), Part.size(), Saved.begin());
    // A section can run past the memory that there is.
    else if (!readOpenOrClosed(Part, Saved.data()))
      break;
    *Budget -= static_cast<int64_t>(Part.size());
    NumSaved += Part.size();
    Pieces.emplace_hint(Next, At, PieceTy{std::move(Saved)});
    At = Part.End;
  }
  return true;
}

iterator_range<HostBytesTy::PiecesTy::iterator>
HostBytesTy::cut(RangeTy Range) {
  for (const uintptr_t At : {Range.Begin, Range.End}) {
    const auto Next = Pieces.lower_bound(At);
    if (Next == Pieces.begin())
      continue;
    auto &[Begin, Piece] = *std::prev(Next);
    if (At - Begin >= Piece.Saved.size())
      continue;
    const ArrayRef Saved = Piece.Saved;
    Pieces.emplace_hint(
        Next, At,
        PieceTy{Saved.drop_front(At - Begin), Piece.Writer, Piece.IsInDoubt});
    Piece.Saved = Saved.take_front(At - Begin).vec();
  }
  return {Pieces.lower_bound(Range.Begin), Pieces.lower_bound(Range.End)};
}

void HostBytesTy::settle(RangeTy Range) {
  const auto Settled = cut(Range);
  for (const auto &[_, Piece] : Settled) {
    *Budget += static_cast<int64_t>(Piece.Saved.size());
    NumSaved -= Piece.Saved.size();
  }
  Pieces.erase(Settled.begin(), Settled.end());
}

void HostBytesTy::noteWrite(RangeTy Range, CallStackTy *Writer, bool IsExact) {
  for (auto &[Begin, Piece] : cut(Range)) {
    Piece.Writer = Writer;
    if (!IsExact || !readOpenOrClosed(RangeTy::at(Begin, Piece.Saved.size()),
                                      Piece.Saved.data()))
      continue;
    Piece.IsInDoubt = false;
    // The store may be yet to come, and is unlikely to be of these bytes.
    for (char &Byte : Piece.Saved)
      Byte = static_cast<char>(Byte ^ 0xA5);
  }
}

CallStackTy *HostBytesTy::findWriter(uintptr_t Address) const {
  auto Next = Pieces.upper_bound(Address);
  if (Next == Pieces.begin())
    return nullptr;
  const auto &[Begin, Piece] = *std::prev(Next);
  if (Address - Begin >= Piece.Saved.size() || Piece.Writer)
    return Address - Begin < Piece.Saved.size() ? Piece.Writer : nullptr;
  // A sweep is first seen at the start of a whole page, and goes on from there.
  constexpr size_t NumAlike = 4, Near = 8 << 10;
  SmallVector<CallStackTy *, NumAlike> Later;
  for (; Next != Pieces.end() && Next->first - Address < Near &&
         Later.size() < NumAlike;
       ++Next)
    if (Next->second.Writer)
      Later.push_back(Next->second.Writer);
  return Later.size() == NumAlike && all_equal(Later) ? Later.front() : nullptr;
}

template <typename SelfTy, typename VisitorTy>
void HostBytesTy::forEachChanged(SelfTy &Self, RangeTy Range, VisitorTy Visit) {
  SmallVector<char, 4096> Now;
  auto Next = Self.Pieces.upper_bound(Range.Begin);
  if (Next != Self.Pieces.begin())
    --Next;
  for (; Next != Self.Pieces.end() && Next->first < Range.End; ++Next) {
    auto &[Begin, Piece] = *Next;
    const RangeTy Part = RangeTy::at(Begin, Piece.Saved.size()) & Range;
    if (!Part)
      continue;
    auto *Saved = &Piece.Saved[Part.Begin - Begin];
    Now.resize_for_overwrite(Part.size());
    if (readOpenOrClosed(Part, Now.data()) &&
        std::memcmp(Saved, Now.data(), Part.size()) != 0)
      Visit(Piece, Part, Saved, Now.data());
  }
}

HostBytesTy::ChangesTy HostBytesTy::findChanges(RangeTy Within) const {
  ChangesTy Changes;
  forEachChanged(
      *this, Within,
      [&](const PieceTy &Piece, RangeTy Part, const char *Saved,
          const char *Now) {
        if (Piece.IsInDoubt)
          return;
        if (!Changes.First)
          Changes.First =
              Part.Begin +
              (std::mismatch(Now, Now + Part.size(), Saved).first - Now);
        Changes.Hash =
            scramble(Changes.Hash) + xxh3_64bits(StringRef(Now, Part.size()));
      });
  return Changes;
}

void HostBytesTy::putChangesOver(RangeTy Range, char *Bytes) const {
  forEachChanged(*this, Range,
                 [&](const PieceTy &Piece, RangeTy Part, const char *Saved,
                     const char *Now) {
                   char *To = Bytes + (Part.Begin - Range.Begin);
                   for (size_t I = 0; I < Part.size() && !Piece.IsInDoubt; ++I)
                     To[I] = Now[I] == Saved[I] ? To[I] : Now[I];
                 });
}

void HostBytesTy::putOwnWordsOver(RangeTy Range, char *Bytes) const {
  forEachChanged(
      *this, Range,
      [&](const PieceTy &, RangeTy Part, const char *Saved, const char *Now) {
        for (RangeTy Word = getWordAt(Part.Begin, Part); Word;
             Word = getWordAt(Word.End, {Word.End, Part.End}))
          if (const size_t At = Word.Begin - Part.Begin;
              std::memcmp(Saved + At, Now + At, Word.size()) != 0)
            std::copy_n(Now + At, Word.size(),
                        Bytes + (Word.Begin - Range.Begin));
      });
}

void HostBytesTy::dropChanges(RangeTy Range,
                              function_ref<bool(uintptr_t)> IsWritten) {
  forEachChanged(
      *this, Range, [&](PieceTy &, RangeTy Part, char *Saved, const char *Now) {
        for (RangeTy Word = getWordAt(Part.Begin, Part); Word;
             Word = getWordAt(Word.End, {Word.End, Part.End}))
          if (const size_t At = Word.Begin - Part.Begin; IsWritten(Word.Begin))
            std::copy_n(Now + At, Word.size(), Saved + At);
      });
}

void HostBytesTy::doubtChanges() {
  forEachChanged(*this, RangeTy::everything(),
                 [](PieceTy &Piece, RangeTy, char *, const char *) {
                   Piece.IsInDoubt = true;
                 });
}

} // namespace llvm::omp::target::force_sync
