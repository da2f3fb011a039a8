//===- Curer.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Sets the cures up, and applies those that change a launch.
//
//===----------------------------------------------------------------------===//

#include "Cure/Curer.h"
#include "Cure/CuredConstruct.h"
#include "Host/Breakpoints.h"
#include "Host/Gate.h"
#include "Host/Wrappers.h"
#include "Support/Text.h"

namespace llvm::omp::target::force_sync {

using CureScopeTy = WatchServiceTy::EventScopeTy;

/// This is null in the child of a fork.
static CurerTy *OnlyCurer = nullptr;

CurerTy::CurerTy(TrackerTy &Tracker, OptionsTy &Options,
                 const ProcessTy &Process, CensusWriterTy &Census,
                 const LibompTy &Libomp, std::function<ThreadTy &()> GetThread)
    : Tracker(Tracker), Options(Options), Census(Census), Libomp(Libomp),
      GetThread(std::move(GetThread)), Notes(Process, Tracker.Sites, Census) {
  OnlyCurer = this;
  if (!Mirror.isInUse())
    return;
  AreReusedBlocksWanted = true;
  AreFillsWanted = Options.Mirror.hasVariables();
  Tracker.followAllBuffers();
  Tracker.Host.OnBreakpoint = [this](const ThreadTy *Thread) {
    endFallback(Thread);
  };
  Tracker.followHost();
  // A child has no device to get what was put off from.
  pthread_atfork([] { passGates(RangeTy::everything()); }, nullptr,
                 [] { OnlyCurer = nullptr; });
}

/// A check and a fallback both use the host's bytes as they are, so with either
/// of them nothing is put off.
std::function<void(RangeTy)> CurerTy::makeSupplier() {
  if (!Options.Check.empty() || !Options.OnHost.isEmpty())
    return nullptr;
  return [this](RangeTy Host) {
    const CureScopeTy Scope(Tracker.Host, &GetThread());
    const GuardTy Guard(CarryLock);
    Mirror.supply(Host);
  };
}

void CurerTy::libraryLoaded(const void *Description) {
  if (Mirror.isInUse())
    Tracker.Host.countThread();
  const GuardTy Guard(CarryLock);
  if (Tracker.IsUnified && !Options.Mirror.isEmpty())
    Notes.noteLeftOut(
        "there is little to mirror, as the program requires unified memory");
  Serial.addModule(Description);
}

void CurerTy::libraryUnloading(const void *Description) {
  SmallVector<BufferRefTy> Globals;
  {
    const GuardTy Guard(ModelLock);
    for (const GlobalTy &Global : Tracker.Buffers.getGlobals())
      for (const auto &[_, Copy] : Global.Copies)
        if (Copy && Global.Module == Description)
          Globals.push_back(Copy);
  }
  const GuardTy Guard(CarryLock);
  // The devices may go with this module.
  Mirror.supply(RangeTy::everything());
  for (const BufferRefTy &Copy : Globals)
    Mirror.forget(*Copy);
}

void CurerTy::globalFound(const TrackedConstructTy &Construct, BufferTy &Copy) {
  const GuardTy Guard(CarryLock);
  if (Mirror.isInUse())
    Mirror.adopt(Construct, Copy, /*IsZeroed=*/false);
}

bool CurerTy::takeTurn(const ThreadTy &Thread, SiteTy &Site) {
  if (!Mirror.isInUse())
    return false;
  if (Turn.take(Thread))
    return true;
  const GuardTy Guard(CarryLock);
  Notes.noteLeftOut("the construct at " + Notes.describe(Site) + " waited " +
                    Twine(TurnTy::MaxWait.count()) +
                    " seconds for another thread's and then ran beside it, so "
                    "the mirror may lose a write to data that both use");
  return false;
}

std::unique_ptr<ConstructListenerTy>
CurerTy::follow(TrackedConstructTy &Construct) {
  // A fallback may call the API, but it holds no directive.
  if (!Construct.isCall()) {
    one_thread::setForThisThread(one_thread::ScopeTy::Off);
    endFallback(&Construct.Thread);
  }
  auto Listener = std::make_unique<CuredConstructTy>(*this, Construct);
  if (Mirror.isInUse()) {
    Tracker.Host.adoptThread();
    if (!Construct.isKernel())
      wrapCalls();
    Construct.captureStack();
    const bool IsAlone = Tracker.Host.hasOneProgramThread() &&
                         !Libomp.GetLevel() && Libomp.GetNumTeams() == 1;
    const GuardTy Guard(CarryLock);
    Mirror.IsAlone = IsAlone;
    Mirror.adoptLeftOvers(Construct);
  }
  return Listener;
}

void CurerTy::endFallback(const ThreadTy *Thread) {
  if (Options.OnHost.isEmpty())
    return;
  const CureScopeTy Scope(Tracker.Host, &GetThread());
  const GuardTy Guard(CarryLock);
  const auto Found = OnTheHost.find(Thread);
  if (Found == OnTheHost.end())
    return;
  OnHost.end(*Found->second);
  if (Found->second->HasTurn) {
    // They are still there if the fallback was left by a jump.
    breakpoints::clear();
    Turn.giveBack();
  }
  OnTheHost.erase(Found);
}

bool CurerTy::moveToHost(ThreadTy &Thread, const LaunchRequestTy &Request,
                         int Device) {
  auto Kernel = std::make_unique<MovedKernelTy>(Tracker, Thread, Request);
  Kernel->HasTurn = takeTurn(Thread, *Request.Site);
  Kernel->Construct.captureStack();
  Kernel->findReach(Device);
  one_thread::wrapForks();
  Tracker.Host.startServer();
  const GuardTy Guard(CarryLock);
  Mirror.IsAlone = false;
  Mirror.adoptLeftOvers(Kernel->Construct);
  const bool IsMoved = OnHost.begin(*Kernel, Request, [] {
    if (OnlyCurer)
      OnlyCurer->endFallback(HostThreadTy::get().Row);
  });
  Tracker.NumConstructs += IsMoved;
  if (IsMoved && !Kernel->Construct.Launch.Reach.empty())
    OnTheHost[&Thread] = std::move(Kernel);
  else if (Kernel->HasTurn)
    Turn.giveBack();
  return IsMoved;
}

bool CurerTy::prepareLaunch(ThreadTy &Thread, LaunchRequestTy &Request) {
  if (Options.OnHost.isEmpty() && !Serial.isInUse())
    return false;
  const CureScopeTy Scope(Tracker.Host, &Thread);
  const int Device = Request.Device == -1 ? Libomp.GetDefaultDevice()
                                          : static_cast<int>(Request.Device);
  one_thread::setForThisThread(one_thread::ScopeTy::Off);
  endFallback(&Thread);
  IsNextKernelSerial = false;
  if (Device < 0 || Device >= Tracker.Devices.getHostNumber())
    return false;
  bool IsToMove;
  {
    const GuardTy Guard(CarryLock);
    IsToMove = OnHost.isSelected(*Request.Site);
  }
  if (IsToMove && moveToHost(Thread, Request, Device))
    return true;
  const GuardTy Guard(CarryLock);
  IsNextKernelSerial = Serial.apply(Request);
  return false;
}

void CurerTy::finish() {
  // A search lists what all ranks have met, in runs that may end early. The
  // program may also be exiting from within a construct.
  if (Census.wantsLines() || HostThreadTy::get().OwnDepth)
    return;
  const CureScopeTy Scope(Tracker.Host, &GetThread());
  const GuardTy Guard(CarryLock);
  for (const auto &[Id, List] : {std::pair(OptionIdTy::Mirror, &Options.Mirror),
                                 {OptionIdTy::Zero, &Options.Zero},
                                 {OptionIdTy::Serial, &Options.Serial},
                                 {OptionIdTy::OnHost, &Options.OnHost}})
    for (const StringRef Selector : List->getUnmatched())
      Notes.noteLeftOut("'" + printable(Selector) + "' in " + getVariable(Id) +
                        " matched nothing");
}

} // namespace llvm::omp::target::force_sync
