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
  SharingTy Sharing;
};
} // namespace

static constexpr int Plain = PROT_READ | PROT_WRITE;
static std::atomic<bool> IsCurrent{false};

void noteChange() { IsCurrent = false; }

/// Neighbours that are alike are joined.
static std::vector<MappingTy> readMappings() {
  std::vector<MappingTy> Mappings;
  const auto Text = MemoryBuffer::getFileAsStream("/proc/thread-self/maps");
  for (StringRef Line : split(Text ? (*Text)->getBuffer() : "", '\n')) {
    RangeTy Range;
    if (Line.consumeInteger(16, Range.Begin) || !Line.consume_front("-") ||
        Line.consumeInteger(16, Range.End) || Line.size() < 5)
      continue;
    const int Protection = (Line[1] == 'r' ? PROT_READ : 0) |
                           (Line[2] == 'w' ? PROT_WRITE : 0) |
                           (Line[3] == 'x' ? PROT_EXEC : 0);
    SharingTy Sharing =
        Line.ends_with("[stack]") ? SharingTy::Stack : SharingTy::Private;
    if (Line[4] == 's')
      Sharing = Line.contains(" /dev/zero") || Line.contains(" /dev/nvidia")
                    ? SharingTy::Anonymous
                    : SharingTy::Named;
    if (!Mappings.empty() && Mappings.back().Range.End == Range.Begin &&
        Mappings.back().Protection == Protection &&
        Mappings.back().Sharing == Sharing)
      Mappings.back().Range.End = Range.End;
    else
      Mappings.push_back({Range, Protection, Sharing});
  }
  return Mappings;
}

static std::vector<MappingTy> &getMappings() {
  static auto &Mappings = *new std::vector<MappingTy>;
  return Mappings;
}

static void readAnew() {
  IsCurrent = true;
  getMappings() = readMappings();
  if (getMappings().empty())
    IsCurrent = false;
}

/// Visits the mappings that \p Range touches. Returns whether they cover it.
static bool forEachIn(RangeTy Range,
                      function_ref<void(const MappingTy &)> Visit) {
  const std::vector<MappingTy> &Mappings = getMappings();
  size_t NumCovered = 0;
  for (auto Next = partition_point(Mappings,
                                   [&](const MappingTy &Mapping) {
                                     return Mapping.Range.End <= Range.Begin;
                                   });
       Next != Mappings.end() && Next->Range & Range; ++Next) {
    NumCovered += (Next->Range & Range).size();
    Visit(*Next);
  }
  return NumCovered == Range.size();
}

SharingTy findSharing(RangeTy Range) {
  SharingTy Sharing;
  auto Look = [&] {
    Sharing = SharingTy::Private;
    return forEachIn(Range, [&](const MappingTy &Mapping) {
      Sharing = std::max(Sharing, Mapping.Sharing);
    });
  };
  // Shared memory may have been unmapped since, and its place taken.
  if (IsCurrent && Look() && Sharing < SharingTy::Anonymous)
    return Sharing;
  readAnew();
  Look();
  return getMappings().empty() ? SharingTy::Named : Sharing;
}

std::optional<int> findProtection(RangeTy Pages) {
  const std::vector<MappingTy> &Mappings = getMappings();
  auto FindHolder = [&]() -> std::optional<int> {
    std::optional<int> Common;
    bool IsMixed = false;
    const bool IsCovered = forEachIn(Pages, [&](const MappingTy &Mapping) {
      IsMixed |= Common.value_or(Mapping.Protection) != Mapping.Protection;
      Common = Mapping.Protection;
    });
    return IsCovered && !IsMixed ? Common : std::nullopt;
  };
  // malloc maps plain memory without our knowledge. Other kinds are made by
  // calls that we wrap, but for executable stacks, which also grow.
  auto CastsDoubt = [&](const MappingTy &Mapping) {
    return Mapping.Protection == (Plain | PROT_EXEC) ||
           (Mapping.Protection != Plain && Mapping.Range & Pages);
  };
  if (IsCurrent) {
    const bool IsWritable =
        isWritable(Pages.Begin) && isWritable(Pages.End - 1);
    if (IsWritable && none_of(Mappings, CastsDoubt))
      return Plain;
    if (!IsWritable && FindHolder() == PROT_READ)
      return PROT_READ;
  }
  readAnew();
  return FindHolder();
}

} // namespace memory_map

} // namespace llvm::omp::target::force_sync
