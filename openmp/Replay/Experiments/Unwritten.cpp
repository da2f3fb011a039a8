//===- Unwritten.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Looks for results that depend on memory which nothing has written.
//
//===----------------------------------------------------------------------===//

#include "Replay/Experiments/Alteration.h"

namespace llvm::omp::target::force_sync::replay {

void alterUnwritten(ReplayTy &Replay, const PieceTy &Piece,
                    MutableArrayRef<char> Bytes) {
  const HomeTy &Home = Replay.Space->getHome(Piece);
  if (!Home.holdsBuffer())
    return;
  const DataTy &Data = Replay.Subject.Buffers[Home.Buffer];
  if (!Data.UnwrittenWord)
    return;
  // A shorter run of marks may be the padding of a struct, which is copied
  // along.
  const size_t Size = Home.Range.size() < sizeof(uint64_t) ? sizeof(uint32_t)
                                                           : sizeof(uint64_t);
  const uint64_t Marks = Data.UnwrittenWord * 0x100000001,
                 Others = OtherWord * 0x100000001;
  const uintptr_t First = Data.toDevice(Home, Piece.Range.Begin);
  for (size_t At = -First % Size; At + Size <= Bytes.size(); At += Size)
    if (!std::memcmp(&Bytes[At], &Marks, Size)) {
      // Some become zeros, which is what a flag or an index may be taken for.
      constexpr size_t Period = 3;
      const uint64_t Word =
          Replay.End != EndTy::Finished ||
                  (First + At - Data.Device.Begin) / Size % Period == 1
              ? 0
              : Others;
      std::memcpy(&Bytes[At], &Word, Size);
    }
}

void lookForUnwrittenPrivates(ReplayTy &Replay) {
  const WorkspaceTy &Space = *Replay.Space;
  PlanTy Plan = Replay.getPlan();
  Plan.StackFill = OtherWord;
  if (Replay.End != EndTy::Finished || !Replay.HasThreads ||
      Replay.run(Plan).End != EndTy::Finished)
    return;
  for (const PieceTy &Piece : Space.getPieces())
    if (Space.getHome(Piece).holdsBuffer() && Replay.Results.empty())
      forEachDifference(
          Piece, Space.get(ImageTy::Baseline, Piece),
          Space.get(ImageTy::Latest, Piece),
          [&](uintptr_t, uint64_t One, uint64_t Other) {
            // Bytes that have only been copied may be the padding of a struct.
            bool IsComputed = false;
            for (uint64_t Byte = UINT8_MAX; Byte; Byte <<= CHAR_BIT)
              IsComputed |=
                  (One ^ Other) & Byte &&
                  (One & Byte || (Other ^ OtherWord * 0x100000001) & Byte);
            if (!IsComputed || (isAddress(One) && isAddress(Other)))
              return true;
            Replay.addResult(ResultTy::UninitializedPrivate, 0);
            return false;
          });
}

} // namespace llvm::omp::target::force_sync::replay
