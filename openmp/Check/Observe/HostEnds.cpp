//===- HostEnds.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Starts, renews and ends the watches on the host's ends of the mappings.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/HostEnds.h"
#include "Buffers/Drivers.h"
#include "Host/Pages.h"
#include "Host/Stepper.h"
#include "Support/Process.h"
#include "Support/ScopeExit.h"

#include <unistd.h>

namespace llvm::omp::target::force_sync {

HostEndRefTy HostEndsTy::add(BufferTy &Buffer, RangeTy Host,
                             const LiveStackTy *Stack) {
  // A cure copies what the program forgets.
  if (!Host || Buffer.IsCarried || Shared.Tracker.IsUnified)
    return nullptr;
  // Another thread's launch may still have the address of an earlier one.
  HostEndRefTy End;
  {
    const GuardTy Guard(ModelLock);
    End = Buffer.get<std::list<HostEndTy>>()
              .emplace_back(Shared, Buffer, Host)
              .share();
  }
  const auto [Low, High] = getStackBounds();
  End->IsOnStack =
      Host & RangeTy{Low, High} || (Stack && Host & Stack->ThreadStack);
  if (const RangeTy Pages = pages::roundIn(Host))
    End->IsKnownToDriver =
        drivers::classify(Pages.Begin) != drivers::MemoryKindTy::Ordinary;
  const GuardTy Guard(SystemLock);
  ByHost.emplace(Host.Begin, End);
  const GuardTy Inner(ModelLock);
  Buffer.get<CheckedBufferTy>().HostEnd = End.get();
  return End;
}

void HostEndsTy::remove(const HostEndRefTy &End) {
  End->end();
  unlist(End);
}

void HostEndsTy::unlist(const HostEndRefTy &End) {
  for (auto [Next, Last] = ByHost.equal_range(End->Host.Begin); Next != Last;)
    Next = Next->second == End ? ByHost.erase(Next) : std::next(Next);
  if (End->IsReleased)
    erase(Released, End);
  const GuardTy Guard(ModelLock);
  if (HostEndTy *&Own = End->Buffer->get<CheckedBufferTy>().HostEnd;
      Own == End.get())
    Own = nullptr;
}

SmallVector<HostEndRefTy, 2> HostEndsTy::findAllIn(RangeTy Range) const {
  SmallVector<HostEndRefTy, 2> Found;
  for (const HostEndRefTy &End : Released)
    if (End->Host & Range)
      Found.push_back(End);
  // The others overlap only across devices.
  constexpr size_t MostDevices = 16;
  auto Next = ByHost.lower_bound(Range.Begin);
  for (size_t Count = 0; Count < MostDevices && Next != ByHost.begin(); ++Count)
    --Next;
  for (; Next != ByHost.end() && Next->first < Range.End; ++Next)
    if (Next->second->Host & Range)
      Found.push_back(Next->second);
  return Found;
}

void HostEndsTy::globalLoaded(RangeTy Host) {
  const GuardTy Guard(SystemLock);
  SnapshotTy &Initial = Loaded[Host.Begin];
  if (char *Room = Initial.allocate(Host.size(), Shared.Budget);
      Room && !readSafely(Host, Room))
    Initial = {};
}

void HostEndsTy::globalFound(BufferTy &Copy) {
  const HostEndRefTy End = add(Copy, Copy.Host, nullptr);
  const GuardTy Guard(SystemLock);
  if (const SnapshotTy &Initial = Loaded[Copy.Host.Begin]; End && Initial)
    End->compareWith(Initial.getBytes().data());
  if (End)
    Fresh.push_back(End);
}

void HostEndsTy::endAllIn(RangeTy Range) {
  const GuardTy Guard(SystemLock);
  for (const HostEndRefTy &End : findAllIn(Range))
    remove(End);
  Loaded.erase(Range.Begin);
  Shared.Tracker.Host.commit();
}

void HostEndsTy::follow(uint64_t Occurrence, bool IsAffordable) {
  constexpr double SecondsOfAStep = 20e-6;
  constexpr unsigned FewSteps = 500;
  const unsigned NumUsed = stepper::grantForMappings(0);
  if (std::exchange(WasFirstTime, Occurrence == 1))
    NumSteps += NumUsed;
  else
    Shared.Seconds += NumUsed * SecondsOfAStep;
  if (!IsAffordable && !IsFollowing)
    return;
  unsigned NumWanted = 0;
  for (HostEndTy *End : Shared.Watched)
    NumWanted = std::max(NumWanted, End->follow(IsAffordable, WasFirstTime));
  if (!WasFirstTime || NumSteps >= limits::StepsForMappings)
    NumWanted = std::min(NumWanted, FewSteps);
  stepper::grantForMappings(NumWanted, /*ExemptsRuntime=*/WasFirstTime);
  IsFollowing = NumWanted != 0;
  // This runs first at the program's exit, whose steps would tell nothing.
  if (IsFollowing && getThreadId() == getpid()) [[maybe_unused]]
    static thread_local const auto AtExit = atScopeExit([this] {
      if (hits::isInChild())
        return;
      const WatchServiceTy::EventScopeTy Scope(Shared.Tracker.Host);
      const GuardTy Guard(SystemLock);
      follow(/*Occurrence=*/0, /*IsAffordable=*/false);
      Shared.Tracker.Host.commit();
    });
}

} // namespace llvm::omp::target::force_sync
