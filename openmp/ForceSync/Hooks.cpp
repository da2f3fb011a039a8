//===- Hooks.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Following constructs, calls and operations.
//
//===----------------------------------------------------------------------===//

#include "ForceSync/Runtime.h"

namespace llvm::omp::target::force_sync {

const char *getSource(const void *Ident) {
  struct IdentTy {
    int32_t Unused[4];
    const char *Source;
  };
  const char *Source =
      Ident ? static_cast<const IdentTy *>(Ident)->Source : nullptr;
  return Source ? Source : "";
}

void ContextScope::enter(const void *Origin, bool IsCall) {
  ThreadTy &Own = ActiveRuntime->getThread();
  if (IsCall && Own.Context && Own.Context->IsCall)
    return;
  Thread = &Own;
  Context.Origin = Origin;
  Context.IsCall = IsCall;
  Outer = std::exchange(Own.Context, &Context);
}

void ContextScope::leave() { Thread->Context = Outer; }

void setVariable(const void *Name) {
  if (ContextTy *Context = ActiveRuntime->getThread().Context)
    Context->Variable = Name;
}

void setKernel(const char *Name, const KernelArgumentsTy &Arguments) {
  ThreadTy &Thread = ActiveRuntime->getThread();
  if (ContextTy *Context = Thread.Context) {
    Context->Kernel = ActiveRuntime->Registry.getKernel(Thread.Cache, Name);
    Context->Arguments = Arguments;
  }
}

static void publishArguments(RuntimeTy &Runtime, ThreadTy &Thread,
                             const KernelArgumentsTy &Arguments) {
  constexpr int64_t MapTypeLiteral = 0x100;

  for (size_t I = 0;
       I < std::min<size_t>(Arguments.Count, ThreadTy::MaxArguments); ++I) {
    const void *Name = Arguments.Names ? Arguments.Names[I] : nullptr;
    Thread.Arguments[I].store(
        {Runtime.Registry.getVariable(Thread.Cache,
                                      static_cast<const char *>(Name)),
         Arguments.Types[I] & MapTypeLiteral ? 0 : Arguments.Sizes[I]});
  }
  Thread.NumArguments.store(Arguments.Count, std::memory_order_release);
}

void OperationScope::begin(OperationKindTy Kind, int Device, int64_t Size,
                           int Peer) {
  RuntimeTy &Runtime = *ActiveRuntime;
  Thread = &Runtime.getThread();
  Outer = std::exchange(Thread->Scope, this);
  Operation.Kind = Kind;
  Operation.Device = static_cast<int16_t>(Device);
  Operation.Peer = static_cast<int16_t>(Peer);
  Operation.Size = Size;
  Operation.IsInForcedNowait = Thread->IsInForcedNowait;
  Operation.Site = &Runtime.getSite(*Thread);
  if (const ContextTy *Context = Thread->Context) {
    Operation.Kernel = Context->Kernel;
    if (Size)
      Operation.Variable = Runtime.Registry.getVariable(
          Thread->Cache, static_cast<const char *>(Context->Variable));
  } else if (Queue) {
    // libomp polls a deferred task's queue from outside its construct.
    Runtime.Activity.forEachUnsynchronized(static_cast<const void *>(Queue),
                                           [&](const OperationTy &Queued) {
                                             Operation.Site = Queued.Site;
                                             Operation.Kernel = Queued.Kernel;
                                           });
  }
  if (Operation.isWork()) {
    Operation.IsSelected = Runtime.Selection.isSelected(
        *Operation.Site, Operation.isCopy() ? WaitCopy : WaitKernel);
    Operation.Id = Runtime.Activity.takeId();
    if (Kind == OperationKindTy::Kernel && Thread->Context)
      publishArguments(Runtime, *Thread, Thread->Context->Arguments);
    if (Runtime.Log.isOpen())
      Runtime.Log.start(Operation, Thread->Id);
  }
  Thread->HasJustFailed.store(false, std::memory_order_relaxed);
  Thread->Current.store(Operation);
}

void OperationScope::fail() {
  RuntimeTy *Runtime = ActiveRuntime;
  if (!Runtime)
    return;
  Operation.Status = StatusTy::Failed;
  Thread->HasJustFailed = true;
  if (!Operation.Id) {
    Operation.Id = Runtime->Activity.takeId();
    Thread->Current.store(Operation);
    if (Runtime->Log.isOpen()) {
      Runtime->Selection.locate(*Operation.Site);
      Runtime->Log.start(Operation, Thread->Id);
    }
  }
  Runtime->Reporter.reportError(*Thread, Message);
}

static void retire(RuntimeTy &Runtime, ThreadTy &Thread,
                   const OperationTy &Operation) {
  Thread.remember(Operation);
  if (Operation.Status == StatusTy::Ok)
    Runtime.Reporter.noteSuccess(Operation.Device);
  if (Runtime.Log.isOpen())
    Runtime.Log.end(Operation);
}

void OperationScope::end() {
  Thread->Scope = Outer;
  RuntimeTy *Runtime = ActiveRuntime;
  if (!Runtime)
    return;
  const auto *QueueKey = static_cast<const void *>(Queue);
  const bool HasFailed = Operation.Status == StatusTy::Failed;
  const bool IsQueueEmpty = !Queue || !*Queue;
  if (Queue && IsQueueEmpty && Runtime->Activity.hasUnsynchronized())
    for (OperationTy Covered : Runtime->Activity.takeUnsynchronized(QueueKey)) {
      Covered.Status = HasFailed ? StatusTy::Unknown : StatusTy::Ok;
      retire(*Runtime, *Thread, Covered);
    }
  if (Operation.Id && (IsQueueEmpty || HasFailed)) {
    retire(*Runtime, *Thread, Operation);
  } else if (Operation.Id) {
    if (OperationTy Dropped =
            Runtime->Activity.addUnsynchronized(QueueKey, Operation)) {
      Dropped.Status = StatusTy::Unknown;
      retire(*Runtime, *Thread, Dropped);
    }
  }
  Thread->Current.store(Outer ? Outer->Operation : OperationTy());
}

bool isSelected() {
  const OperationScope *Scope =
      ActiveRuntime ? ActiveRuntime->getThread().Scope : nullptr;
  return !Scope || Scope->Operation.IsSelected;
}

std::string noteError(Error Err) {
  std::string Text = toString(std::move(Err));
  // The first is the driver's; later ones only say what it led to.
  if (OperationScope *Scope =
          ActiveRuntime ? ActiveRuntime->getThread().Scope : nullptr)
    if (Scope->Message.empty())
      Scope->Message = Text;
  return Text;
}

void reportDeviceFault(const Twine &Message) {
  if (ActiveRuntime)
    ActiveRuntime->Reporter.reportDeviceFault(Message.str());
}

} // namespace llvm::omp::target::force_sync
