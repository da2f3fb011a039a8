//===- HeapWalk.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the block of glibc's heap that holds an address.
//
//===----------------------------------------------------------------------===//

#include "Host/Libraries/HeapWalk.h"
#include "Host/Pages.h"
#include "Support/Memory.h"
#include "Support/Symbolizer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <dlfcn.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync::heap {

/// A block follows a header of two words, of which the second has its size and
/// three flags. It may also use the first word of the next header.
static constexpr size_t Word = sizeof(size_t), HeaderSize = 2 * Word;
static constexpr size_t PreviousIsInUse = 1, IsMapped = 2, Flags = 7;

static uintptr_t findStartOfHeap() {
  const auto File = MemoryBuffer::getFileAsStream("/proc/self/stat");
  if (!File || !findModule(dlsym(RTLD_DEFAULT, "malloc"), "program")
                    .Module.contains("/libc.so"))
    return 0;
  // The field start_brk is the 45th after the name, which may hold anything.
  constexpr size_t Place = 44;
  SmallVector<StringRef, 64> Fields;
  SplitString((*File)->getBuffer().rsplit(')').second, Fields);
  uintptr_t Start = 0;
  return Fields.size() > Place && !Fields[Place].getAsInteger(10, Start)
             ? alignTo(Start, HeaderSize)
             : 0;
}

/// A large block has pages of its own, and starts just after their start.
static RangeTy findMappedBlock(uintptr_t Address) {
  constexpr size_t Smallest = 128 << 10;
  const size_t Page = getpagesize();
  size_t Header[2];
  if (Address % Page != HeaderSize ||
      !readSafely(Address - HeaderSize, Header) || Header[0] ||
      Header[1] % Page != IsMapped || Header[1] < Smallest)
    return {};
  const RangeTy Block = RangeTy::at(Address, (Header[1] & ~Flags) - HeaderSize);
  return isReadable(Block.End - 1) ? Block : RangeTy();
}

static RangeTy walk(RangeTy Heap, uintptr_t Address) {
  // The heap is read in parts, which are so small that none spans two pages.
  constexpr size_t MaxSteps = 200000, Part = 4096;
  size_t Words[Part / Word];
  uintptr_t Loaded = 0;
  auto ReadSize = [&](uintptr_t Header) -> size_t {
    const uintptr_t At = Header + Word, Start = At & -Part;
    if (!Heap.contains(At) || (Start != Loaded && !readSafely(Start, Words)))
      return 0;
    Loaded = Start;
    return Words[At % Part / Word];
  };
  uintptr_t Header = Heap.Begin;
  for (size_t Step = 0; Step < MaxSteps; ++Step) {
    const size_t Size = ReadSize(Header) & ~Flags;
    if (!Size || Size % HeaderSize || Size > Heap.End - Header)
      break;
    if (const RangeTy Block{Header + HeaderSize, Header + Size + Word};
        Address < Block.End)
      return Block.contains(Address) &&
                     ReadSize(Header + Size) & PreviousIsInUse
                 ? Block
                 : RangeTy();
    Header += Size;
  }
  return {};
}

RangeTy walkToBlock(uintptr_t Address) {
  static const uintptr_t Start = findStartOfHeap();
  const RangeTy Heap{Start, reinterpret_cast<uintptr_t>(sbrk(0))};
  if (!Start)
    return {};
  if (!Heap.contains(Address))
    return findMappedBlock(Address);
  // Another thread may change the headers under a walk, but not twice alike.
  const RangeTy Block = walk(Heap, Address);
  return Block && Block == walk(Heap, Address) ? Block : RangeTy();
}

RangeTy findOwnPages(RangeTy Range) {
  constexpr uintptr_t Flags = 7, IsMapped = 2, Least = 128 << 10;
  struct {
    uintptr_t Lead, SizeAndFlags;
  } Header;
  if (Range.size() < Least / 2 ||
      !readSafely(Range.Begin - sizeof(Header), Header) ||
      (Header.SizeAndFlags & Flags) != IsMapped)
    return {};
  const uintptr_t Start = Range.Begin - sizeof(Header);
  const RangeTy Pages{Start - Header.Lead,
                      Start + (Header.SizeAndFlags & ~Flags)},
      Wanted = pages::roundOut(Range);
  // An aligned block has asked for more than it needs.
  return pages::roundOut(Pages) == Pages && Pages.contains(Wanted) &&
                 Pages.size() - Wanted.size() <= Header.Lead + pages::getSize()
             ? Wanted
             : RangeTy();
}

} // namespace llvm::omp::target::force_sync::heap
