//===- Bounds.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Looks for accesses beside a buffer, and through an argument that points to
// memory which is not mapped.
//
//===----------------------------------------------------------------------===//

#include "Replay/Experiments/Alteration.h"
#include "Replay/Experiments/Observers.h"

namespace llvm::omp::target::force_sync::replay {

void alterSurroundings(ReplayTy &Replay, const PieceTy &Piece,
                       MutableArrayRef<char> Bytes) {
  if (Replay.Space->getHome(Piece).isFilled())
    return;
  // A sign, a size and a zero all change, so that any test of a value may. A
  // divisor may matter only as a zero, so the second launch tries that.
  const bool WantsZeros = Replay.Subject.Number == 2;
  for (uintptr_t At = Piece.Range.Begin & -sizeof(uint64_t);
       At < Piece.Range.End; At += sizeof(uint64_t)) {
    constexpr uint64_t Other = uint64_t{OtherWord} << 32 | OtherWord,
                       Signs = 0x8000000080000000;
    const uint64_t Word = readWord(Piece, Bytes, At);
    writeWord(Piece, Bytes, At,
              Word && WantsZeros                ? 0
              : Word >> 63 || Word < UINT32_MAX ? Other
                                                : Other ^ Signs);
  }
}

ResultTy &addOutOfBounds(ReplayTy &Replay, const AccessTy &Use,
                         const HomeTy &Owner, RangeTy Used,
                         ResultTy::LevelTy Level) {
  const ResultTy::KindTy Kind =
      Use.IsWrite ? ResultTy::Overrun : ResultTy::Overread;
  auto Result = find_if(Replay.Results, [&](const ResultTy &Old) {
    return Old.Kind == Kind && Old.Buffer == Owner.Buffer;
  });
  if (Result == Replay.Results.end()) {
    Replay.addResult(Kind, Owner.Range.Begin).Statements = {Use};
    Result = std::prev(Replay.Results.end());

    Result->ElementSize = Use.Size <= sizeof(double) ? Use.Size : 0;
  }
  Result->Level = std::min(Result->Level, Level);
  Used = Used | Owner.Range;
  auto &[First, End] = Result->Used;
  First = std::min(First, static_cast<int64_t>(Used.Begin - Owner.Range.Begin));
  End = std::max(End, static_cast<int64_t>(Used.End - Owner.Range.Begin));
  return *Result;
}

namespace {
class BoundsFinderTy {
public:
  explicit BoundsFinderTy(ReplayTy &Replay)
      : Replay(Replay), Space(*Replay.Space) {}

  void find() {
    if (alter(Replay, alterSurroundings).empty())
      return;
    // A change on the stack often matters, since the CPU version has variables
    // there.
    constexpr uint64_t MaxSteps = 4096;
    for (const bool IsReversed : {false, true}) {
      append_range(Uses, watchAltered(Replay, MaxSteps, IsReversed).Accesses);
      if (!Replay.HasThreads)
        break;
    }
    // A write says more than a read.
    std::partition(Uses.begin(), Uses.end(),
                   [](const AccessTy &Use) { return Use.IsWrite; });
    DenseSet<std::pair<unsigned, uint32_t>> Reported;
    for (const AccessTy &Use : Uses) {
      const HomeTy *Home = Space.findHome(Use.Range.Begin);
      if (Use.Watch != AlteredBytes || !Home ||
          Reported.count({Home->Kind, Home->Buffer}))
        continue;
      const HomeTy *Owner =
          Home->Kind == HomeTy::Margin ? findOwner(*Home) : nullptr;
      if (Owner ? !isStray(Use, *Owner) || !matters(Use)
                : Home->Kind != HomeTy::Unmapped || Replay.KeepsHeap)
        continue;
      Reported.insert({Home->Kind, Home->Buffer});
      if (Owner)
        report(Use, *Home, *Owner);
      else
        Replay.addResult(ResultTy::HostArgument, Home->Range.Begin)
            .Statements = {Use};
    }
  }

private:
  const HomeTy *findOwner(const HomeTy &Margin) const {
    for (const uintptr_t Address : {Margin.Range.Begin - 1, Margin.Range.End})
      if (const HomeTy *Home = Space.findHome(Address);
          Home && Home->holdsBuffer() && Home->Buffer == Margin.Buffer)
        return Home;
    return nullptr;
  }

  /// The CPU version has its own data in the host's memory. So an access counts
  /// if its instruction works on the buffer too, or if it is where no such data
  /// can be.
  bool isStray(const AccessTy &Use, const HomeTy &Owner) const {
    const auto *Code =
        Replay.Program.findSegment(reinterpret_cast<uintptr_t>(Use.Stack[0]));
    const DataTy &Data = Replay.Subject.Buffers[Owner.Buffer];
    if (Owner.Kind == HomeTy::DeviceAddress && Data.BackGuard)
      return true;
    const bool IsOnHeap =
        !Data.IsOnStack && !Replay.Program.findSegment(Owner.Range.Begin);
    const bool Touches = Use.Range.Begin == Owner.Range.End ||
                         Use.Range.End == Owner.Range.Begin;
    const bool IsBeforeThreads = Replay.HasThreads && Use.By.Turn == 1;
    const bool IsOfUser = Code && Code->IsOfUser;
    if (IsOfUser &&
        (IsOnHeap ? Touches && !IsBeforeThreads
                  : Replay.Subject.isOneVariable(Use.Range | Owner.Range)))
      return true;
    // A library's memcpy is used for all kinds of data.
    const size_t Depth = IsOfUser ? 1 : 2;
    return any_of(Uses, [&](const AccessTy &Other) {
      return Other.Watch == BufferBytes && Owner.Range & Other.Range &&
             (std::equal(Use.Stack, Use.Stack + Depth, Other.Stack) ||
              (IsOfUser && Replay.Subject.isOneExpression(Use, Other)));
    });
  }

  /// Compilers load ahead, so a read counts only if other bytes there change a
  /// result.
  bool matters(const AccessTy &Use) {
    if (Use.IsWrite)
      return true;
    Space.clear(ImageTy::Altered);
    for (const PieceTy &Piece : Space.getPieces())
      if (const RangeTy Hit = Piece.Range & Use.Range) {
        std::vector<char> Others = Space.get(ImageTy::Initial, Piece).vec();
        alterSurroundings(Replay, Piece, Others);
        const size_t Offset = Hit.Begin - Piece.Range.Begin;
        std::memcpy(
            &Space.set(ImageTy::Altered, Piece,
                       Space.get(ImageTy::Initial, Piece).data())[Offset],
            &Others[Offset], Hit.size());
      }
    return runAltered(Replay) == ConsequenceTy::Sure;
  }

  void report(const AccessTy &Use, const HomeTy &Margin, const HomeTy &Owner) {
    RangeTy Used;
    for (const AccessTy &Other : Uses)
      if (Margin.Range.contains(Other.Range) && Other.IsWrite == Use.IsWrite &&
          isStray(Other, Owner))
        Used = Used | Other.Range;
    addOutOfBounds(Replay, Use, Owner, Used);
  }

  ReplayTy &Replay;
  const WorkspaceTy &Space;
  std::vector<AccessTy> Uses;
};
} // namespace

void lookOutOfBounds(ReplayTy &Replay) { BoundsFinderTy(Replay).find(); }

} // namespace llvm::omp::target::force_sync::replay
