//===- Hooks.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns the patched libomptarget's hooks into events.
//
//===----------------------------------------------------------------------===//

#include "Patched/Hooks.h"
#include "Engine/Engine.h"
#include "Patched/TaskHooks.h"

#include <dlfcn.h>

namespace llvm::omp::target::force_sync {

void initialize() {
  if (!EngineTy::isWanted())
    return;
  FrontEndTy FrontEnd;
  FrontEnd.CanForceNowait = connectToLibomp(FrontEnd.Libomp);
  if (Dl_info Self; dladdr(reinterpret_cast<void *>(initialize), &Self))
    if (void *Handle = dlopen(Self.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
      FrontEnd.Devices.bind(
          [&](const char *Name) { return dlsym(Handle, Name); });
  EngineTy::start(FrontEnd);
}

void noteLibraryLoaded(const void *Description, int NumDevices) {
  if (ActiveEngine)
    ActiveEngine->libraryLoaded(Description, NumDevices);
}

void noteLibraryUnloaded(const void *Description) {
  if (ActiveEngine)
    ActiveEngine->libraryUnloaded(Description);
}

void ConstructScope::enter(const void *Origin, ConstructKindTy Kind,
                           const MapListTy &Maps) {
  EngineTy &Engine = *ActiveEngine;
  ThreadTy &Own = Engine.getThread();
  if (Own.IsInspecting)
    return;
  Thread = &Own;
  new (&Event) HookedConstructTy;
  Event.Kind = Kind;
  Event.Maps = Maps;
  Event.Operation.Site = Kind == ConstructKindTy::Call
                             ? &Engine.getCallSite(*Thread, Origin)
                             : &Engine.getSite(*Thread, Origin);
  Engine.begin(*Thread, Event);
}

void ConstructScope::leave() {
  if (ActiveEngine)
    ActiveEngine->end(*Thread, Event);
}

void ConstructScope::noteOwnHostBuffer() const {
  if (Thread)
    Event.Operation.Site->HasOwnHostBuffer = true;
}

static HookedConstructTy *getConstruct(const ThreadTy &Thread) {
  return static_cast<HookedConstructTy *>(Thread.Construct);
}

void setVariable(const void *Name) {
  if (HookedConstructTy *Construct = getConstruct(ActiveEngine->getThread()))
    Construct->Variable = Name;
}

void setKernel(const char *Name) {
  ThreadTy &Thread = ActiveEngine->getThread();
  if (Thread.Construct)
    Thread.Construct->Operation.Kernel =
        ActiveEngine->getKernel(Thread, Name, [&] { return Name; });
}

void OperationScope::begin(OperationKindTy Kind, int Device, void *const *Queue,
                           int64_t Size, const void *From, const void *To,
                           int Peer) {
  EngineTy &Engine = *ActiveEngine;
  ThreadTy &Own = Engine.getThread();
  if (Own.IsInspecting)
    return;
  Thread = &Own;
  new (&Event) HookedOperationTy;
  Event.From = From;
  Event.To = To;
  Event.Queue = static_cast<const void *>(Queue);
  Event.Operation.Kind = Kind;
  Event.Operation.Device = static_cast<int16_t>(Device);
  Event.Operation.Peer = static_cast<int16_t>(Peer);
  Event.Operation.Size = Size;
  if (Size && Thread->Construct)
    Event.Operation.Variable = Engine.getVariable(
        *Thread, static_cast<const char *>(getConstruct(*Thread)->Variable));
  Engine.begin(*Thread, Event);
}

void *OperationScope::allocatePadded(bool IsOpenToHost,
                                     function_ref<void *(int64_t)> Allocate) {
  const uint64_t Size = Event.Operation.Size;
  char *Allocation;
  do {
    delete std::exchange(Event.Message, nullptr);
    Event.Padding = ActiveEngine->choosePadding(*Thread, {Size, Event.Padding});
    Allocation = static_cast<char *>(
        Allocate(static_cast<int64_t>(Size + Event.Padding.size())));
  } while (!Allocation && Event.Padding.size());
  Event.Padding.IsOpenToHost = IsOpenToHost;
  return adopt(Allocation ? Allocation + Event.Padding.Front : nullptr);
}

size_t widenPoolLimit(size_t Limit) {
  if (!ActiveEngine || !ActiveEngine->isChecking())
    return Limit;
  // Each of the two zones is a little larger than the buffer.
  constexpr size_t Slack = 2048;
  return 3 * (Limit ? Limit : DefaultPoolLimit) + Slack;
}

bool offerLaunch(const void *Ident, int64_t Device, int32_t &NumTeams,
                 int32_t &NumThreads, const void *Key, void *Arguments,
                 const void *ReturnAddress) {
  LaunchRequestTy Request{nullptr,
                          Device,
                          Key,
                          ReturnAddress,
                          NumTeams,
                          NumThreads,
                          *static_cast<KernelArgumentsTy *>(Arguments)};
  return ActiveEngine->divertsToHost(Request, Ident);
}

bool isInspecting() {
  return ActiveEngine && ActiveEngine->getThread().IsInspecting;
}

void *findAllocation(void *Buffer) {
  return static_cast<char *>(Buffer) - ActiveEngine->getFrontPadding(Buffer);
}

void OperationScope::fail() {
  if (ActiveEngine)
    ActiveEngine->fail(*Thread, Event.Message ? *Event.Message : "");
  delete std::exchange(Event.Message, nullptr);
}

void OperationScope::end() {
  delete Event.Message;
  if (ActiveEngine)
    ActiveEngine->end(*Thread, Event,
                      Event.Queue && *static_cast<void *const *>(Event.Queue));
}

bool isSelected() {
  const EventTy *Event =
      ActiveEngine ? ActiveEngine->getThread().Innermost : nullptr;
  return !Event || Event->Operation.IsSelected;
}

std::string noteError(Error Err) {
  std::string Text = toString(std::move(Err));
  EventTy *Event = ActiveEngine ? ActiveEngine->getThread().Innermost : nullptr;
  if (!Event || !Event->Operation.isInPlugin())
    return Text;
  // The first is the driver's; later ones only say what it led to.
  if (std::string *&Message = static_cast<HookedOperationTy *>(Event)->Message;
      !Message)
    Message = new std::string(Text);
  return Text;
}

void reportDeviceFault(const Twine &Message) {
  if (ActiveEngine)
    ActiveEngine->deviceFaulted(Message.str());
}

} // namespace llvm::omp::target::force_sync
