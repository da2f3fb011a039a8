//===- HostEnd.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps the watch on the host's end of one mapping, and follows the host's
// writes there.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/HostEnd.h"
#include "Host/Pages.h"

namespace llvm::omp::target::force_sync {

static constexpr double SecondsOfASignal = 20e-6, SecondsOfAHit = 150e-6;

void HostEndTy::noteGap(GapTy Gap) {
  const GuardTy Guard(ModelLock);
  Shared.Model.Findings.noteGap(Gap, Buffer->Made.Site, Buffer->Variable);
}

void HostEndTy::save(RangeTy Part) {
  if (!Bytes.save(Part & Host, Shared.Budget))
    noteGap(GapTy::TooLargeToSave);
}

void HostEndTy::compareWith(const char *Given) {
  if (!Bytes.save(Host, Shared.Budget, Given))
    noteGap(GapTy::TooLargeToSave);
}

void HostEndTy::startWatch() {
  WatchRequestTy Request;
  Request.Range = Host;
  Request.IsLasting = true;
  // A signal's frame must find room below a stack pointer that has risen.
  Request.MayClosePages = !(IsOnStack && IsReleased);
  Request.IsKnownToDriver = IsKnownToDriver;
  Request.OnAccess =
      [this](const HitTy &Hit, const StackTy &Stack)
          FORCE_SYNC_REQUIRES(SystemLock) { takeHit(Hit, Stack); };
  if (Shared.Watched.size() < limits::WatchedMappings)
    Watch = Shared.Tracker.Host.start(std::move(Request));
  if (Watch)
    Shared.Watched.push_back(this);
}

void HostEndTy::stop() {
  if (!Watch)
    return;
  follow(/*IsWanted=*/false, /*IsFirstTime=*/false);
  Shared.Seconds += Watch->takeNumHarmless() * SecondsOfASignal;
  erase(Shared.Watched, this);
  Shared.Tracker.Host.end(*std::exchange(Watch, nullptr),
                          WatchEndingTy::WaitedFor);
}

void HostEndTy::end() {
  stop();
  IsGone = true;
  Stale = {};
  Changes = {};
  Bytes.settle(Host);
  Shared.Budget += static_cast<int64_t>(std::exchange(Dropped, {}).size());
}

void HostEndTy::giveUp() {
  for (const RangeTy Part : Stale.find(Host, true))
    report({StaleUseTy::Dropped, *Buffer, {}}, Part.Begin);
}

void HostEndTy::updateWatch(RangeTy Changed) {
  if (!Watch)
    return;
  SmallVector<RangeTy, 1> Opened = Open.find(Host, true);
  if (Opened.size() > GateTy::MaxHoles) {
    const RangeTy Rest = Opened[GateTy::MaxHoles - 1] | Opened.back();
    save(Rest);
    Open.set(Rest, true);
    Changed = Changed | Rest;
  }
  Watch->Lasting->Open.assign(Opened);
  Watch->Lasting->Stale.assign(Stale.find(Host, true));
  pages::update(*Watch, pages::roundOut(Changed));
  Shared.Tracker.Host.noteChange();
}

void HostEndTy::refresh(bool MayClose) {
  if (isFreed())
    end();
  if (IsGone || NumCopies)
    return;
  if (Watch && Watch->Pages &&
      (Watch->Catches != WatchTy::CatchesTy::ReadsAndWrites ||
       (IsOnStack && IsReleased)))
    stop();
  if (MayClose) {
    Open = {};
    NumWrites = NumScattered = NumIdleReads = NumSwept = 0;
    if (!Watch)
      startWatch();
    if (Watch)
      Shared.Seconds += Watch->takeNumHarmless() * SecondsOfASignal;
    else if (hasStaleBytes())
      noteGap(GapTy::TooManyMappings);
    updateWatch(Host);
  }
  if (!Watch)
    Open.set(Host, true);
  else
    for (const RangeTy Edge : Watch->Edges)
      save(Edge);
  for (const RangeTy Part : Open.find(Host, true))
    save(Part);
}

unsigned HostEndTy::follow(bool IsWanted, bool IsNowFirstTime) {
  if (!Watch)
    return 0;
  // What a place does after its first time is only sampled.
  Watch->takeLosses([&](GapTy Why) FORCE_SYNC_REQUIRES(SystemLock) {
    if (Why == Watch->GapIfUnfollowed
            ? IsFirstTime
            : hasStaleBytes() || Watch->ArePagesGivenBack)
      noteGap(Why);
  });
  IsFirstTime = IsNowFirstTime;
  IsWanted &= Watch->Edges[0] || Watch->Edges[1];
  if (Watch->Lasting->WantsSteps.exchange(IsWanted) || IsWanted) {
    Watch->NeedsFollowing = false;
    Shared.Tracker.Host.noteChange();
  }
  // To name a write is worth less than to find a read.
  return !IsWanted                  ? 0
         : Watch->hasChangedEdges() ? limits::StepsAfterAKernel
                                    : limits::StepsAfterAKernel / 4;
}

void HostEndTy::open(RangeTy Part) {
  Part = Part & Host;
  // A page opens only as a whole.
  if (Watch)
    Part = Part | (pages::roundOut(Part) & Watch->Pages & Host);
  if (Open.find(Part, false).empty())
    return;
  Open.set(Part, true);
  updateWatch(Part);
}

void HostEndTy::lookLast() {
  if (IsGone || Changes.First || !LaunchesUntilLook ||
      LaunchesUntilLook >= Period)
    return;
  look();
  LaunchesUntilLook = Changes.First ? 0 : Period;
  // It is too late for a replay, so this stays a lead.
  if (const GuardTy Guard(ModelLock); Changes.First &&
                                      Buffer->LastKernel.Site &&
                                      !Bytes.findWriter(Changes.First))
    Shared.Model.tell(
        &DetectorTy::usedStale,
        StaleUseTy{StaleUseTy::Reached, *Buffer, Buffer->LastKernel});
}

void HostEndTy::beginDownload(RangeTy Part, const PlaceTy &Place) {
  // After a launch with no look, it is not known which side has written last.
  const bool IsOrderKnown = !LaunchesUntilLook || LaunchesUntilLook >= Period;
  lookLast();
  uintptr_t First = Bytes.findChanges(Part).First;
  if (!IsOrderKnown && any_of(Kernels, [&](const KernelTy &Kernel) {
        return Kernel.Written & RangeTy::at(First, sizeof(double));
      }))
    First = 0;
  if (!First && Part.contains(WrittenOverResult))
    First = WrittenOverResult;
  if (!First)
    return;
  const GuardTy Guard(ModelLock);
  // What a copy from elsewhere has written is newer too.
  if (Buffer->Variable &&
      Buffer->LastWriters.get(First - Buffer->Host.Begin + Buffer->Lead) ==
          WriterTy::Both)
    Shared.Model.tell(&DetectorTy::usedStale,
                      StaleUseTy{StaleUseTy::Undone, *Buffer, Place,
                                 Bytes.findWriter(First)});
}

void HostEndTy::noteCopy(RangeTy Part) {
  Part = Part & Host;
  Bytes.settle(Part);
  if (Part.contains(WrittenOverResult))
    WrittenOverResult = 0;
  if (Part & Uncopied)
    Uncopied = Part.End < Uncopied.End ? RangeTy{Part.End, Uncopied.End}
                                       : RangeTy{0, Part.Begin} & Uncopied;
  if (Changes.First)
    LaunchesUntilLook = 0;
  Stale.set(Part, false);
  IsBehind = !Kernels.empty();
  if (Watch)
    Watch->Lasting->Stale.assign(Stale.find(Host, true));
}

void HostEndTy::noteWrite(RangeTy Part, CallStackTy *Writer, bool IsExact) {
  Part = Part & Host;
  // Of a released mapping, only the stale bytes are still of interest.
  if (!IsReleased) {
    save(Part);
    Bytes.noteWrite(Part, LastWriter = Writer, IsExact);
  }
  LaunchesUntilLook = 0;
  Stale.set(Part, false);
  IsBehind = !Kernels.empty();
  Open.set(Part, true);
  updateWatch(Part);
}

/// The first few writes are followed exactly. After those the host is taken to
/// sweep the array, and is let through ever more of it at a time.
RangeTy HostEndTy::widenWrite(RangeTy Written) {
  constexpr unsigned NumExact = 8;
  constexpr uint64_t Least = 256;
  const bool IsBackward =
      Written.Begin < std::exchange(LastWrite, Written.Begin);
  if (++NumWrites <= NumExact) {
    NumScattered += !Open.get(Written.Begin - 1) && !Open.get(Written.End);
    return Written;
  }
  const uint64_t Size = std::max(Least, NumSwept / 4);
  RangeTy Window =
      (Written | RangeTy::at(Written.Begin - (IsBackward ? Size : 0), Size)) &
      Host;
  Window = Window | (pages::roundOut(Window) & Watch->Pages & Host);
  NumSwept += Window.size();
  if (NumScattered == NumExact && !Stale.find(Window, true).empty())
    Watch->lose(GapTy::TooManyScatteredWrites);
  return Window;
}

void HostEndTy::takeHit(const HitTy &Hit, const StackTy &Stack) {
  Shared.Seconds += SecondsOfAHit;
  if (Hit.Kind == HitTy::Free || Buffer->Owner.hasReturned() ||
      Buffer->Owner.isMissingFrom(Stack)) {
    if (Hit.Kind == HitTy::Free || IsReleased)
      return end();
    // A mapping that is left over may yet be found by other data.
    Stale = {};
    save(Host);
    return stop();
  }
  CallStackTy &Statement =
      Shared.Tracker.Stacks.intern(Stack, Hit.InstructionAddress);
  if (!Hit.IsWrite && !Hit.IsGuessed) {
    if (Hit.IsExact)
      Shared.Tracker.Host.doUnlocked([Self = share(), Hit, &Statement] {
        Self->takeRead(Hit, Statement);
      });
    return;
  }
  const RangeTy Written = Hit.Range & Host, Window = Hit.Kind == HitTy::Call
                                                         ? Written
                                                         : widenWrite(Written);
  noteWrite(Window, Hit.IsWrite ? &Statement : nullptr,
            Window == Written && Hit.IsExact && !Hit.IsGuessed);
}

/// A look costs a system call and a pass over what is saved. So the launches
/// between two grow in number, until all looks take a small share of the time.
void HostEndTy::look() {
  constexpr double FreeSeconds = 0.01, Share = 0.01;
  constexpr uint64_t Fewest = 32, BytesOfALaunch = 256;
  const auto Longest =
      static_cast<int>(Fewest + Bytes.getNumSaved() / BytesOfALaunch);
  const double Start = Shared.getElapsed();
  const uint64_t Hash = std::exchange(Changes, Bytes.findChanges()).Hash;
  if (Changes.Hash != Hash)
    Asked.clear();
  if (Changes.First && Uncopied && !WrittenOverResult)
    WrittenOverResult = Bytes.findChanges(Uncopied).First;
  Shared.SecondsOfLooks += Shared.getElapsed() - Start;
  NumRepeats = 0;
  Period = Shared.SecondsOfLooks < FreeSeconds + Share * Start
               ? Period * 3 / 4
               : std::min(Period + Period / 2 + 1, Longest);
}

void HostEndTy::beginKernel(const PlaceTy &Kernel) {
  if (isFreed())
    end();
  if (IsGone)
    return void(LaunchesUntilLook = INT_MAX);
  if (Watch && Watch->Pages && Watch->ArePagesGivenBack)
    refresh(/*MayClose=*/false);
  if (!Changes.First || !Asked.count(Kernel.Stack) || LastWriter ||
      ++NumRepeats > Period)
    look();
  LaunchesUntilLook = Changes.First ? 0 : Period;
  CallStackTy *Writer = std::exchange(LastWriter, nullptr);
  if (!Changes.First || !Asked.try_emplace(Kernel.Stack, false).second)
    return;
  if (Watch && !Bytes.findWriter(Changes.First)) {
    Watch->Lasting->Suspect = Changes.First;
    Shared.Tracker.Host.noteChange();
  }
  const GuardTy Guard(ModelLock);
  Shared.Model.tell(
      &DetectorTy::usedStale,
      StaleUseTy{StaleUseTy::Reached, *Buffer, Kernel,
                 Writer ? Writer : Bytes.findWriter(Changes.First)});
}

bool HostEndTy::endKernel(const PlaceTy &Kernel, RangeTy Written,
                          bool HasWritten, ChangesTy Changed) {
  const bool IsReplayed = std::exchange(Bytes.IsReplayed, false);
  if (IsGone)
    return false;
  if (Changes.First) {
    // Only a replay shows a kernel's write of the value that was there.
    Asked[Kernel.Stack] |= IsReplayed;
    if (!Asked[Kernel.Stack])
      Bytes.doubtChanges();
    if (IsReplayed || !Asked[Kernel.Stack])
      Changes = Bytes.findChanges();
  }
  if (Written = Written & Host; Written) {
    Uncopied = Written;
    constexpr size_t MaxKernels = 16;
    auto *Known = find_if(Kernels, [&](const auto &Other) {
      return Other.Place.Stack == Kernel.Stack;
    });
    if (Known == Kernels.end() && Kernels.size() == MaxKernels)
      Known = Kernels.begin();
    if (Known != Kernels.end()) {
      Written = Written | Known->Written;
      Kernels.erase(Known);
    }
    Kernels.push_back({Kernel, Written,
                       Host.size() <= limits::AlwaysComparedBytes
                           ? std::move(Changed)
                           : nullptr});
  }
  if (NumReported >= limits::PossibleHitsOfAWatch)
    return IsBehind = false;
  // Which of its buffer a launch writes is known only if it is sampled.
  const bool IsCatchingUp = HasWritten && !Written && IsBehind.exchange(false);
  bool IsNews = false;
  for (const auto &[Place, Part, Map] : Kernels)
    if (IsCatchingUp || Part == Written) {
      IsNews |=
          !Stale.find(Part, false).empty() || !Open.find(Part, true).empty();
      Stale.set(Part, true);
    }
  return IsNews;
}

} // namespace llvm::omp::target::force_sync
