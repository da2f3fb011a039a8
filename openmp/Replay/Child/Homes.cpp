//===- Homes.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Gives a child's kernel the device's bytes.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Homes.h"
#include "Replay/Child/Child.h"

#include <sys/mman.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync::replay::homes {

static size_t NumFilled;

/// Neighbours take one call together.
template <typename ItemTy>
static void forEachRunOfPages(ArrayRef<ItemTy> Items,
                              function_ref<void(RangeTy)> Visit) {
  RangeTy Run;
  for (const ItemTy &Item : Items) {
    const RangeTy Pages = Child.getPages(Item.Range);
    if (Run && (Pages.Begin > Run.End || Pages.Begin < Run.Begin))
      Visit(std::exchange(Run, {}));
    Run = Run | Pages;
  }
  if (Run)
    Visit(Run);
}

template <typename ItemTy>
static void protectAll(ArrayRef<ItemTy> Items, int Protection) {
  forEachRunOfPages(Items, [&](RangeTy Pages) {
    if (mprotect(Pages.getPointer(), Pages.size(), Protection))
      endChild(EndTy::NotStarted);
  });
}

static void fillHoles(RangeTy Pages) {
  if (!msync(Pages.getPointer(), Pages.size(), MS_ASYNC) ||
      mmap(Pages.getPointer(), Pages.size(), PROT_NONE,
           MAP_FIXED_NOREPLACE | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
           -1, 0) == Pages.getPointer())
    return;
  if (Pages.size() == Child.PageSize)
    endChild(EndTy::NotStarted);
  const uintptr_t Middle = Child.getPage(Pages.Begin + Pages.size() / 2);
  fillHoles({Pages.Begin, Middle});
  fillHoles({Middle, Pages.End});
}

void reserve() { forEachRunOfPages(Child.Space->getHomes(), fillHoles); }

static bool fillNewPieces() {
  const ArrayRef<PieceTy> New = Child.Space->getPieces().drop_front(NumFilled);
  NumFilled += New.size();
  protectAll(New, PROT_READ | PROT_WRITE);
  for (const PieceTy &Piece : New) {
    const ArrayRef<char> Bytes = Child.Space->get(Child.Plan->Input, Piece);
    if (Child.Space->getHome(Piece).isFilled() ||
        Child.Space->has(Child.Plan->Input, Piece))
      std::memcpy(Piece.Range.getPointer(), Bytes.data(), Bytes.size());
  }
  return !New.empty();
}

void install() {
  protectAll(Child.Space->getHomes(), PROT_NONE);
  fillNewPieces();
  // The system writes beside the thread's own record at any time.
  const RangeTy Thread = RangeTy::at(pthread_self() - 4096, 8192);
  for (const uintptr_t Address : {Thread.Begin, Thread.End})
    if (!Child.Space->findHomes(Child.getPages(Thread)).empty())
      fetch(Address);
}

bool fetch(uintptr_t Address) {
  const uintptr_t Chunk = Address & -WorkspaceTy::ChunkSize;
  bool HasRoom = false;
  if (write(Child.Socket, &Chunk, sizeof(Chunk)) != sizeof(Chunk) ||
      read(Child.Socket, &HasRoom, 1) != 1 || !HasRoom)
    endChild(EndTy::OutOfMemory);
  return fillNewPieces();
}

void saveResults() {
  const WorkspaceTy &Space = *Child.Space;
  Space.clear(Child.Plan->Output);
  protectAll(Space.getPieces(), PROT_READ);
  for (const PieceTy &Piece : Space.getPieces())
    if (std::memcmp(Piece.Range.getPointer(),
                    Space.get(ImageTy::Initial, Piece).data(),
                    Piece.Range.size()) != 0)
      Space.set(Child.Plan->Output, Piece, Piece.Range.getPointer());
}

} // namespace llvm::omp::target::force_sync::replay::homes
