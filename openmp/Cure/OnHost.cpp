//===- OnHost.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// --on-host: chosen kernels run on the CPU.
//
//===----------------------------------------------------------------------===//

#include "Cure/OnHost.h"
#include "Buffers/Drivers.h"
#include "Core/Fallback.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

bool OnHostCureTy::isSelected(SiteTy &Site) {
  if (List.isEmpty())
    return false;
  const auto [Known, IsNew] = Selected.try_emplace(&Site);
  if (IsNew)
    Known->second = List.matchSite(Notes.locate(Site));
  return Known->second;
}

std::string OnHostCureTy::findObstacle(const LaunchRequestTy &Request,
                                       const CuredConstructTy &Construct,
                                       ArrayRef<uintptr_t> Mapped) const {
  const MapListTy &Maps = Construct.Maps;
  if (Maps.IsUnknown)
    return "its arguments cannot be read";
  if (!findFallback(Request.ReturnAddress))
    return "it was compiled with no fallback, as by -fopenmp-offload-mandatory";
  auto IsOfDevice = [&](uintptr_t Word) {
    return Buffers.find(Word) ||
           (PlausibleAddresses.contains(Word) &&
            drivers::classify(Word) == drivers::MemoryKindTy::OfDevice &&
            !isReadable(Word));
  };
  for (size_t I = 0; I < Maps.Count; ++I) {
    const RangeTy Item = RangeTy::of(Maps.Pointers[I], Maps.Sizes[I]);
    // The fallback gets the host's bytes of a struct, with whatever is in them.
    uintptr_t Words[128] = {};
    const bool HasWords = !(Maps.Types[I] & MapListTy::Literal) &&
                          Item.size() <= sizeof(Words) &&
                          readSafely(Item, Words);
    if (IsOfDevice(Item.Begin) || (HasWords && any_of(Words, IsOfDevice)))
      return "it is given a device pointer";
    if (const BufferRefTy &Buffer = Buffers.find(Mapped[I]);
        Mapped[I] && Mapped[I] != Item.Begin && !(Buffer && Buffer->Host))
      return "its data is associated with memory that the program manages";
  }
  for (const ReachedBufferTy &Reached : Construct.Reach)
    if (!Mirror.canCarry(*Reached.Buffer))
      return "the host has no copy of " + Notes.describe(*Reached.Buffer);
  return "";
}

bool OnHostCureTy::apply(const LaunchRequestTy &Request,
                         const CuredConstructTy &Construct,
                         ArrayRef<uintptr_t> Mapped) {
  if (const std::string Obstacle = findObstacle(Request, Construct, Mapped);
      !Obstacle.empty()) {
    Notes.noteLeftOut("the kernel at " + Notes.describe(Construct.Site) +
                      " stays on the device, as " + Obstacle);
    return false;
  }
  for (const ReachedBufferTy &Reached : Construct.Reach) {
    Mirror.upload(Construct, Reached, /*IsForced=*/true);
    Mirror.download(Construct, Reached, /*IsForced=*/true);
  }
  Written[&Construct.Thread] = Construct.Reach;
  Notes.noteApplied(CureKindTy::Host, Construct.Site, nullptr);
  return true;
}

void OnHostCureTy::carryResultsBack(const CuredConstructTy &Construct) {
  for (const auto &[_, Reach] : Written)
    for (const ReachedBufferTy &Reached : Reach)
      Mirror.upload(Construct, Reached, /*IsForced=*/true);
  // Another thread's fallback may still be running.
  Written.erase(&Construct.Thread);
}

} // namespace llvm::omp::target::force_sync
