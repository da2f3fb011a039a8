//===- Memory.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The memory that the CUDA driver double gives out.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <utility>

namespace cuda_double {

/// NVIDIA's driver aligns a block to the first, and a large one to the second.
constexpr size_t Granule = 512, LargePage = 2 << 20;
constexpr size_t ArenaSize = size_t{1} << 38;

int getSetting(const char *Name, int Default) {
  const char *Value = getenv(Name);
  return Value ? atoi(Value) : Default;
}

static char *map(size_t Size, int Protection, int Sharing) {
  void *Start = mmap(nullptr, Size, Protection,
                     Sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return Start == MAP_FAILED ? nullptr : static_cast<char *>(Start);
}

MemoryTy::MemoryTy()
    : Capacity(static_cast<size_t>(getSetting("CUDA_DOUBLE_MIB", 80 << 10))
               << 20),
      IsAlwaysOpen(getSetting("CUDA_DOUBLE_LARGE_BAR", 0)),
      Arena(map(ArenaSize + LargePage, PROT_NONE, MAP_PRIVATE)) {
  Arena += -reinterpret_cast<uintptr_t>(Arena) % LargePage;
  // Each operation opens and closes it all, at a cost for each page in use.
  madvise(Arena, ArenaSize, MADV_HUGEPAGE);
}

/// As on a GPU, what lies a little past the last block can be reached.
void MemoryTy::protect() const {
  mprotect(Arena, Top + -Top % LargePage + LargePage,
           NumOpeners || IsAlwaysOpen ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void *MemoryTy::allocate(size_t Size, MemoryKindTy Kind) {
  char *Base = nullptr;
  if (Kind != MemoryKindTy::Device) {
    Base = map(Size, PROT_READ | PROT_WRITE, MAP_SHARED);
  } else if (const size_t At =
                 Top + -Top % (Size < LargePage ? Granule : LargePage);
             Size <= Capacity - InUse && At + Size + LargePage <= ArenaSize) {
    Base = Arena + At;
    Top = At + Size;
    InUse += Size;
    protect();
  }
  if (Base)
    Blocks[Base] = {Base, Size, Kind};
  return Base;
}

void MemoryTy::adopt(void *Base, size_t Size) {
  auto *Start = static_cast<char *>(Base);
  Blocks[Start] = {Start, Size, MemoryKindTy::Registered};
}

bool MemoryTy::free(void *Base) {
  const auto Found = Blocks.find(static_cast<char *>(Base));
  if (Found == Blocks.end() || std::exchange(Found->second.IsFreed, true))
    return false;
  if (Found->second.Kind == MemoryKindTy::Device)
    InUse -= Found->second.Size;
  else if (Found->second.Kind == MemoryKindTy::Registered)
    Blocks.erase(Found);
  return true;
}

const BlockTy *MemoryTy::find(const void *Address) const {
  const auto *Byte = static_cast<const char *>(Address);
  const auto Next = Blocks.upper_bound(Byte);
  if (Next == Blocks.begin())
    return nullptr;
  const BlockTy &Block = std::prev(Next)->second;
  return Byte < Block.Base + Block.Size ? &Block : nullptr;
}

const BlockTy *MemoryTy::findLive(const void *Address) const {
  const BlockTy *Block = find(Address);
  return Block && !Block->IsFreed ? Block : nullptr;
}

size_t MemoryTy::countLive() const {
  return std::count_if(Blocks.begin(), Blocks.end(),
                       [](const auto &Entry) { return !Entry.second.IsFreed; });
}

bool MemoryTy::reachesFreed(const void *Word, bool FollowPointers) const {
  const BlockTy *Block = find(Word);
  if (!Block)
    return false;
  // A launch environment is small, and points at the reduction's buffer.
  const size_t Scanned = FollowPointers ? std::min<size_t>(Block->Size, 64) : 0;
  for (size_t At = 0; At + sizeof(Word) <= Scanned; At += sizeof(Word)) {
    std::memcpy(static_cast<void *>(&Word), Block->Base + At, sizeof(Word));
    if (reachesFreed(Word, /*FollowPointers=*/false))
      return true;
  }
  return Block->IsFreed;
}

} // namespace cuda_double
