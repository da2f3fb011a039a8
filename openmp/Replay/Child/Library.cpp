//===- Library.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The stand-in for a kernel's heap and its output. The real ones have locks,
// which a thread that is gone may hold.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/StandIn.h"

#include "llvm/Support/MathExtras.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
/// This comes just before each block.
struct BlockHeadTy {
  BlockHeadTy *Previous;
  uintptr_t End;
  bool IsFree;
};
} // namespace

static RangeTy Heap;
static BlockHeadTy *LastBlock;

void *allocateForKernel(size_t Size, size_t Alignment) {
  constexpr size_t HeapSize = 128 << 20;
  if (!Heap)
    Heap = RangeTy::of(allocateInChild(HeapSize), HeapSize);
  const RangeTy Block = RangeTy::at(
      alignTo((LastBlock ? LastBlock->End : Heap.Begin) + sizeof(BlockHeadTy),
              std::max(Alignment, alignof(std::max_align_t))),
      Size);
  if (!Heap.contains(Block))
    endChild(EndTy::OutOfMemory);
  LastBlock = new (Block.getPointer() - sizeof(BlockHeadTy))
      BlockHeadTy{LastBlock, Block.End, false};
  Child.Outcome->KeepsHeap = true;
  return Block.getPointer();
}

/// A block is used again once all that came after it are free too.
static void freeForKernel(void *Block) {
  if (Heap.contains(reinterpret_cast<uintptr_t>(Block)))
    static_cast<BlockHeadTy *>(Block)[-1].IsFree = true;
  while (LastBlock && LastBlock->IsFree)
    LastBlock = LastBlock->Previous;
  Child.Outcome->KeepsHeap = LastBlock != nullptr;
}

static void *allocateZeros(size_t Count, size_t Size) {
  Size = SaturatingMultiply(Count, Size);
  return std::memset(allocateForKernel(Size, 1), 0, Size);
}

void addLibraryFunctions(StandInTableTy &Table) {
  Table.add(
      {"malloc", "_Znwm", "_Znam", "omp_alloc"},
      +[](size_t Size) { return allocateForKernel(Size, 1); });
  Table.add({"calloc", "omp_calloc"}, allocateZeros);
  Table.add(
      {"aligned_alloc", "omp_aligned_alloc"},
      +[](size_t Alignment, size_t Size) {
        return allocateForKernel(Size, Alignment);
      });
  Table.add({"free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm", "omp_free"},
            freeForKernel);
  Table.add(
      {"__kmpc_alloc"},
      +[](int32_t, size_t Size) { return allocateForKernel(Size, 1); });
  Table.add(
      {"__kmpc_aligned_alloc"}, +[](int32_t, size_t Alignment, size_t Size) {
        return allocateForKernel(Size, Alignment);
      });
  Table.add(
      {"__kmpc_free"}, +[](int32_t, void *Block) { freeForKernel(Block); });
  Table.add(
      {"__kmpc_init_allocator", "__kmpc_destroy_allocator"},
      +[] { return uintptr_t{1}; });
  Table.add(
      {"printf", "__printf_chk", "fprintf", "__fprintf_chk", "puts", "fputs",
       "putchar", "fputc", "fwrite", "fflush"},
      +[] { return 0; });
  Table.add(
      {"abort", "exit", "__assert_fail"}, +[] { endChild(EndTy::Crashed); });
}

} // namespace llvm::omp::target::force_sync::replay
