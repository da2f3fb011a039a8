//===- Unified.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes what one kernel does in the host's own memory.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Unified.h"
#include "Host/HostThread.h"
#include "Host/Libraries/HeapBlocks.h"
#include "Host/Libraries/PendingCalls.h"
#include "Support/LoadedObject.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

/// Returns what follows \p Address in a module's data or in the calling
/// thread's stack. With \p IsConstant, nobody can write there.
static RangeTy findRestOfSegment(uintptr_t Address, bool &IsConstant) {
  const auto [Low, High] = getStackBounds();
  RangeTy Found;
  if (RangeTy{Low, High}.contains(Address))
    return {Address, High};
  forEachLoadedObject([&](const dl_phdr_info &Info) {
    for (const auto &Segment : ArrayRef(Info.dlpi_phdr, Info.dlpi_phnum))
      if (const RangeTy Range =
              RangeTy::at(Info.dlpi_addr + Segment.p_vaddr, Segment.p_memsz);
          Segment.p_type == PT_LOAD && Range.contains(Address)) {
        Found = {Address, Range.End};
        IsConstant = !(Segment.p_flags & PF_W);
      }
  });
  return Found;
}

void UnifiedObserverTy::noteGap(GapTy Gap, const NameTy *Variable) {
  const GuardTy Guard(ModelLock);
  Model.Findings.noteGap(Gap, Construct.Place.Site, Variable);
}

void UnifiedObserverTy::addExtent(const HostItemTy &Item) {
  const uintptr_t Address = Item.Range.Begin;
  if (Item.Kind == HostItemTy::Section)
    return void(Extents.push_back({Item, Item.Range, Item.Range}));
  if (const RangeTy Block = heap::findBlock(Address))
    return void(Extents.push_back({Item, Block, {Address, Block.End}}));
  if (Item.Kind == HostItemTy::Word)
    return;
  bool IsConstant = false;
  const RangeTy Rest = findRestOfSegment(Address, IsConstant);
  if (!Rest)
    noteGap(GapTy::KernelOnHostMemory, Item.Variable);
  else if (!IsConstant)
    Extents.push_back({Item, Rest, {}, /*IsOpenEnded=*/true});
}

/// Several arguments may lead into one block. Each gets the bytes from its own
/// address up to the next one's, so that a finding has the right name.
void UnifiedObserverTy::keepExtentsApart() {
  sort(Extents, [](const ExtentTy &One, const ExtentTy &Other) {
    return std::tie(One.Item.Range.Begin, One.Item.Kind) <
           std::tie(Other.Item.Range.Begin, Other.Item.Kind);
  });
  ExtentTy *Last = nullptr;
  for (ExtentTy &Next : Extents) {
    const uintptr_t Address = Next.Item.Range.Begin;
    if (Last && Last->Compared.End > Next.Compared.Begin) {
      if (Last->Compared.contains(Next.Compared) &&
          (Last->Item.Kind == HostItemTy::Section ||
           Last->Item.Range.Begin == Address)) {
        Next.Compared = {};
        continue;
      }
      // A section says how much of its block the kernel is to use.
      if (Last->Item.Kind == HostItemTy::Section &&
          Last->Compared.contains(Address)) {
        Next.Compared.Begin = Last->Compared.End;
        Next.Read = {};
      } else {
        Last->Compared.End = std::min(Last->Compared.End, Address);
        Next.Compared.Begin = std::max(Next.Compared.Begin, Last->Compared.End);
      }
    }
    Last = &Next;
  }
  erase_if(Extents, [](const ExtentTy &Extent) { return !Extent.Compared; });
}

/// A small argument, such as a struct or an array's descriptor, leads on to the
/// blocks that it points to.
void UnifiedObserverTy::findExtents(SmallVector<HostItemTy, 0> Items) {
  const size_t NumArguments = Items.size();
  for (size_t I = 0; I < Items.size(); ++I) {
    if (Extents.size() == limits::BuffersOfAKernel) {
      noteGap(GapTy::TooManyBuffers, nullptr);
      break;
    }
    const size_t NumBefore = Extents.size();
    addExtent(Items[I]);
    if (I >= NumArguments || Extents.size() == NumBefore)
      continue;
    char Bytes[limits::PointerSearchBytes];
    if (const RangeTy Read = Extents.back().Read;
        Read && Read.size() <= sizeof(Bytes) && readSafely(Read, Bytes))
      addWordsOf({Bytes, Read.size()}, Items[I].Variable, Items);
  }
  keepExtentsApart();
}

void UnifiedObserverTy::begin(ArrayRef<HostItemTy> Items, bool IsSampled) {

  {
    const GuardTy Guard(ModelLock);
    if (!Construct.canRace())
      return;
  }
  // A GPU that meets a protected page takes that for a fault of the kernel's.
  {
    WatcherTy &Watcher = Construct.Watcher;
    const GuardTy Guard(SystemLock);
    Watcher.suspendForDownload(RangeTy::everything(), this);
    HasSuspendedWatches = true;
  }
  IsAlone = !HostThreadTy::get().areOthersRunning();
  findExtents(SmallVector<HostItemTy, 0>(Items));
  size_t NumBytes = 0;
  for (ExtentTy &Extent : Extents) {
    const size_t Size = Extent.Compared.size();
    if (!IsSampled && Size > limits::AlwaysComparedInPlace) {
      noteGap(GapTy::ComparedNowAndThen, Extent.Item.Variable);
      continue;
    }
    char *Room = Extent.Before.allocate(Size, Construct.Tracker.Host.Snapshots);
    if (!Room) {
      noteGap(GapTy::TooLargeToCompare, Extent.Item.Variable);
    } else if (!readSafely(Extent.Compared, Room)) {
      noteGap(GapTy::KernelOnHostMemory, Extent.Item.Variable);
      Extent.Before = {};
    }
    NumBytes += Size;
  }
  const GuardTy Guard(ModelLock);
  Model.Sampler.countComparison(NumBytes);
}

void UnifiedObserverTy::noteAccess(const ExtentTy &Extent) {
  const RangeTy Compared = Extent.Compared;
  // Another thread may have freed what the kernel only seemed to reach.
  const std::unique_ptr<char[]> After(new char[Compared.size()]);
  if (!readSafely(Compared, After.get()))
    return;
  ChangesTy Changes = makeIntrusiveRefCnt<ChangeMapTy>(
      Compared.Begin, Extent.Before.getBytes(), After.get());
  const RangeTy Changed = Changes->findSpan(Compared);
  if (!Changed && Extent.IsOpenEnded)
    return noteGap(GapTy::KernelOnHostMemory, Extent.Item.Variable);
  // Which bytes of a number change is a matter of chance.
  constexpr uintptr_t Word = 8;
  const RangeTy Used =
      (Changed ? RangeTy{Changed.Begin & -Word, alignTo(Changed.End, Word)}
               : Extent.Read) &
      Compared;
  if (!Used || (!Changed && Extent.Item.Kind == HostItemTy::Word))
    return;
  AccessTy Access = Construct.makeAccess(Used, ActionTy::Kernel, !!Changed,
                                         Extent.Item.Variable);
  Access.IsOnHost = true;
  // What another thread or MPI has written meanwhile looks like the kernel's.
  Access.IsSeen =
      Changed && IsAlone && pending_calls::findUsersOf(Used).empty();
  if (Changed)
    Access.Changes = std::move(Changes);
  const GuardTy Guard(ModelLock);
  Construct.note(std::move(Access));
}

void UnifiedObserverTy::end(bool HasRun) {
  if (!std::exchange(HasSuspendedWatches, false))
    return;
  IsAlone &= !HostThreadTy::get().areOthersRunning();
  for (const ExtentTy &Extent : Extents)
    if (HasRun && Extent.Before)
      noteAccess(Extent);
  Extents.clear();
  WatcherTy &Watcher = Construct.Watcher;
  const GuardTy Guard(SystemLock);
  Watcher.resume(this);
  Watcher.commit();
}

} // namespace llvm::omp::target::force_sync
