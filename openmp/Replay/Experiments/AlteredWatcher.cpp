//===- AlteredWatcher.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Records the accesses to the bytes that the altered image has changed.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Steps.h"
#include "Replay/Experiments/Observers.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
class AlteredWatcherTy final : public ObserverTy {
public:
  void bodyStarting() override {
    if (std::exchange(HasBegun, true))
      return;
    size_t MaxPages = 1;
    for (const PieceTy &Piece : Space.getPieces())
      MaxPages += Child.getPages(Piece.Range).size() / Child.PageSize;
    Parts = static_cast<PartTy *>(allocateInChild(MaxPages * sizeof(PartTy)));
    for (const PieceTy &Piece : Space.getPieces())
      for (uintptr_t Page = Child.getPage(Piece.Range.Begin);
           Page < Piece.Range.End; Page += Child.PageSize)
        if (isAltered(Piece, RangeTy::at(Page, Child.PageSize)))
          Parts[NumParts++] = {Page, &Piece, 0};
    std::sort(Parts, Parts + NumParts,
              [](const PartTy &A, const PartTy &B) { return A.Page < B.Page; });
    for (const PartTy &Part : ArrayRef(Parts, NumParts))
      steps::applyProtection(RangeTy::at(Part.Page, 1));
  }

  /// A page that was given up on gets another chance now and then, since the
  /// first and the last iterations are the likeliest to stray.
  void turnBegan(const ThreadIdTy &Id) override {
    constexpr uint64_t LastTurns = 24;
    if (Id.Turn + LastTurns == Child.Plan->NumTurns)
      for (PartTy &Part : MutableArrayRef(Parts, NumParts)) {
        Part.NumSteps = 0;
        steps::applyProtection(RangeTy::at(Part.Page, 1));
      }
  }

  std::optional<int> getProtection(uintptr_t Page) override {
    constexpr uint64_t Share = 4;
    const MutableArrayRef<PartTy> Own = findParts(Page);
    if (Own.empty())
      return std::nullopt;
    return Own.front().NumSteps < Child.Plan->MaxSteps / Share ? PROT_NONE
                                                               : OpenPage;
  }

  void accessed(AccessTy &Access, const char *Before) override {
    for (PartTy &Part : findParts(Child.getPage(Access.Range.Begin))) {
      ++Part.NumSteps;
      const PieceTy &Piece = *Part.Piece;
      const RangeTy Hit = Access.Range & Piece.Range;
      if (!isAltered(Piece, Hit))
        continue;
      AccessTy Use = Access;
      Use.Range = Hit;
      Use.Watch = AlteredBytes;
      if (!Space.getHome(Piece).isFilled()) {
        steps::recordOncePerHome(Use);
      } else if (Access.IsRead &&
                 !std::memcmp(Before + (Hit.Begin - Access.Range.Begin),
                              getBytes(ImageTy::Initial, Piece, Hit),
                              Hit.size())) {
        steps::recordOncePerHome(Use);
        endChild(EndTy::Stopped);
      }
    }
    if (const HomeTy *Home = Space.findHome(Access.Range.Begin);
        Home && Home->holdsBuffer()) {
      Access.Watch = BufferBytes;
      steps::recordOncePerHome(Access);
    }
  }

private:
  /// This is the part of a piece that is on one page.
  struct PartTy {
    uintptr_t Page;
    const PieceTy *Piece;
    uint64_t NumSteps;
  };

  const char *getBytes(ImageTy Image, const PieceTy &Piece,
                       RangeTy Range) const {
    return Space.get(Image, Piece).data() + (Range.Begin - Piece.Range.Begin);
  }

  bool isAltered(const PieceTy &Piece, RangeTy Range) const {
    Range = Range & Piece.Range;
    return Range && Space.has(ImageTy::Altered, Piece) &&
           std::memcmp(getBytes(ImageTy::Initial, Piece, Range),
                       getBytes(ImageTy::Altered, Piece, Range),
                       Range.size()) != 0;
  }

  MutableArrayRef<PartTy> findParts(uintptr_t Page) const {
    PartTy *First =
        std::partition_point(Parts, Parts + NumParts, [&](const PartTy &Part) {
          return Part.Page < Page;
        });
    return MutableArrayRef(First, Parts + NumParts)
        .take_while([&](const PartTy &Part) { return Part.Page == Page; });
  }

  const WorkspaceTy &Space = *Child.Space;
  PartTy *Parts = nullptr;
  size_t NumParts = 0;
  bool HasBegun = false;
};
} // namespace

ObserverTy *makeAlteredWatcher() { return makeInChild<AlteredWatcherTy>(); }

} // namespace llvm::omp::target::force_sync::replay
