//===- DeviceCallbacks.cpp ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns libomptarget's OMPT callbacks into events.
//
//===----------------------------------------------------------------------===//

#include "Interposer/DeviceCallbacks.h"
#include "Formats/OMPT.h"
#include "Interposer/Constructs.h"

namespace llvm::omp::target::force_sync {

using ompt::DataTy;

static void (*OriginalConnect)(ompt::ToolTy *);
/// Null unless the program has a tool.
static ompt::LookupTy ToolLookup;
static bool IsConnected;
static std::atomic<int> HostDevice{-1};
/// The host device finishes each step within its call. No other need do so.
static std::atomic<bool> MayQueue{false};

/// The callbacks of the program's tool, by number.
static ompt::FunctionTy ToolCallbacks[ompt::SubmitEMI + 1];

template <typename... ArgumentsTy>
static bool tellTool(ompt::CallbackTy Callback, ArgumentsTy... Arguments) {
  if (!ToolCallbacks[Callback])
    return false;
  reinterpret_cast<void (*)(ArgumentsTy...)>(ToolCallbacks[Callback])(
      Arguments...);
  return true;
}

/// libomptarget numbers operations only for the callbacks of OpenMP 5.0, which
/// it leaves out once we have asked for the later ones.
static uint64_t takeOperationId() {
  static std::atomic<uint64_t> Last{uint64_t{1} << 32};
  return ++Last;
}

/// The runtime takes our wrapper for its caller.
static const void *getCaller(const void *Given) {
  const InterposedConstructTy *Construct = InterposedConstructTy::getCurrent();
  return Construct && Construct->ReturnAddress ? Construct->ReturnAddress
                                               : Given;
}

static bool isHost(int Device) { return Device == HostDevice || Device < 0; }

/// Returns whether an operation is one of the engine's steps.
static bool isDataStep(const InterposedConstructTy &Construct, int Type,
                       int FromDevice, int ToDevice) {
  if (Type >= ompt::Allocate && Type <= ompt::Delete)
    return true;
  if (Type == ompt::Transfer)
    return !isHost(FromDevice) || !isHost(ToDevice);
  if (Type == ompt::Memset && Construct.FillByte)
    return !isHost(ToDevice);
  if (Type != ompt::Associate && Type != ompt::Disassociate)
    ActiveEngine->standAside(
        "the program's runtime has made an operation of "
        "OMPT's kind " +
        Twine(Type) + ", which cannot be followed; get a later omp-sync");
  return false;
}

static void beginDataStep(InterposedConstructTy &Construct, int Type,
                          void *From, int FromDevice, void *To, int ToDevice,
                          int64_t Size) {
  if (Type == ompt::Allocate)
    Construct.beginStep(OperationKindTy::Allocation, ToDevice, -1, Size, From,
                        nullptr);
  else if (Type == ompt::Delete)
    Construct.beginStep(OperationKindTy::Deallocation, FromDevice, -1, 0,
                        nullptr, From);
  else if (Type == ompt::Memset)
    Construct.beginStep(OperationKindTy::CopyToDevice, ToDevice, -1, Size,
                        Construct.makeFill(Size), To);
  else if (Type == ompt::ToDevice ||
           (Type == ompt::Transfer && isHost(FromDevice)))
    Construct.beginStep(OperationKindTy::CopyToDevice, ToDevice, -1, Size, From,
                        To);
  else if (isHost(ToDevice))
    Construct.beginStep(OperationKindTy::CopyFromDevice, FromDevice, -1, Size,
                        From, To);
  else
    Construct.beginStep(OperationKindTy::CopyBetweenDevices, FromDevice,
                        ToDevice, Size, From, To);
}

static void onDataOperation(int Endpoint, DataTy *Task, DataTy *Target,
                            uint64_t *Id, int GivenType, void *From,
                            int FromDevice, void *To, int ToDevice, size_t Size,
                            const void *Caller) {
  const int Type = GivenType & ~ompt::Asynchronous;
  InterposedConstructTy *Construct = InterposedConstructTy::getCurrent();
  if (Construct && !isDataStep(*Construct, Type, FromDevice, ToDevice))
    Construct = nullptr;
  if (Construct && Endpoint == ompt::End) {
    // A padded allocation is tried again with less.
    if (Type == ompt::Allocate && !To && !Construct->Padding.size())
      Construct->fail();
    Construct->endStep(mayQueueWork(), Type == ompt::Allocate ? To : nullptr);
  }
  if (ToolLookup &&
      !tellTool(ompt::DataOperationEMI, Endpoint, Task, Target, Id, GivenType,
                From, FromDevice, To, ToDevice, Size, getCaller(Caller)) &&
      Endpoint != ompt::End)
    tellTool(ompt::DataOperation, Target->Value, takeOperationId(), GivenType,
             From, FromDevice, To, ToDevice, Size, getCaller(Caller));
  if (Construct && Endpoint == ompt::Begin)
    beginDataStep(*Construct, Type, From, FromDevice, To, ToDevice,
                  static_cast<int64_t>(Size));
}

static void onSubmit(int Endpoint, DataTy *Target, uint64_t *Id,
                     unsigned NumTeams) {
  InterposedConstructTy *Construct = InterposedConstructTy::getCurrent();
  if (Construct && Endpoint == ompt::End)
    Construct->endStep(mayQueueWork());
  if (ToolLookup &&
      !tellTool(ompt::SubmitEMI, Endpoint, Target, Id, NumTeams) &&
      Endpoint != ompt::End)
    tellTool(ompt::Submit, Target->Value, takeOperationId(), NumTeams);
  if (Construct && Endpoint == ompt::Begin)
    Construct->beginStep(OperationKindTy::Kernel, Construct->Operation.Device,
                         -1, 0, nullptr, nullptr);
}

static void onDeviceInitialize(int Number, const char *Type, void *Device,
                               ompt::LookupTy Lookup,
                               const char *Documentation) {
  if (!StringRef(Type).starts_with("generic-"))
    MayQueue = true;
  tellTool(ompt::DeviceInitialize, Number, Type, Device, Lookup, Documentation);
}

static void onTargetEMI(int Kind, int Endpoint, int Device, DataTy *Task,
                        DataTy *TargetTask, DataTy *Target,
                        const void *Caller) {
  tellTool(ompt::TargetEMI, Kind, Endpoint, Device, Task, TargetTask, Target,
           getCaller(Caller));
}

static void onTarget(int Kind, int Endpoint, int Device, DataTy *Task,
                     uint64_t Id, const void *Caller) {
  tellTool(ompt::Target, Kind, Endpoint, Device, Task, Id, getCaller(Caller));
}

static int getCallback(int Number, ompt::FunctionTy *Result) {
  ompt::FunctionTy Theirs = nullptr;
  if (ToolLookup)
    reinterpret_cast<decltype(getCallback) *>(ToolLookup("ompt_get_callback"))(
        Number, &Theirs);
  if (static_cast<size_t>(Number) < std::size(ToolCallbacks))
    ToolCallbacks[Number] = Theirs;
  auto Use = [&](auto *Ours) {
    *Result = reinterpret_cast<ompt::FunctionTy>(Ours);
  };
  if (Number == ompt::DataOperationEMI)
    Use(onDataOperation);
  else if (Number == ompt::SubmitEMI)
    Use(onSubmit);
  else if (Number == ompt::DeviceInitialize)
    Use(onDeviceInitialize);
  else if (Number == ompt::TargetEMI && Theirs)
    Use(onTargetEMI);
  else if (Number == ompt::Target && Theirs)
    Use(onTarget);
  else
    Use(Theirs);
  return *Result != nullptr;
}

static ompt::FunctionTy lookUp(const char *Name) {
  if (StringRef(Name) == "ompt_get_callback")
    return reinterpret_cast<ompt::FunctionTy>(getCallback);
  if (ToolLookup)
    return ToolLookup(Name);
  DataTy *(*GetNoData)() = []() -> DataTy * { return nullptr; };
  return StringRef(Name).ends_with("_task_data")
             ? reinterpret_cast<ompt::FunctionTy>(GetNoData)
             : nullptr;
}

static void connectLibraries(ompt::ToolTy *Libomptarget) {
  // libomp keeps this, and initializes it only if it has started a tool.
  static ompt::ToolTy Proxy;
  Proxy = *Libomptarget;
  Proxy.Initialize = [](ompt::LookupTy Lookup, int, DataTy *) {
    ToolLookup = Lookup;
    return 0;
  };
  OriginalConnect(&Proxy);
  Libomptarget->Initialize(lookUp, /*InitialDevice=*/0, nullptr);
  IsConnected = true;
}

void wrapDeviceCallbacks(RuntimeLibraryTy &Libomp) {
  Libomp.wrap("ompt_libomp_connect", connectLibraries, OriginalConnect);
}

bool hasDeviceCallbacks() { return IsConnected; }

void setHostDevice(int Number) { HostDevice = Number; }

bool mayQueueWork() { return MayQueue.load(std::memory_order_relaxed); }

} // namespace llvm::omp::target::force_sync
