//===- WatchpointPlan.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Chooses the few bytes that get a watchpoint.
//
//===----------------------------------------------------------------------===//

#include "Host/WatchpointPlan.h"

namespace llvm::omp::target::force_sync {

/// Returns the widest block round \p Address that lies in \p Edge. For reads,
/// each four bytes of it must have changed, since a hit does not always say
/// which of them were read.
static WatchpointTy widen(const WatchTy &Watch, RangeTy Edge, uintptr_t Address,
                          bool CatchesReads) {
  for (uintptr_t Size = 8;; Size /= 2) {
    const RangeTy Block = RangeTy::at(Address & -Size, Size);
    const bool HasIdleHalf =
        CatchesReads && Size == 8 &&
        !(Watch.findChanged({Block.Begin, Block.Begin + 4}) &&
          Watch.findChanged({Block.Begin + 4, Block.End}));
    if (Size == 1 || (Edge.contains(Block) && !HasIdleHalf))
      return {Block, CatchesReads};
  }
}

/// Returns the blocks that hold all the changed bytes of the edges, or nothing
/// if they are more than one watch's share.
static std::optional<SmallVector<WatchpointTy, 2>>
findCover(const WatchTy &Watch) {
  SmallVector<WatchpointTy, 2> Blocks;
  for (const RangeTy Edge : Watch.Edges)
    for (RangeTy Rest = Watch.findChanged(Edge); Rest;
         Rest = Watch.findChanged({Blocks.back().Range.End, Edge.End})) {
      if (Blocks.size() == watchpoints::Count / 2)
        return std::nullopt;
      Blocks.push_back(widen(Watch, Edge, Rest.Begin, /*CatchesReads=*/true));
    }
  return Blocks;
}

/// A loop over the buffer meets its first bytes, and a look at its end the
/// last.
static WatchpointTy findEnd(const WatchTy &Watch, bool IsLast) {
  const RangeTy Edge = Watch.Edges[IsLast && Watch.Pages ? 1 : 0];
  if (!Edge)
    return {};
  const RangeTy Changed = Watch.findChanged(Edge);

  const RangeTy Wanted = Changed ? Changed : Edge;
  return widen(Watch, Edge, IsLast ? Wanted.End - 1 : Wanted.Begin,
               /*CatchesReads=*/Changed.size() != 0);
}

WatchpointPlanTy::WatchpointPlanTy(ArrayRef<const WatchTy *> Candidates) {
  // A watch that lasts gets only what the others leave.
  SmallVector<const WatchTy *> Groups[2];
  for (const WatchTy *Watch : Candidates)
    Groups[Watch->Lasting != nullptr].push_back(Watch);
  for (const ArrayRef<const WatchTy *> Group : Groups)
    serve(Group);
}

void WatchpointPlanTy::serve(ArrayRef<const WatchTy *> Candidates) {
  for (const WatchTy *Watch : Candidates)
    for (const RangeTy Edge : Watch->Edges)
      if (Watch->Lasting && Edge.contains(Watch->Lasting->Suspect) &&
          Chosen.size() < watchpoints::Count)
        add(widen(*Watch, Edge, Watch->Lasting->Suspect,
                  /*CatchesReads=*/false));
  // A result that fits is covered in full, so that it needs no following.
  for (const WatchTy *Watch : Candidates)
    if (const auto Cover = findCover(*Watch);
        Cover && Chosen.size() + Cover->size() <= watchpoints::Count)
      for (const WatchpointTy &Block : *Cover)
        add(Block);
  // Reads come before writes, since a write is also found by comparing.
  for (const bool IsLast : {false, true})
    for (const bool CatchesReads : {true, false})
      for (const WatchTy *Watch : Candidates)
        if (Chosen.size() < watchpoints::Count)
          if (const WatchpointTy End = findEnd(*Watch, IsLast);
              End.Range && End.CatchesReads == CatchesReads)
            add(End);
}

bool WatchpointPlanTy::has(const WatchpointTy &Watchpoint) const {
  return any_of(Chosen, [&](const WatchpointTy &Other) {
    return Other.Range.contains(Watchpoint.Range) &&
           Other.CatchesReads >= Watchpoint.CatchesReads;
  });
}

void WatchpointPlanTy::add(const WatchpointTy &Watchpoint) {
  if (!has(Watchpoint))
    Chosen.push_back(Watchpoint);
}

bool WatchpointPlanTy::coversReadsOf(const WatchTy &Watch) const {
  const auto Cover = findCover(Watch);
  return Cover &&
         all_of(*Cover, [&](const WatchpointTy &Block) { return has(Block); });
}

bool WatchpointPlanTy::coversScalar(const WatchTy &Watch) const {
  return Watch.Range.size() <= sizeof(double) && coversReadsOf(Watch) &&
         any_of(Chosen, [&](const WatchpointTy &Block) {
           return static_cast<bool>(Block.Range & Watch.Range);
         });
}

} // namespace llvm::omp::target::force_sync
