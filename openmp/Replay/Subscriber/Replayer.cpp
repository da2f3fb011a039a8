//===- Replayer.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Chooses launches, has them replayed, and hands on what that has found.
//
//===----------------------------------------------------------------------===//

#include "Replay/Subscriber/Replayer.h"
#include "Check/Findings/Coverage.h"
#include "Formats/ReplayChoice.h"
#include "Replay/Child/Isolation.h"
#include "Replay/Experiments/Experiments.h"
#include "Replay/Subscriber/TrackedSubject.h"
#include "Replay/Subscriber/Wording.h"
#include "Replay/Verdicts/Sampling.h"
#include "Support/ImportWrappers.h"

#include <chrono>
#include <dlfcn.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync::replay {

namespace {
/// ModelLock guards this.
struct KernelTy {
  SiteTy *Site = nullptr;
  LaunchHistoryTy History;
  /// This is the first launch about which the user's choice has to be asked.
  uint64_t NextChosen = 1;
  bool HasHadTurn = false, WasReplayed = false, WasLeftOut = false;
  /// It has a race, or cannot be replayed, so that a repeat would say nothing
  /// new.
  bool IsSettled = false;
  LessonsTy Lessons;
};

/// One directive of a template is several kernels, which differ in their key.
using KernelNameTy = std::pair<const SiteTy *, const void *>;

/// Each launch looks its kernel up, and the usual hash of a pair is slow.
struct KernelNameInfoTy : DenseMapInfo<KernelNameTy> {
  static unsigned getHashValue(const KernelNameTy &Name) {
    return DenseMapInfo<const SiteTy *>::getHashValue(Name.first);
  }
};

class ReplayerTy final : public SubscriberTy {
public:
  ReplayerTy(TrackerTy &Tracker, ReplayChoiceTy Choice,
             FindingQueueTy &Findings, CensusWriterTy &Census)
      : Tracker(Tracker), Findings(Findings), Census(Census),
        IsSampled(Choice.isSampled()), Choice(std::move(Choice)) {}

  std::unique_ptr<ConstructListenerTy>
  follow(TrackedConstructTy &Construct) override;
  void libraryLoaded(const void *) override { forgetProgram(); }
  void libraryUnloading(const void *) override { forgetProgram(); }
  void finish();

private:
  friend class LaunchListenerTy;

  void forgetProgram() {
    const GuardTy Guard(ModelLock);
    Program = nullptr;
  }
  std::shared_ptr<const ProgramTy> getProgram() FORCE_SYNC_EXCLUDES(ModelLock);
  void writeCounts() FORCE_SYNC_EXCLUDES(ModelLock);

  TrackerTy &Tracker;
  FindingQueueTy &Findings;
  CensusWriterTy &Census;
  const bool IsSampled;
  const std::chrono::steady_clock::time_point Start =
      std::chrono::steady_clock::now();
  const int Process = getpid();
  std::atomic<bool> KeepsHeap{false};

  ReplayChoiceTy Choice FORCE_SYNC_GUARDED_BY(ModelLock);
  DenseMap<KernelNameTy, std::unique_ptr<KernelTy>, KernelNameInfoTy>
      Kernels FORCE_SYNC_GUARDED_BY(ModelLock);
  ReplayBudgetTy Budget FORCE_SYNC_GUARDED_BY(ModelLock);
  uint64_t NumLaunchesReplayed FORCE_SYNC_GUARDED_BY(ModelLock) = 0;
  std::shared_ptr<const ProgramTy> Program FORCE_SYNC_GUARDED_BY(ModelLock);
  ImportWrapperTy LoadedObjects;
};

class LaunchListenerTy final : public ConstructListenerTy,
                               public RecycledTy<LaunchListenerTy> {
public:
  LaunchListenerTy(ReplayerTy &Replayer, TrackedConstructTy &Construct)
      : Replayer(Replayer), Construct(Construct) {}

  void kernelPlanned(const LaunchTy &) override FORCE_SYNC_REQUIRES(ModelLock) {
    const TrackerTy::RequestedTy &Request = TrackerTy::getRequest();
    std::unique_ptr<KernelTy> &Known =
        Replayer.Kernels[{Construct.Place.Site, Request.Key}];
    if (!Known)
      (Known = std::make_unique<KernelTy>())->Site = Construct.Place.Site;
    Kernel = Known.get();
    const MapListTy &Maps = Construct.Event.Maps;
    Claim = Kernel->History.countLaunch(
        Construct.Place.Stack,
        Maps.IsUnknown ? 0 : Request.Arguments->TripCount,
        ArrayRef(Maps.Pointers, Maps.Count));
    Number = Kernel->History.getCount();
    if (!Replayer.IsSampled)
      Claim = Number >= Kernel->NextChosen ? ClaimTy::Urgent : ClaimTy::None;
    else if (!Kernel->HasHadTurn)
      Claim = ClaimTy::Urgent;
    else if (Kernel->IsSettled)
      Claim = ClaimTy::None;
  }

  void kernelStarting(const LaunchTy &) override {
    if (LLVM_UNLIKELY(Claim != ClaimTy::None || Replayer.Findings.hasDoubts()))
      begin();
  }

  void kernelEnded(const LaunchTy &) override {
    if (LLVM_UNLIKELY(Running))
      end();
  }

  void kernelCounted(const LaunchTy &) override FORCE_SYNC_REQUIRES(ModelLock) {
    if (LLVM_UNLIKELY(IsWhole))
      Replayer.Findings.answerDoubts(Kernel->Site);
  }

private:
  struct RunningTy {
    RunningTy(TrackedConstructTy &Construct,
              std::shared_ptr<const ProgramTy> Program)
        : Program(std::move(Program)), Subject(Construct),
          Replay(Subject, *this->Program) {}

    const std::shared_ptr<const ProgramTy> Program;
    TrackedSubjectTy Subject;
    ReplayTy Replay;
  };

  std::optional<AllowanceTy> findAllowance() FORCE_SYNC_EXCLUDES(ModelLock);
  std::optional<GapTy> replay(AllowanceTy Allowance, LessonsTy &Lessons)
      FORCE_SYNC_EXCLUDES(ModelLock);
  void begin() FORCE_SYNC_EXCLUDES(ModelLock);
  void end() FORCE_SYNC_EXCLUDES(ModelLock);
  void reportFrom(size_t First) FORCE_SYNC_REQUIRES(ModelLock);

  ReplayerTy &Replayer;
  TrackedConstructTy &Construct;
  KernelTy *Kernel = nullptr;
  uint64_t Number = 0;
  ClaimTy Claim = ClaimTy::None;
  bool IsWhole = false;
  std::unique_ptr<RunningTy> Running;
};
} // namespace

std::unique_ptr<ConstructListenerTy>
ReplayerTy::follow(TrackedConstructTy &Construct) {
  return Construct.isKernel()
             ? std::make_unique<LaunchListenerTy>(*this, Construct)
             : nullptr;
}

std::shared_ptr<const ProgramTy> ReplayerTy::getProgram() {
  if (!LoadedObjects.takeHasNewObjects()) {
    const GuardTy Guard(ModelLock);
    if (Program)
      return Program;
  }
  auto New = std::make_shared<const ProgramTy>(ProgramTy::read());
  const GuardTy Guard(ModelLock);
  return Program = std::move(New);
}

void ReplayerTy::writeCounts() {
  ReplayCountsTy Counts;
  {
    const GuardTy Guard(ModelLock);
    Counts.NumKernels = Kernels.size();
    Counts.NumLaunchesReplayed = NumLaunchesReplayed;
    for (const auto &[_, Kernel] : Kernels) {
      Counts.NumKernelsReplayed += Kernel->WasReplayed;
      Counts.NumLaunches += Kernel->History.getCount();
    }
  }
  Census.noteReplays(Counts);
}

void ReplayerTy::finish() {
  if (getpid() != Process)
    return;
  const WatchServiceTy::EventScopeTy Scope(Tracker.Host);
  std::vector<StringRef> Unmatched;
  {
    const GuardTy Guard(ModelLock);
    for (const auto &[_, Kernel] : Kernels)
      if (Kernel->WasLeftOut && !Kernel->HasHadTurn)
        Findings.noteGap(IsSampled ? GapTy::ReplayNoTurn
                                   : GapTy::ReplayTurnedOff,
                         IsSampled ? Kernel->Site : nullptr);
    if (Kernels.empty())
      return;
    Unmatched = Choice.getUnmatched();
  }
  writeCounts();
  for (const StringRef Selector : Unmatched)
    warn("'" + printable(Selector) +
         "' in --replay matched no launch of a kernel");
}

/// Unless the system copies them at a fork, the pages that a network card uses
/// could go to the child, and the program would miss what arrives.
static bool isForkSafe(const ProgramTy &Program) {
  if (Program.HasValgrind)
    return false;
  bool UsesCard = false;
  if (!Program.VerbsLibrary.empty())
    forEachMapping([&](const MappingTy &Mapping) {
      UsesCard |= Mapping.Name.starts_with("/dev/infiniband/");
    });
  void *Library =
      UsesCard ? dlopen(Program.VerbsLibrary.c_str(), RTLD_LAZY | RTLD_NOLOAD)
               : nullptr;
  if (!Library)
    return !UsesCard;
  const auto IsReady =
      reinterpret_cast<int (*)()>(dlsym(Library, "ibv_is_fork_initialized"));
  const bool IsSafe = IsReady && IsReady();
  dlclose(Library);
  dlerror();
  return IsSafe;
}

std::optional<AllowanceTy> LaunchListenerTy::findAllowance() {
  const double Elapsed = std::chrono::duration<double>(
                             std::chrono::steady_clock::now() - Replayer.Start)
                             .count();
  const LocationTy Location =
      Replayer.IsSampled ? LocationTy()
                         : Replayer.Tracker.Sites.locate(*Kernel->Site);
  const GuardTy Guard(ModelLock);
  if (Replayer.Findings.takeDoubts(Kernel->Site) && !Kernel->IsSettled)
    Claim = ClaimTy::Urgent;
  if (Replayer.IsSampled) {
    if (const double Seconds = Replayer.Budget.allow(Claim, Elapsed);
        Seconds > 0)
      return AllowanceTy{Seconds, limits::ReplayBytes};
  } else if (Kernel->NextChosen = Replayer.Choice.findNext(Location, Number);
             Kernel->NextChosen == Number) {
    return AllowanceTy{limits::ChosenReplaySeconds, limits::ChosenReplayBytes};
  }
  Kernel->WasLeftOut = true;
  return std::nullopt;
}

std::optional<GapTy> LaunchListenerTy::replay(AllowanceTy Allowance,
                                              LessonsTy &Lessons) {
  if (Construct.Event.Maps.IsUnknown)
    return GapTy::UnknownArguments;
  std::shared_ptr<const ProgramTy> Program = Replayer.getProgram();
  if (!isForkSafe(*Program))
    return GapTy::ReplayUnsafe;
  Running = std::make_unique<RunningTy>(Construct, std::move(Program));
  Running->Subject.Number = Number;
  // A kernel that is given nothing, as one that only waits, can do no harm.
  if (Running->Subject.FallbackEnds.empty())
    return Construct.Launch.Reach.empty() && !Construct.Launch.MayReachHost
               ? std::nullopt
               : std::optional(GapTy::ReplayHasNoFallback);
  if (Running->Subject.HasAssociatedData)
    return GapTy::Associated;
  ReplayTy &Replay = Running->Replay;
  Replay.KeepsHeap = Replayer.KeepsHeap;
  const bool HasEnded = Replay.runBaseline(Lessons, Allowance);
  if (Replay.KeepsHeap)
    Replayer.KeepsHeap = true;
  if (HasEnded || Replay.End == EndTy::Crashed)
    lookForBadInput(Replay);
  if (HasEnded && !Replay.IsPartial)
    Running->Subject.noteReplayed();
  if (HasEnded)
    lookForRaces(Replay);
  lookForStrayIndices(Replay);
  if (Replay.Results.empty())
    Lessons.SafeLength = Replay.Subject.TripCount;
  return Replay.Gap;
}

void LaunchListenerTy::reportFrom(size_t First) {
  for (const ResultTy &Result : drop_begin(Running->Replay.Results, First)) {
    report(Replayer.Findings, Result, Running->Subject);
    if (Result.Kind == ResultTy::HostArgument &&
        Result.Statements.front().IsWrite)
      Running->Subject.noteWriteToHost(Result.Address);
    Kernel->IsSettled |=
        Result.Kind == ResultTy::Race && Result.Level == ResultTy::Certain;
  }
}

LLVM_ATTRIBUTE_NOINLINE void LaunchListenerTy::begin() {
  const std::optional<AllowanceTy> Allowance = findAllowance();
  if (!Allowance)
    return;
  const double Start = getOwnSeconds();
  LessonsTy Lessons;
  {
    const GuardTy Guard(ModelLock);
    Lessons = Kernel->Lessons;
  }
  const std::optional<GapTy> Gap = replay(*Allowance, Lessons);
  const bool HasEnded = Running && Running->Replay.End == EndTy::Finished;
  const double Seconds =
      getOwnSeconds() - Start + (Running ? Running->Replay.takeCost() : 0);
  bool IsWorthWriting;
  {
    const GuardTy Guard(ModelLock);
    Replayer.Budget.charge(Claim, Seconds);
    Kernel->Lessons = Lessons;
    if (Gap && (HasEnded || !Kernel->WasReplayed))
      Replayer.Findings.noteGap(
          *Gap, Gap == GapTy::ReplayUnsafe ? nullptr : Kernel->Site);
    Kernel->IsSettled |= !HasEnded && !Kernel->WasReplayed;
    Kernel->WasReplayed |= HasEnded;
    Replayer.NumLaunchesReplayed += HasEnded;
    // The counts are written now and then, since the process may be killed.
    IsWorthWriting = (!std::exchange(Kernel->HasHadTurn, true) &&
                      Replayer.Kernels.size() <= limits::SitesOfAGap) ||
                     isPowerOf2_64(Replayer.NumLaunchesReplayed);
    // What is not known of races leaves no doubt about the kernel's input.
    IsWhole = HasEnded && (!Gap || Gap == GapTy::TasksOfAKernel) &&
              !Running->Subject.HasPointerOfUnknownReach;
    if (IsWhole)
      Replayer.Findings.answerDoubts(Kernel->Site);
    if (Running)
      reportFrom(0);
  }
  if (!HasEnded)
    Running.reset();
  if (IsWorthWriting)
    Replayer.writeCounts();
}

LLVM_ATTRIBUTE_NOINLINE void LaunchListenerTy::end() {
  const double Start = getOwnSeconds();
  const size_t NumKnown = Running->Replay.Results.size();
  Running->Subject.noteEnd();
  compareWithDevice(Running->Replay);
  {
    const GuardTy Guard(ModelLock);
    reportFrom(NumKnown);
  }
  const double Cost = Running->Replay.takeCost();
  Running.reset();
  const GuardTy Guard(ModelLock);
  Replayer.Budget.charge(Claim, getOwnSeconds() - Start + Cost);
}

} // namespace llvm::omp::target::force_sync::replay

namespace llvm::omp::target::force_sync {

void subscribeReplayer(TrackerTy &Tracker, StringRef Setting,
                       FindingQueueTy &Findings, CensusWriterTy &Census) {
  ReplayChoiceTy Choice;
  if (Error Err = ReplayChoiceTy::fromSetting(Setting).moveInto(Choice)) {
    warn(Twine(ReplayVariable) +
         " is taken for auto: " + toString(std::move(Err)));
    Choice = cantFail(ReplayChoiceTy::fromSetting("auto"));
  }
  if (Choice.isOff())
    return Census.noteGap(describeGap(GapTy::ReplayTurnedOff, {}));
  static replay::ReplayerTy *Only;
  Only = new replay::ReplayerTy(Tracker, std::move(Choice), Findings, Census);
  atexit([] { Only->finish(); });
  Tracker.subscribe(*Only);
}

} // namespace llvm::omp::target::force_sync
