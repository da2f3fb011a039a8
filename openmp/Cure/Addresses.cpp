//===- Addresses.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells a pointer in the program's data from a number.
//
//===----------------------------------------------------------------------===//

#include "Cure/Addresses.h"
#include "Buffers/Drivers.h"
#include "Host/Pages.h"
#include "Support/Memory.h"

#include <sys/auxv.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

memory_map::SharingTy findSharing(RangeTy Host) {
  using memory_map::SharingTy;
  SharingTy Sharing;
  {
    const GuardTy Guard(SystemLock);
    Sharing = memory_map::findSharing(Host);
  }
  return Sharing == SharingTy::Anonymous && drivers::classify(Host.Begin) !=
                                                drivers::MemoryKindTy::Ordinary
             ? SharingTy::Private
             : Sharing;
}

RangeTy AddressFinderTy::getHull() {
  if (!Regions.empty())
    return Hull;
  auto Add = [&](RangeTy Known) {
    constexpr uintptr_t Near = uintptr_t{1} << 38;
    // An address of four bytes cannot be told from a number.
    if (Known.End >> 32)
      Hull = Hull |
             Regions.emplace_back(RangeTy{
                 Known.Begin - std::min(Known.Begin, Near), Known.End + Near});
  };
  Add(RangeTy::of(sbrk(0), 1));
  // Libraries and large blocks lie between the dynamic linker and the stack, or
  // just below.
  static const RangeTy Linker = RangeTy::at(getauxval(AT_BASE), 1);
  Add(Linker | RangeTy::of(this, 1));
  const GuardTy Guard(ModelLock);
  const DeviceRangeTy OfBuffers = Tracker.Buffers.getHull();
  Add(RangeTy::at(OfBuffers.flatten().Begin, 1));
  Add(RangeTy::at(OfBuffers.flatten().End, 1));
  return Hull;
}

/// Most words that could be a pointer are far from all the memory that there
/// is, and this spares them a lock and a system call.
bool AddressFinderTy::isNearMemory(uintptr_t Word) {
  return getHull().contains(Word) &&
         any_of(Regions, [&](RangeTy Region) { return Region.contains(Word); });
}

bool AddressFinderTy::isOfBuffer(uintptr_t Word) {
  if (LastBuffer.contains(Word))
    return true;
  const GuardTy Guard(ModelLock);
  const BufferRefTy Last =
      Tracker.Buffers.findNeighbours(DeviceAddressTy(Word)).second;
  if (Last)
    LastBuffer =
        RangeTy::at(Last->Range.flatten().Begin, Last->Range.size() + 1);
  return LastBuffer.contains(Word);
}

bool AddressFinderTy::isOfDevice(uintptr_t Word) {
  return isOfBuffer(Word) ||
         (isNearMemory(Word) &&
          drivers::classify(Word) == drivers::MemoryKindTy::OfDevice &&
          !isReadable(Word));
}

bool AddressFinderTy::isAddress(uintptr_t Word) {
  if (LastPage.contains(Word))
    return true;
  if (Word == LastNumber || !isNearMemory(Word))
    return false;
  if (isOfDevice(Word))
    return true;
  const RangeTy Byte = RangeTy::at(Word, 1);
  if (!isOfHost(Word) && !isReadable(Word - 1)) {
    LastNumber = Word;
    return false;
  }
  LastPage = pages::roundOut(Byte);
  return true;
}

} // namespace llvm::omp::target::force_sync
