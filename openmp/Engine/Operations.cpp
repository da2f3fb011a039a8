//===- Operations.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The path of each construct and operation through the engine.
//
//===----------------------------------------------------------------------===//

#include "Buffers/Tracker.h"
#include "Core/CompilerNames.h"
#include "Engine/Engine.h"

namespace llvm::omp::target::force_sync {

SiteTy &EngineTy::getSite(ThreadTy &Thread, const void *Ident,
                          const void *ReturnAddress) {
  SiteTy &Named = Sites.getConstruct(Thread.Cache, getSource(Ident));
  if (LLVM_LIKELY(Named.Location.isKnown()) || !ReturnAddress)
    return Named;
  // flang gives a construct no file, and a kernel no line either.
  if (Thread.TaskSite && !Thread.Construct)
    return *Thread.TaskSite;
  SiteTy &Site = Sites.getAt(Thread.Cache, ReturnAddress, /*IsCall=*/false);
  if (!Site.IsLocated && !Site.OwnLine) {
    const LocationTy Partial = parsePartialLocation(getSource(Ident));
    Site.OwnColumn = Partial.Column;
    Site.OwnLine = Partial.Line;
  }
  return Site;
}

SiteTy &EngineTy::getCallSite(ThreadTy &Thread, const void *ReturnAddress) {
  // One function of the API calls another, or leaves that to a task.
  if (Thread.TaskSite && Thread.TaskSite->IsCall)
    return *Thread.TaskSite;
  if (Thread.Construct && Thread.Construct->Kind == ConstructKindTy::Call)
    return *Thread.Construct->Operation.Site;
  return Sites.getAt(Thread.Cache, ReturnAddress, /*IsCall=*/true);
}

void EngineTy::begin(ThreadTy &Thread, ConstructEventTy &Construct) {
  OperationTy &Operation = Construct.Operation;
  Operation.Kind = Construct.Kind == ConstructKindTy::Call
                       ? OperationKindTy::Call
                       : OperationKindTy::Construct;
  Operation.IsInForcedNowait = Thread.IsInForcedNowait;
  Construct.Outer = std::exchange(Thread.Innermost, &Construct);
  Construct.OuterConstruct = std::exchange(Thread.Construct, &Construct);
  Thread.HasJustFailed.store(false, std::memory_order_relaxed);
  Thread.Current.store(Operation);
  if (LLVM_UNLIKELY(Tracker))
    Tracker->constructBegan(Thread, Construct);
}

void EngineTy::end(ThreadTy &Thread, ConstructEventTy &Construct) {
  Thread.Construct = Construct.OuterConstruct;
  leave(Thread, Construct, /*IsQueued=*/false);
  if (LLVM_UNLIKELY(Construct.Tracked))
    Tracker->constructEnded(Construct);
}

static void publishArguments(SiteTableTy &Sites, ThreadTy &Thread,
                             const MapListTy &Maps) {
  for (size_t I = 0; I < std::min<size_t>(Maps.Count, ThreadTy::MaxArguments);
       ++I)
    Thread.Arguments[I].store(
        {Sites.getVariable(Thread.Cache, Maps.getName(I)),
         Maps.Types[I] & MapListTy::Literal ? 0 : Maps.Sizes[I]});
  Thread.NumArguments.store(Maps.Count, std::memory_order_release);
}

void EngineTy::number(ThreadTy &Thread, OperationTy &Operation) {
  Operation.Id = Threads.takeId();
  for (ListenerTy *Listener : Listeners)
    Listener->operationNumbered(Thread, Operation);
}

[[gnu::always_inline]] void EngineTy::begin(ThreadTy &Thread,
                                            OperationEventTy &Event) {
  OperationTy &Operation = Event.Operation;
  Event.Outer = std::exchange(Thread.Innermost, &Event);
  Operation.IsInForcedNowait = Thread.IsInForcedNowait;
  Event.Construct = Thread.Construct;
  if (Event.Construct) {
    Operation.Site = Event.Construct->Operation.Site;
    Operation.Kernel = Event.Construct->Operation.Kernel;
    if (Event.Construct->Operation.Device < 0)
      Event.Construct->Operation.Device = Operation.Device;
  } else if (!Operation.Site) {
    Operation.Site = &Sites.getUnknownSite(Thread.Cache);
    // libomp polls a deferred task's queue from outside its construct.
    if (Event.Queue)
      Threads.forEachUnsynchronized(Event.Queue,
                                    [&](const OperationTy &Queued) {
                                      Operation.Site = Queued.Site;
                                      Operation.Kernel = Queued.Kernel;
                                    });
  }
  if (Operation.isWork()) {
    Operation.IsSelected = Selection.isSelected(
        *Operation.Site, Operation.isCopy() ? WaitCopy : WaitKernel);
    if (Operation.Kind == OperationKindTy::Kernel && Event.Construct)
      publishArguments(Sites, Thread, Event.Construct->Maps);
    number(Thread, Operation);
  }
  Thread.HasJustFailed.store(Event.Construct && Event.Construct->HasFailed,
                             std::memory_order_relaxed);
  Thread.Current.store(Operation);
  if (LLVM_UNLIKELY(isTracked(Event.Construct)))
    Tracker->stepBegan(Event);
}

void EngineTy::fail(ThreadTy &Thread, StringRef Message) {
  OperationTy &Operation = Thread.Innermost->Operation;
  Operation.Status = StatusTy::Failed;
  Thread.HasJustFailed = true;
  if (Thread.Construct)
    Thread.Construct->HasFailed = true;
  if (!Operation.Id) {
    number(Thread, Operation);
    Thread.Current.store(Operation);
  }
  Blame.reportError(Thread, Message);
}

void EngineTy::retire(ThreadTy &Thread, const OperationTy &Operation) {
  Thread.remember(Operation);
  if (Operation.Status == StatusTy::Ok)
    Blame.noteSuccess();
  for (ListenerTy *Listener : Listeners)
    Listener->operationFinished(Operation);
}

void EngineTy::endAmongQueued(ThreadTy &Thread, const OperationTy &Operation,
                              const void *Queue, bool IsQueued) {
  const bool HasFailed = Operation.Status == StatusTy::Failed;
  if (Queue && !IsQueued)
    for (OperationTy Covered : Threads.takeUnsynchronized(Queue)) {
      Covered.Status = HasFailed ? StatusTy::Unknown : StatusTy::Ok;
      retire(Thread, Covered);
    }
  if (Operation.Id && (!IsQueued || HasFailed)) {
    retire(Thread, Operation);
  } else if (Operation.Id) {
    if (OperationTy Dropped = Threads.addUnsynchronized(Queue, Operation)) {
      Dropped.Status = StatusTy::Unknown;
      retire(Thread, Dropped);
    }
  }
}

[[gnu::always_inline]] void EngineTy::leave(ThreadTy &Thread, EventTy &Event,
                                            bool IsQueued) {
  const OperationTy &Operation = Event.Operation;
  if (LLVM_UNLIKELY(IsQueued || Threads.hasUnsynchronized()))
    endAmongQueued(Thread, Operation, Event.Queue, IsQueued);
  else if (Operation.Id)
    retire(Thread, Operation);
  Thread.Innermost = Event.Outer;
  if (Event.Outer)
    Thread.Current.store(Event.Outer->Operation);
  else
    Thread.Current.store({});
}

[[gnu::always_inline]] void
EngineTy::end(ThreadTy &Thread, OperationEventTy &Event, bool IsQueued) {
  if (LLVM_UNLIKELY(isTracked(Event.Construct)))
    Tracker->stepEnded(Event, IsQueued);
  leave(Thread, Event, IsQueued);
}

} // namespace llvm::omp::target::force_sync
