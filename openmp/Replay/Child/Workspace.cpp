//===- Workspace.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The memory that a replay shares with its children.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Workspace.h"

#include "llvm/Support/MathExtras.h"

#include <sys/mman.h>

namespace llvm::omp::target::force_sync::replay {

static size_t roundToChunks(size_t Size) {
  return alignTo(Size, WorkspaceTy::ChunkSize);
}

WorkspaceTy *WorkspaceTy::create(ArrayRef<HomeTy> Homes, uint64_t MaxBytes) {
  constexpr size_t TeamStackSize = 16 << 20;
  const size_t HomesAt = roundToChunks(sizeof(WorkspaceTy));
  const size_t PiecesAt = HomesAt + Homes.size() * sizeof(HomeTy);
  const size_t ImagesAt = roundToChunks(PiecesAt + MaxPieces * sizeof(PieceTy));
  const size_t ImageSize = roundToChunks(MaxPieces + MaxBytes);
  const size_t OutcomeAt = ImagesAt + NumImages * ImageSize;
  const size_t Size = OutcomeAt + roundToChunks(sizeof(OutcomeTy));
  auto Map = [](size_t Size, int Sharing) {
    void *Memory = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                        Sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return static_cast<char *>(Memory == MAP_FAILED ? nullptr : Memory);
  };
  char *Memory = Map(Size, MAP_SHARED);
  char *Stack = Memory ? Map(TeamStackSize, MAP_PRIVATE) : nullptr;
  if (!Stack) {
    if (Memory)
      munmap(Memory, Size);
    return nullptr;
  }
  mprotect(Stack, ChunkSize, PROT_NONE);
  auto *Space = new (Memory) WorkspaceTy;
  // Its pages are touched only as far as they are used, and zeros will do.
  Space->Outcome = reinterpret_cast<OutcomeTy *>(Memory + OutcomeAt);
  Space->TeamStack = RangeTy::of(Stack, TeamStackSize);
  Space->Homes = reinterpret_cast<HomeTy *>(Memory + HomesAt);
  Space->Pieces = reinterpret_cast<PieceTy *>(Memory + PiecesAt);
  Space->Images = Memory + ImagesAt;
  Space->NumHomes = Homes.size();
  Space->ImageSize = ImageSize;
  Space->Size = Size;
  copy(Homes, Space->Homes);
  return Space;
}

void WorkspaceTy::destroy() {
  munmap(TeamStack.getPointer(), TeamStack.size());
  munmap(this, Size);
}

ArrayRef<HomeTy> WorkspaceTy::findHomes(RangeTy Range) const {
  const HomeTy *First = partition_point(getHomes(), [&](const HomeTy &Home) {
    return Home.Range.End <= Range.Begin;
  });
  return ArrayRef(First, getHomes().end()).take_while([&](const HomeTy &Home) {
    return Home.Range.Begin < Range.End;
  });
}

const HomeTy *WorkspaceTy::findHome(uintptr_t Address) const {
  const ArrayRef<HomeTy> Found = findHomes(RangeTy::at(Address, 1));
  return Found.empty() ? nullptr : Found.data();
}

const PieceTy *WorkspaceTy::findPiece(uintptr_t Address) const {
  for (const PieceTy &Piece : getPieces())
    if (Piece.Range.contains(Address))
      return &Piece;
  return nullptr;
}

char *WorkspaceTy::set(ImageTy Image, const PieceTy &Piece,
                       const char *Bytes) const {
  char *Place = getBytes(Image) + Piece.Offset;
  std::memmove(Place, Bytes, Piece.Range.size());
  getFlags(Image)[&Piece - Pieces] = true;
  return Place;
}

void WorkspaceTy::clear(ImageTy Image) const {
  std::memset(getFlags(Image), 0, NumPieces);
}

bool WorkspaceTy::fetch(uintptr_t Chunk, ReaderTy Read) {
  const RangeTy Wanted = RangeTy::at(Chunk, ChunkSize);
  for (const HomeTy &Home : findHomes(Wanted)) {
    const RangeTy Range = Home.Range & Wanted;
    if (NumPieces == MaxPieces ||
        MaxPieces + NumBytes + Range.size() > ImageSize ||
        !Read(Home, Range, getBytes(ImageTy::Initial) + NumBytes))
      return false;
    Pieces[NumPieces++] = {Range, static_cast<uint32_t>(&Home - Homes),
                           NumBytes};
    NumBytes += alignTo(Range.size(), sizeof(uint64_t));
  }
  return true;
}

void WorkspaceTy::forgetPieces() {
  for (const ImageTy Image :
       {ImageTy::Altered, ImageTy::Baseline, ImageTy::Latest})
    clear(Image);
  NumPieces = NumBytes = 0;
}

bool WorkspaceTy::protectAllBut(ImageTy Output) const {
  const RangeTy All =
      RangeTy::of(this, Images + NumImages * ImageSize -
                            reinterpret_cast<const char *>(this));
  return !mprotect(All.getPointer(), All.size(), PROT_READ) &&
         !mprotect(getFlags(Output), ImageSize, PROT_READ | PROT_WRITE);
}

} // namespace llvm::omp::target::force_sync::replay
