//===- Checker.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Builds the parts of a check, and hands them the engine's events.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Checker.h"
#include "Core/CompilerNames.h"
#include "Support/ImportWrappers.h"

#include "Check/Findings/FaultHistory.h"
#include "Check/Observe/ConstructObserver.h"
#include "Check/Observe/OMPTTool.h"
#include "Check/Observe/TaskCallbacks.h"

#include "Host/Libraries/HeapBlocks.h"

namespace llvm::omp::target::force_sync {

CheckerTy::CheckerTy(TrackerTy &Tracker, const OptionsTy &Options,
                     const ProcessTy &Process, LogWriterTy &Log,
                     CensusWriterTy &Census, const LibompTy &Libomp,
                     std::function<ThreadTy &()> GetThread)
    FORCE_SYNC_LOCKING(no_thread_safety_analysis)
    : Tracker(Tracker), Census(Census),
      Model(Tracker.Buffers, Tracker.Host.HasNews, HostStarts, DeviceRanges),
      Reporter(Model, Process, Tracker.Sites, Tracker.Stacks, Log, Census,
               Options),
      HostEnds(Tracker, Model, std::move(GetThread)) {
  static CheckerTy *Only;
  Only = this;
  ActiveObserver = &Threads;
  Tracker.Host.OnHit =
      [this](const HitTy &Hit, const StackTy &Stack)
          FORCE_SYNC_REQUIRES(SystemLock) { Watcher.checkHit(Hit, Stack); };
  Tracker.Host.WriteNews = [this]() FORCE_SYNC_REQUIRES(SystemLock) {
    Reporter.publish();
  };
  Tracker.followHost();
  const void *InLibomp = reinterpret_cast<void *>(Libomp.AllocateTask);
  becomeTool(InLibomp, Options.ToolLibraries);
  SeesDependences = wrapDependCalls(InLibomp);
  if (!Options.MayProtectPages)
    Census.noteGap(describeGap(GapTy::PagesTurnedOff, {}));
  if (Options.MayGuard)
    Tracker.Guards.turnOn();
  else
    Census.noteGap(describeGap(GapTy::GuardsTurnedOff, {}));
  atexit([] {
    if (ActiveObserver)
      Only->finish();
  });
  // A lock may be another thread's, so the child never looks at the model.
  pthread_atfork(nullptr, nullptr, [] { ActiveObserver = nullptr; });
}

void CheckerTy::globalLoaded(const GlobalTy &Global, bool IsFollowed) {
  if (IsFollowed)
    return HostEnds.globalLoaded(Global.Host);
  const GuardTy Guard(ModelLock);
  Model.Findings.noteGap(GapTy::TooManyGlobals, nullptr, Global.Variable);
}

void CheckerTy::globalFound(const TrackedConstructTy &, BufferTy &Copy) {
  HostEnds.globalFound(Copy);
}

void CheckerTy::libraryLoaded(const void *) {
  const EventScopeTy Scope(Threads);
  // The host is followed for only so many instructions.
  if (static std::atomic<bool> IsBound{false}; !IsBound.exchange(true))
    bindImportsEarly(
        [](StringRef Path) { return Path.empty() || isRuntimeModule(Path); });
  if (Tracker.IsUnified)
    heap::startTracking();
  if (!isTool())
    Census.noteUnchecked("OMPT is off or is another tool's, so the program's "
                         "waits cannot be seen");
  else if (!SeesDependences)
    Census.noteUnchecked("libomp's calls could not be redirected, so the "
                         "program's depend clauses cannot be seen");

  Threads.claimForProgram(Scope.getThread());
  Scope.apply();
}

void CheckerTy::libraryUnloading(const void *Description) {
  SmallVector<RangeTy> Globals;
  {
    const GuardTy Guard(ModelLock);
    for (const GlobalTy &Global : Model.Buffers.getGlobals())
      if (Global.Module == Description)
        Globals.push_back(Global.Host);
  }
  for (const RangeTy Host : Globals)
    HostEnds.endAllIn(Host);
  mappings::inspectRemaining(Model, Tracker.Devices);
}

void *CheckerTy::taskSubmitted(ThreadTy &Row, SiteTy &Site,
                               ArrayRef<DependenceTy> Dependences,
                               const void *Descriptor) {
  const EventScopeTy Scope(Threads);
  dropAnnouncedDependences();
  if (Scope.getThread().KernelDepth || !isTool() || !SeesDependences)
    return nullptr;
  Scope.Host.Row = &Row;
  // This is still set if an exception has left a call of MPI.
  Scope.Host.IsInLibraryCall = false;
  Threads.claimForProgram(Scope.getThread());
  Tracker.Host.startServer();
  return Nowaits.submit(Scope, Site, Dependences, Descriptor).release();
}

void CheckerTy::runTask(ThreadTy &Row, void *Task,
                        function_ref<void()> Routine) {
  HostThreadTy::get().Row = &Row;
  Nowaits.run(
      std::unique_ptr<IssuingTaskTy>(static_cast<IssuingTaskTy *>(Task)),
      Routine);
}

void CheckerTy::taskMadeInChild(const LocationTy &Site) {
  static std::atomic<size_t> NumTold{0};
  if (NumTold++ < limits::SitesOfAGap)
    Census.noteGap(describeGap(GapTy::Forked, FrameTy::from(Site)));
}

std::unique_ptr<ConstructListenerTy>
CheckerTy::follow(TrackedConstructTy &Construct) {
  ObservedThreadTy &Thread = ObservedThreadTy::get();
  if (Thread.KernelDepth)
    return nullptr;
  // A nowait that has fallen back to the host may run tasks of its own.
  if (Thread.Issuer && Thread.Task == Thread.Nowait)
    return std::make_unique<ConstructObserverTy>(
        Construct, Thread, Model, Watcher, HostEnds, *Thread.Issuer);
  if (Thread.Construct)
    return std::make_unique<ConstructObserverTy>(Construct, Thread, Model,
                                                 Watcher, HostEnds,
                                                 Thread.Construct->getIssuer());

  std::unique_ptr<IssuingTaskTy> Issuer(new IssuingTaskTy);
  Issuer->Stack = Tracker.Stacks.capture(Construct.Place.Site);
  {
    const GuardTy Guard(ModelLock);
    Construct.OnHost.Actor = &Threads.Tracker.getTask(Thread);
    Issuer->Task = Thread.getCurrent();
  }
  const IssuingTaskTy &Own = *Issuer;
  return std::make_unique<ConstructObserverTy>(
      Construct, Thread, Model, Watcher, HostEnds, Own, std::move(Issuer));
}

bool CheckerTy::isInOwnCode() const { return HostThreadTy::get().OwnDepth; }

void CheckerTy::explain(const IncidentTy &Incident, ReportWriterTy &Writer,
                        raw_ostream &OS) {
  // A thread that has timed out may yet go on, and take its construct with it.
  const ConstructEventTy *Construct =
      Incident.Thread && Incident.Cause != IncidentTy::Timeout &&
              !Incident.IsOnOtherThread
          ? Incident.Thread->Construct
          : nullptr;
  // This is a signal handler, so it does without the rows rather than wait.
  if (!Construct || !Construct->Tracked || !ModelLock.tryLock())
    return;
  FaultHistoryTy History;
  for (const ReachedTy &Reached : ArrayRef(Construct->Tracked->Launch.Reach)
                                      .take_front(ThreadTy::MaxArguments))
    if (Reached.IsArgument)
      History.noteArgument(*Reached.Buffer, Reached.Variable,
                           Reached.IsUploading);
  if (Incident.Address)
    History.noteAddress(Model.Buffers, DeviceAddressTy(Incident.Address));
  const MapListTy &Maps = Construct->Maps;
  for (size_t I = 0; Incident.Operation.isConstruct() && I < Maps.Count; ++I)
    if (!(Maps.Types[I] & (MapListTy::Literal | MapListTy::Private)))
      History.noteMapping(
          Model.Buffers,
          RangeTy::of(Maps.Pointers[I], std::max<int64_t>(Maps.Sizes[I], 1)),
          Maps.Types[I]);
  ModelLock.unlock();
  History.write(Writer, OS);
}

void CheckerTy::finish() {
  const EventScopeTy Scope(Threads);
  HostEnds.endAllIn(RangeTy::everything());
  {
    const GuardTy Guard(SystemLock);
    Watcher.endAll();
    Watcher.commit();
  }
  {
    const GuardTy Guard(ModelLock);
    Model.tell(&DetectorTy::programEnded);
    Model.Outstanding.forget(RangeTy::everything());
    Model.Findings.noteEnd();
  }
  Reporter.finish();
}

} // namespace llvm::omp::target::force_sync
