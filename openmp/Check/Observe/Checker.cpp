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
#include "Buffers/Drivers.h"
#include "Check/Findings/FaultHistory.h"
#include "Check/Observe/ConstructObserver.h"
#include "Check/Observe/OMPTTool.h"
#include "Check/Observe/TaskCallbacks.h"
#include "Core/OffloadEntries.h"
#include "Host/AccessFilter.h"
#include "Host/BorrowedSignals.h"
#include "Host/Libraries/HeapBlocks.h"
#include "Host/Pages.h"
#include "Host/WatchTable.h"
#include "Host/Wrappers.h"
#include "Support/Boolean.h"

namespace llvm::omp::target::force_sync {

/// The child has one thread and no judge, and a lock may be another thread's.
/// So it never looks at the model again, and only opens its pages.
static void stopCheckInChild() {
  const OwnCodeTy Own;
  ActiveObserver = nullptr;
  stepper::setWanted(false, false);
  pages::noteFork();
  Watches.forEachOverlap(RangeTy::everything(), [](WatchTy &Watch) {
    Watch.IsGone = true;
    pages::giveBack(Watch);
  });
}

CheckerTy::CheckerTy(const ProcessTy &Process, SiteTableTy &Sites,
                     CallStackTableTy &Stacks, LogWriterTy &Log,
                     CensusWriterTy &Census, const DeviceAccessTy &Devices,
                     const LibompTy &Libomp)
    : Sites(Sites), Stacks(Stacks), Census(Census),
      MayProtectPages(parseBool(getenv(PagesVariable)).value_or(true)),
      Model(HostStarts, DeviceRanges),
      Reporter(Model, Process, Sites, Stacks, Log, Census),
      Services{Sites, Model, Watcher, DeviceMemoryTy(Devices), Snapshots},
      Probes(Services, Process.Rank.value_or(0)) {
  static CheckerTy *Only;
  Only = this;
  ActiveObserver = &Threads;
  hits::initialize();
  traps::initialize();
  signals::adoptHandlers();
  const void *InLibomp = reinterpret_cast<void *>(Libomp.AllocateTask);
  becomeTool(InLibomp);
  SeesDependences = wrapDependCalls(InLibomp);
  if (!MayProtectPages)
    Census.noteGap(describeGap(GapTy::PagesTurnedOff, {}));
  if (!parseBool(getenv(GuardsVariable)).value_or(true)) {
    Services.Guards.turnOff();
    Census.noteGap(describeGap(GapTy::GuardsTurnedOff, {}));
  }
  atexit([] {
    if (ActiveObserver)
      Only->finish();
  });
  pthread_atfork(nullptr, nullptr, stopCheckInChild);
}

void CheckerTy::addGlobals(const void *Description) {
  SiteTableTy::CacheTy Cache;
  forEachOffloadEntry(Description, [&](const OffloadEntryTy &Entry) {
    const RangeTy Host = RangeTy::of(Entry.Address, Entry.Size);
    if (!Entry.isVariable())
      return;
    GlobalTy Global{Description, Host, Sites.getVariable(Cache, Entry.Name),
                    Host.size() <= limits::LeadBytes
                        ? FingerprintTy::take(Host, Host)
                        : FingerprintTy(),
                    decltype(GlobalTy::Copies)()};
    const GuardTy Guard(ModelLock);
    if (Model.Buffers.getGlobals().size() < limits::Globals)
      Model.Buffers.addGlobal(std::move(Global));
    else
      Model.Findings.noteGap(GapTy::TooManyGlobals, nullptr, Global.Variable);
  });
}

void CheckerTy::libraryLoaded(const void *Description) {
  const EventScopeTy Scope(Threads);
  if (requiresUnifiedMemory(Description)) {
    Services.IsUnified = true;
    heap::startTracking();
  }
  wrapCalls();
  if (!isTool())
    Census.noteUnchecked("OMPT is off or is another tool's, so the program's "
                         "waits cannot be seen");
  else if (!SeesDependences)
    Census.noteUnchecked("libomp's calls could not be redirected, so the "
                         "program's depend clauses cannot be seen");
  drivers::bind();
  if (!hasOnlyHostImages(Description)) {
    Services.Devices.noteGPUImage();
    Services.Guards.fitToGPU(drivers::getSmallestCapacity());
  }
  addGlobals(Description);
  Threads.claimForProgram(Scope.getThread());
  Scope.apply();
}

void CheckerTy::libraryUnloaded(ThreadTy &Row, const void *Description) {
  HostThreadTy::get().Row = &Row;
  const EventScopeTy Scope(Threads);
  mappings::inspectRemaining(Services);
  const GuardTy Guard(ModelLock);
  Model.Buffers.removeGlobalsOf(Description);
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
  Judge.startThread();
  return Nowaits.submit(Scope, Site, Dependences, Descriptor).release();
}

void CheckerTy::runTask(ThreadTy &Row, void *Task,
                        function_ref<void()> Routine) {
  HostThreadTy::get().Row = &Row;
  Nowaits.run(
      std::unique_ptr<IssuingTaskTy>(static_cast<IssuingTaskTy *>(Task)),
      Routine);
}

void CheckerTy::taskReturned() { Nowaits.returned(); }

void CheckerTy::taskMadeInChild(const LocationTy &Site) {
  static std::atomic<size_t> NumTold{0};
  if (NumTold++ < limits::SitesOfAGap)
    Census.noteGap(describeGap(GapTy::Forked, FrameTy::from(Site)));
}

static ConstructObserverTy *getObserver(const ConstructEventTy &Construct) {
  return static_cast<ConstructObserverTy *>(Construct.Inspection);
}

void CheckerTy::constructBegan(ThreadTy &Row, ConstructEventTy &Construct) {
  HostThreadTy::get().Row = &Row;
  const EventScopeTy Scope(Threads);
  observe(Row, Construct, Scope);
  if (Probes.isEmpty() || !Construct.Inspection)
    return;
  Judge.startThread();
  getObserver(Construct)->Number = Probes.constructBegan();
}

void CheckerTy::observe(ThreadTy &Row, ConstructEventTy &Construct,
                        const EventScopeTy &Scope) {
  const ConstructEventTy *Outer = Construct.OuterConstruct;
  if (Scope.getThread().KernelDepth ||
      (Outer && (Outer->Kind != ConstructKindTy::Call || !Outer->Inspection)))
    return;
  // A nowait that has fallen back to the host may run tasks of its own.
  IssuingTaskTy *Nowait = Scope.getThread().Task == Scope.getThread().Nowait
                              ? Scope.getThread().Issuer
                              : nullptr;
  if (Nowait || Outer) {
    Construct.Inspection = new ConstructObserverTy(
        Services, Row, Construct,
        Nowait ? *Nowait : getObserver(*Outer)->getIssuer());
    return;
  }
  std::unique_ptr<IssuingTaskTy> Issuer(new IssuingTaskTy);
  Issuer->Stack = Stacks.capture(Construct.Operation.Site);
  {
    const GuardTy Guard(ModelLock);
    Scope.Host.Actor = &Threads.Tracker.getTask(Scope.getThread());
    Issuer->Task = Scope.getThread().getCurrent();
  }
  const IssuingTaskTy &Own = *Issuer;
  Construct.Inspection =
      new ConstructObserverTy(Services, Row, Construct, Own, std::move(Issuer));
}

void CheckerTy::constructEnded(ConstructEventTy &Construct) {
  const EventScopeTy Scope(Threads);
  const std::unique_ptr<ConstructObserverTy> Observer(getObserver(Construct));
  Construct.Inspection = nullptr;
  if (!Observer)
    return;
  Observer->finish(&Probes);
  if (!Probes.isEmpty())
    Scope.apply();
  if (Scope.getThread().Issuer && Observer->hasUsedDevice())
    Scope.getThread().Issuer->HasUsedDevice = true;
}

void CheckerTy::stepBegan(const OperationEventTy &Step) {
  if (!ConstructObserverTy::isOfInterest(Step))
    return;
  const EventScopeTy Scope(Threads);
  if (!Probes.isEmpty() &&
      Step.Operation.Kind == OperationKindTy::CopyFromDevice)
    Probes.downloadBegan(RangeTy::of(Step.To, Step.Operation.Size));
  getObserver(*Step.Construct)->beginStep(Step);
}

void CheckerTy::stepEnded(const OperationEventTy &Step, bool IsQueued) {
  if (!ConstructObserverTy::isOfInterest(Step))
    return;
  const EventScopeTy Scope(Threads);
  getObserver(*Step.Construct)->endStep(Step, IsQueued);
}

PaddingTy CheckerTy::choosePadding(const PaddingRequestTy &Request) {
  return Services.Guards.reserve(Request);
}

uint32_t CheckerTy::getFrontPadding(const void *Address) {
  const OwnCodeTy Own;
  const GuardTy Guard(ModelLock);
  const BufferRefTy &Buffer =
      Model.Buffers.find(reinterpret_cast<uintptr_t>(Address));
  return Buffer ? Buffer->Padding.Front : 0;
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
  if (!Construct || !Construct->Inspection || !ModelLock.tryLock())
    return;
  FaultHistoryTy History;
  for (const ReachTy &Reached :
       getObserver(*Construct)->getReach().take_front(ThreadTy::MaxArguments))
    if (Reached.IsArgument)
      History.noteArgument(*Reached.Buffer, Reached.Variable,
                           Reached.IsUploading);
  if (Incident.Address)
    History.noteAddress(Model.Buffers, Incident.Address);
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
