//===- Checker.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Hears the events of a check, and hands them to its parts.
//
//===----------------------------------------------------------------------===//

#include "Check/Checker.h"
#include "Check/Calls.h"
#include "Check/DependCalls.h"
#include "Check/Footprint.h"
#include "Check/GuardZones.h"
#include "Check/Leads.h"
#include "Check/ProtectedPages.h"
#include "Check/RaceReport.h"
#include "Check/Stepper.h"
#include "Check/TaskEvents.h"
#include "Check/Watchpoints.h"
#include "Core/OffloadEntries.h"

#include "llvm/Support/SaveAndRestore.h"

#include <ucontext.h>

namespace llvm::omp::target::force_sync {

CheckerTy *ActiveChecker = nullptr;

CheckThreadTy &CheckThreadTy::get() {
  static thread_local CheckThreadTy Own;
  return Own;
}

CheckerTy::CheckerTy(const ProcessTy &Process, SiteTableTy &Sites,
                     CallStackTableTy &Stacks, LogWriterTy &Log,
                     CensusWriterTy &Census, const DeviceAccessTy &Devices,
                     const LibompTy &Libomp)
    : State(Process, Sites, Stacks, Log, Census, Devices), Census(Census) {
  ActiveChecker = this;
  pages::initialize(handleHit);
  watchpoints::initialize(handleHit);
  becomeTool(reinterpret_cast<void *>(Libomp.AllocateTask));
  HearsDependences =
      wrapDependCalls(reinterpret_cast<void *>(Libomp.AllocateTask));
  pthread_key_create(&ThreadEnd, [](void *Data) {
    auto &Thread = *static_cast<CheckThreadTy *>(Data);
    if (!ActiveChecker)
      return;
    ++Thread.Depth;
    Thread.Row = nullptr;
    std::lock_guard Lock(ActiveChecker->State.Mutex);
    watchpoints::removeThisThread();
    delete std::exchange(Thread.Queued, nullptr);
    if (Thread.Initial)
      std::exchange(Thread.Initial, nullptr)->Release();
  });
  atexit([] {
    if (ActiveChecker)
      ActiveChecker->finish();
  });
  pthread_atfork(nullptr, nullptr, [] {
    ActiveChecker = nullptr;
    pages::standBack();
  });
}

void CheckerTy::adopt(CheckThreadTy &Thread) {
  Thread.IsKnown = true;
  Thread.Queued = new CheckThreadTy::QueuedHitTy;
  pthread_setspecific(ThreadEnd, &Thread);
  getStackBounds();
  std::lock_guard Lock(State.Mutex);
  if (!watchpoints::addThisThread())
    State.Findings.noteGap("only the first 32 threads have watchpoints");
}

CheckerTy::EntryTy::EntryTy(CheckerTy &Checker)
    : Thread(CheckThreadTy::get()), SavedErrno(errno) {
  if (Thread.Depth++)
    return;
  stepper::pause();
  if (Thread.Row)
    Thread.Row->IsInspecting = true;
  if (!Thread.IsKnown)
    Checker.adopt(Thread);
  if (Thread.HasQueued)
    Checker.checkQueued(Thread);
}

CheckerTy::EntryTy::~EntryTy() {
  errno = SavedErrno;
  if (--Thread.Depth == 0 && Thread.Row)
    Thread.Row->IsInspecting = false;
  if (stepper::hasSteps() && !Thread.isInRuntime() && !Thread.Nowait)
    stepper::resume();
}

TaskTy &CheckerTy::getTask(CheckThreadTy &Thread) {
  if (!Thread.Task && !Thread.Initial) {
    const TaskRefTy Initial =
        State.Graph.createImplicit(*TaskGraphTy::beginTeam(nullptr));
    Thread.Initial = Initial.get();
    Thread.Initial->Retain();
  }
  return Thread.Task ? *Thread.Task : *Thread.Initial;
}

bool CheckerTy::checkQueued(CheckThreadTy &Thread) {
  Thread.HasQueued = false;
  SmallVector<const void *> Frames(Thread.Queued->Stack.getFrames());
  // A watchpoint traps when its instruction is over.
  if (!Frames.empty() && !Thread.Queued->Access.IsOfPage)
    Frames.front() = static_cast<const char *>(Frames.front()) - 1;
  std::lock_guard Lock(State.Mutex);
  const bool IsHarmless = State.Outstanding.checkCaught(
      Thread.Queued->Access, &getTask(Thread), State.Stacks.intern(Frames));
  State.Outstanding.watch();
  State.Outstanding.follow(0);
  return IsHarmless;
}

bool CheckerTy::handleHit(const HitTy &Hit) {
  CheckThreadTy &Thread = CheckThreadTy::get();
  if (!ActiveChecker || Thread.isInRuntime() || Thread.Nowait ||
      Thread.HasQueued)
    return !Hit.IsOfPage;
  ++Thread.Depth;
  if (!Thread.IsKnown)
    ActiveChecker->adopt(Thread);
  CheckThreadTy::QueuedHitTy &Queued = *Thread.Queued;
  Queued.Stack.capture(/*IsInSignalHandler=*/true);
  const ArrayRef<const void *> Frames = Queued.Stack.getFrames();
  const StringRef Module =
      Frames.empty() ? "" : findModule(Frames.front(), "").Module;
  Queued.Access = {Hit.Address,
                   Hit.IsOfPage,
                   Hit.IsWrite,
                   {},
                   Module.contains("/libc.so") || Module.contains("/ld-linux")};
#ifdef __x86_64__
  Queued.Access.Arguments[0] = Hit.Context->uc_mcontext.gregs[REG_RDI];
  Queued.Access.Arguments[1] = Hit.Context->uc_mcontext.gregs[REG_RSI];
#endif
  // The frames of malloc may lie where a dead local was, and we would call it.
  const auto [Low, High] = getStackBounds();
  Thread.HasQueued = true;
  const bool MustWait = !Module.empty() && Hit.Address >= Low &&
                        Hit.Address < High &&
                        (Queued.Access.IsInLibc || isRuntimeModule(Module));
  const bool IsHarmless = !MustWait && ActiveChecker->checkQueued(Thread);
  --Thread.Depth;
  return IsHarmless;
}

void CheckerTy::libraryLoaded(const void *Description) {
  const EntryTy Entry(*this);
  wrapCalls();
  if (!isTool())
    Census.noteUnchecked("OMPT is off or is another tool's, so the program's "
                         "waits cannot be seen");
  else if (!HearsDependences)
    Census.noteUnchecked("libomp's calls could not be redirected, so the "
                         "program's depend clauses cannot be seen");
  constexpr size_t MaxGlobals = 64;
  SiteTableTy::CacheTy Cache;
  std::lock_guard Lock(State.Mutex);
  forEachOffloadEntry(Description, [&](const OffloadEntryTy &Global) {
    const RangeTy Host = RangeTy::of(Global.Address, Global.Size);
    if (!Host || StringRef(Global.Name).contains("_decl_tgt_ref_ptr") ||
        StringRef(Global.Name).starts_with("__omp_offloading"))
      return;
    if (State.Globals.size() == MaxGlobals)
      return State.Findings.noteGap(
          "only the first 64 declare target variables are followed");
    State.Globals.push_back({Description, Host,
                             State.Sites.getVariable(Cache, Global.Name),
                             hashHost(Host), decltype(GlobalTy::Copies)()});
  });
}

void CheckerTy::libraryUnloaded(const void *Description) {
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  erase_if(State.Globals, [&](const GlobalTy &Global) {
    for (const auto &[Device, Copy] : Global.Copies)
      if (Copy && Global.Module == Description)
        State.Memory.release(Copy, {});
    return Global.Module == Description;
  });
}

void *CheckerTy::taskSubmitted(ThreadTy &Row, SiteTy &Site,
                               ArrayRef<DependenceTy> Dependences,
                               const void *Descriptor) {
  const EntryTy Entry(*this);
  // They are not those of a host task that runs meanwhile.
  (void)takeDependences();
  if (Entry.Thread.KernelDepth || !isTool() || !HearsDependences)
    return nullptr;
  Entry.Thread.Row = &Row;
  wrapCalls();
  auto *Author =
      new AuthorTy{{}, nullptr, State.Stacks.capture(&Site), 0, Descriptor};
  std::lock_guard Lock(State.Mutex);
  const bool HadForgotten = State.Graph.hasForgotten();
  Author->Task = State.Graph.createTask(getTask(Entry.Thread), Dependences,
                                        /*IsTarget=*/true);
  if (!HadForgotten && State.Graph.hasForgotten())
    State.Findings.noteGap("more than 4096 unordered tasks were outstanding, "
                           "and the oldest were dropped");
  SiteTasksTy &Tasks = Nowaits[&Site];
  Author->Occurrence = ++Tasks.Count;
  TaskRefTy &Latest = Tasks.Latest[Author->Stack->Stack];
  const bool IsNewPlace = !Latest;
  constexpr unsigned StepsForAPlace = 30000;
  Entry.Thread.NumStepsOwed = IsNewPlace ? StepsForAPlace : 0;
  Latest = Author->Task;
  if (IsNewPlace && Census.wantsLines())
    Census.noteCallers(State.Sites.locate(Site),
                       State.Stacks.getCallers(*Author->Stack->Stack, Site));
  State.Findings.noteTask();
  return Author;
}

void CheckerTy::runTask(ThreadTy &Row, void *Task,
                        function_ref<void()> Routine) {
  std::unique_ptr<AuthorTy> Author(static_cast<AuthorTy *>(Task));
  CheckThreadTy &Thread = CheckThreadTy::get();
  const SaveAndRestore<const AuthorTy *> Nowait(Thread.Nowait, Author.get());
  const SaveAndRestore Current(Thread.Task, Author->Task.get());
  OutstandingTy::SuspensionTy Suspended;
  Thread.Row = &Row;
  if (State.Outstanding.isWatching()) {
    const EntryTy Entry(*this);
    std::lock_guard Lock(State.Mutex);
    State.Outstanding.suspendBefore(*Author->Task, Suspended);
  }
  Routine();
  const EntryTy Entry(*this);
  if (State.Outstanding.isWatching()) {
    std::lock_guard Lock(State.Mutex);
    State.Outstanding.resume(Suspended);
    State.Outstanding.watch();
  }
  // Here, or its freeing would be checked as the program's.
  Author.reset();
}

void CheckerTy::taskReturned() {
  if (!CheckThreadTy::get().NumStepsOwed && !stepper::hasSteps())
    return;
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  State.Outstanding.follow(std::exchange(Entry.Thread.NumStepsOwed, 0));
}

void CheckerTy::constructBegan(ThreadTy &Row, ConstructEventTy &Construct) {
  CheckThreadTy &Thread = CheckThreadTy::get();
  Thread.Row = &Row;
  const EntryTy Entry(*this);
  const ConstructEventTy *Outer = Construct.OuterConstruct;
  if (Thread.KernelDepth ||
      (Outer && (Outer->Kind != ConstructKindTy::Call || !Outer->Inspection)))
    return;
  if (Thread.Nowait || Outer) {
    Construct.Inspection = new FootprintTy(
        State, Row, Construct,
        Thread.Nowait
            ? *Thread.Nowait
            : static_cast<FootprintTy *>(Outer->Inspection)->getAuthor());
    return;
  }
  auto Author = std::unique_ptr<AuthorTy>(new AuthorTy);
  Author->Stack = State.Stacks.capture(Construct.Operation.Site);
  {
    std::lock_guard Lock(State.Mutex);
    Author->Task = &getTask(Thread);
  }
  Construct.Inspection =
      new FootprintTy(State, Row, Construct, std::move(Author));
}

void CheckerTy::constructEnded(ConstructEventTy &Construct) {
  const EntryTy Entry(*this);
  if (const std::unique_ptr<FootprintTy> Footprint{static_cast<FootprintTy *>(
          std::exchange(Construct.Inspection, nullptr))})
    Footprint->finish();
}

void CheckerTy::stepBegan(const OperationEventTy &Step) {
  const EntryTy Entry(*this);
  static_cast<FootprintTy *>(Step.Construct->Inspection)->beginStep(Step);
}

void CheckerTy::stepEnded(const OperationEventTy &Step, bool IsQueued) {
  const EntryTy Entry(*this);
  static_cast<FootprintTy *>(Step.Construct->Inspection)
      ->endStep(Step, IsQueued);
}

PaddingTy CheckerTy::choosePadding(uint64_t Size) {
  return guards::reserve(Size);
}

uint32_t CheckerTy::getFrontPadding(const void *Address) {
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  const BufferRefTy Buffer =
      State.Memory.find(reinterpret_cast<uintptr_t>(Address));
  return Buffer ? Buffer->Padding.Front : 0;
}

void CheckerTy::updateGraph(
    function_ref<void(TaskGraphTy &, TaskTy &)> Change) {
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  Change(State.Graph, getTask(Entry.Thread));
}

void CheckerTy::endWait(function_ref<void(TaskTy &)> Wait) {
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  Wait(getTask(Entry.Thread));
  State.Outstanding.closeWindows();
  State.Outstanding.watch();
  State.Outstanding.follow(0);
  if (State.Findings.hasRipe())
    State.Findings.showRipe(*State.Stacks.capture(this)->Stack);
}

void CheckerTy::hostTaskBegan(TaskTy &Task) {
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  State.Outstanding.handOver(Task);
  State.Outstanding.watch();
}

bool CheckerTy::isAnyOutstanding() {
  std::lock_guard Lock(State.Mutex);
  return !State.Outstanding.isEmpty();
}

void CheckerTy::hostCall(StringRef Callee, RangeTy Range, ActionTy Action,
                         bool IsWrite, bool IsExact) {
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  const bool IsFree = Action == ActionTy::HostFree;
  if (IsFree)
    State.Memory.forEachMirrorOf(
        Range, [](BufferTy &Buffer) { Buffer.IsHostGone = true; });
  if (!State.Outstanding.overlaps(Range))
    return;
  AccessTy Access;
  Access.Range = Range;
  Access.Action = Action;
  Access.IsWrite = IsWrite;
  Access.IsSeen = IsExact;
  Access.Callee = Callee;
  Access.Task = &getTask(Entry.Thread);
  Access.Place.Stack = State.Stacks.capture(Callee.data())->Stack;
  State.Outstanding.check(Access);
  if (IsFree)
    State.Outstanding.forget(Range);
  else
    State.Outstanding.yieldTo(Range, IsWrite);
  State.Outstanding.watch();
  State.Outstanding.follow(0);
}

void CheckerTy::openAllPages() {
  std::lock_guard Lock(State.Mutex);
  State.Outstanding.yieldTo({0, UINTPTR_MAX}, /*IsWrite=*/false);
}

void CheckerTy::standBack() {
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  State.Outstanding.standBack();
}

void CheckerTy::finish() {
  const EntryTy Entry(*this);
  std::lock_guard Lock(State.Mutex);
  for (auto &[Site, Tasks] : Nowaits)
    for (auto &[Stack, Task] : Tasks.Latest)
      if (!Task->Stamp.isOver())
        reportUnwaited(State.Findings, {Site, Stack});
  State.Outstanding.forget({0, UINTPTR_MAX});
  State.Outstanding.watch();
  State.Outstanding.follow(0);
  State.Findings.finish();
}

} // namespace llvm::omp::target::force_sync
