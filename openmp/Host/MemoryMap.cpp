//===- MemoryMap.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The protection that the program's own pages have. Reading the kernel's list
// is slow, so it is read again only when there is cause.
//
//===----------------------------------------------------------------------===//

#include "Host/MemoryMap.h"
#include "Support/Memory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <atomic>
#include <sys/mman.h>

namespace llvm::omp::target::force_sync {

namespace memory_map {
namespace {
struct MappingTy {
  RangeTy Range;
  int Protection;
};
} // namespace

static constexpr int Plain = PROT_READ | PROT_WRITE;
static std::atomic<bool> IsCurrent{false};

void noteChange() { IsCurrent = false; }

/// Neighbours of one protection are joined.
static std::vector<MappingTy> readMappings() {
  std::vector<MappingTy> Mappings;
  const auto Text = MemoryBuffer::getFileAsStream("/proc/thread-self/maps");
  for (StringRef Line : split(Text ? (*Text)->getBuffer() : "", '\n')) {
    RangeTy Range;
    if (Line.consumeInteger(16, Range.Begin) || !Line.consume_front("-") ||
        Line.consumeInteger(16, Range.End) || Line.size() < 4)
      continue;
    const int Protection = (Line[1] == 'r' ? PROT_READ : 0) |
                           (Line[2] == 'w' ? PROT_WRITE : 0) |
                           (Line[3] == 'x' ? PROT_EXEC : 0);
    if (!Mappings.empty() && Mappings.back().Range.End == Range.Begin &&
        Mappings.back().Protection == Protection)
      Mappings.back().Range.End = Range.End;
    else
      Mappings.push_back({Range, Protection});
  }
  return Mappings;
}

std::optional<int> findProtection(RangeTy Pages) {
  static auto &Mappings = *new std::vector<MappingTy>;
  auto FindHolder = [&]() -> std::optional<int> {
    for (const MappingTy &Mapping : Mappings)
      if (Mapping.Range.contains(Pages))
        return Mapping.Protection;
    return std::nullopt;
  };
  // malloc maps plain memory without our knowledge. Other kinds are made by
  // calls that we wrap, but for executable stacks, which also grow.
  auto CastsDoubt = [&](const MappingTy &Mapping) {
    return Mapping.Protection == (Plain | PROT_EXEC) ||
           (Mapping.Protection != Plain && Mapping.Range & Pages);
  };
  if (IsCurrent.exchange(true)) {
    const bool IsWritable =
        isWritable(Pages.Begin) && isWritable(Pages.End - 1);
    if (IsWritable && none_of(Mappings, CastsDoubt))
      return Plain;
    if (!IsWritable && FindHolder() == PROT_READ)
      return PROT_READ;
  }
  Mappings = readMappings();
  IsCurrent = IsCurrent && !Mappings.empty();
  return FindHolder();
}

} // namespace memory_map

} // namespace llvm::omp::target::force_sync
