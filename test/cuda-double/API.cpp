//===- API.cpp ------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The entry points of the CUDA driver double. The plugin finds no device unless
// each one that it looks up is here.
//
//===----------------------------------------------------------------------===//

#include "DeviceRuntime.h"
#include "Driver.h"
#include "Module.h"

#include <cstring>

using namespace cuda_double;
using CallTy = DriverTy::CallTy;

static int copyLater(const char *Name, const char *Kind, void *To,
                     const void *From, size_t Size, StreamTy *Stream) {
  return CallTy(Name, Stream)->enqueue(Kind, Stream, [=] {
    std::memcpy(To, From, Size);
    return Success;
  });
}

static int allocate(const char *Name, void **Pointer, size_t Size,
                    MemoryKindTy Kind) {
  CallTy Call(Name);
  const ResultTy Result = Call->check("alloc");
  *Pointer = Result ? nullptr : Call->Memory.allocate(Size, Kind);
  return Result || *Pointer ? Result : OutOfMemory;
}

static int release(const char *Name, void *Pointer) {
  CallTy Call(Name);
  return Call->Memory.free(Pointer) ? Call->check("free") : InvalidValue;
}

/// A copy leaves the host's end for later only if the driver has pinned it.
static bool isPinned(const void *Host) {
  return CallTy(nullptr)->Memory.findLive(Host) != nullptr;
}

/// Logs a call that only has to succeed and hand back \p Value.
template <typename Ty, typename ValueTy>
static int give(const char *Name, Ty *Out, ValueTy Value) {
  CallTy Call(Name);
  *Out = Value;
  return Success;
}

#define RETURNS(Name, Result)                                                  \
  int Name() { return CallTy(#Name), Result; }

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

RETURNS(cuInit, getSetting("CUDA_DOUBLE_INIT", Success))
RETURNS(cuCtxSetCurrent, Success)
RETURNS(cuCtxSetLimit, Success)
RETURNS(cuCtxEnablePeerAccess, Success)
RETURNS(cuDevicePrimaryCtxSetFlags_v2, Success)
RETURNS(cuModuleUnload, (flushKernelOutput(), Success))
RETURNS(cuStreamDestroy_v2, Success)
RETURNS(cuEventDestroy, Success)
RETURNS(cuFuncSetAttribute, Success)
RETURNS(cuDeviceGetUuid, Success)
RETURNS(cuFuncGetParamInfo, InvalidValue)
RETURNS(cuEventQuery, NotSupported)
RETURNS(cuLaunchHostFunc, NotSupported)
RETURNS(cuStreamAddCallback, NotSupported)
RETURNS(cuOccupancyMaxPotentialBlockSize, NotSupported)
RETURNS(cuMemsetD8Async, NotSupported)
RETURNS(cuMemsetD16Async, NotSupported)
RETURNS(cuMemsetD32Async, NotSupported)
RETURNS(cuMemsetD2D8Async, NotSupported)
RETURNS(cuMemsetD2D16Async, NotSupported)
RETURNS(cuMemsetD2D32Async, NotSupported)
RETURNS(cuCtxGetDevice, NotSupported)
RETURNS(cuMemAllocAsync, NotSupported)
RETURNS(cuMemFreeAsync, NotSupported)
RETURNS(cuMemcpyDtoH_v2, NotSupported)
RETURNS(cuMemcpyHtoD_v2, NotSupported)
RETURNS(cuMemUnmap, NotSupported)
RETURNS(cuMemRelease, NotSupported)
RETURNS(cuMemAddressFree, NotSupported)
RETURNS(cuMemGetInfo_v2, NotSupported)
RETURNS(cuMemAddressReserve, NotSupported)
RETURNS(cuMemMap, NotSupported)
RETURNS(cuMemCreate, NotSupported)
RETURNS(cuMemSetAccess, NotSupported)
RETURNS(cuMemGetAllocationGranularity, NotSupported)

int cuDriverGetVersion(int *Version) {
  return give(__func__, Version, getSetting("CUDA_DOUBLE_VERSION", 13000));
}
int cuDeviceGetCount(int *Count) {
  return give(__func__, Count, getSetting("CUDA_DOUBLE_DEVICES", 1));
}
int cuDeviceGet(int *Device, int Number) {
  return give(__func__, Device, Number);
}
int cuDeviceTotalMem_v2(size_t *Size, int) {
  *Size = CallTy(__func__)->Memory.getCapacity();
  return Success;
}
int cuDeviceCanAccessPeer(int *Can, int, int) { return give(__func__, Can, 1); }
int cuCtxGetLimit(size_t *Value, int) { return give(__func__, Value, 1024); }
int cuFuncGetAttribute(int *Value, int, void *) {
  return give(__func__, Value, 1024);
}
int cuDevicePrimaryCtxRetain(uintptr_t *Context, int Device) {
  return give(__func__, Context, Device + 1);
}

int cuDevicePrimaryCtxGetState(int, unsigned *Flags, int *IsActive) {
  *Flags = 0;
  return give(__func__, IsActive, 0);
}

int cuDevicePrimaryCtxRelease_v2(int) {
  CallTy Call(__func__);
  Call->log("live allocations: " + std::to_string(Call->Memory.countLive()));
  return Success;
}

int cuDeviceGetName(char *Name, int Size, int) {
  snprintf(Name, Size, "CUDA driver double");
  return Success;
}

int cuDeviceGetAttribute(int *Value, int Attribute, int) {
  constexpr int WarpSize = 10, Major = 75, Minor = 76;
  const int SM = getSetting("CUDA_DOUBLE_SM", 90);
  const std::map<int, int> Known{
      {WarpSize, 32}, {Major, SM / 10}, {Minor, SM % 10}};
  return give(__func__, Value,
              Known.count(Attribute) ? Known.at(Attribute) : 1024);
}

int cuGetErrorString(int Result, const char **Text) {
  const std::map<int, const char *> Known{
      {InvalidValue, "invalid argument"},
      {DriverMismatch,
       "system has unsupported display driver / cuda driver combination"},
      {OutOfMemory, "out of memory"},
      {IllegalAddress, "an illegal memory access was encountered"}};
  *Text = Known.count(Result) ? Known.at(Result) : "unknown error";
  return Success;
}

int cuModuleLoadDataEx(ModuleTy **Module, const char *Image, unsigned, void *,
                       void **) {
  return give(__func__, Module, new ModuleTy(Image));
}

int cuModuleGetFunction(SymbolTy **Function, ModuleTy *Module,
                        const char *Name) {
  SymbolTy *Symbol = Module->find(Name);
  return Symbol ? give(__func__, Function, Symbol) : NotFound;
}

int cuModuleGetGlobal_v2(void **Pointer, size_t *Size, ModuleTy *Module,
                         const char *Name) {
  const SymbolTy *Symbol = Module->find(Name);
  if (!Symbol)
    return NotFound;
  *Size = Symbol->Size;
  return give(__func__, Pointer, Symbol->Address);
}

int cuMemAlloc_v2(void **Pointer, size_t Size) {
  return allocate(__func__, Pointer, Size, MemoryKindTy::Device);
}
int cuMemAllocHost_v2(void **Pointer, size_t Size) {
  return allocate(__func__, Pointer, Size, MemoryKindTy::Pinned);
}
int cuMemAllocManaged(void **Pointer, size_t Size, unsigned) {
  return allocate(__func__, Pointer, Size, MemoryKindTy::Managed);
}
int cuMemHostRegister_v2(void *Pointer, size_t Size, unsigned) {
  CallTy(__func__)->Memory.adopt(Pointer, Size);
  return Success;
}
int cuMemFree_v2(void *Pointer) { return release(__func__, Pointer); }
int cuMemFreeHost(void *Pointer) { return release(__func__, Pointer); }
int cuMemHostUnregister(void *Pointer) { return release(__func__, Pointer); }

int cuMemGetAddressRange_v2(void **Base, size_t *Size, const void *Address) {
  CallTy Call(__func__);
  const BlockTy *Block = Call->Memory.findLive(Address);
  if (!Block)
    return NotFound;
  *Base = Block->Base;
  *Size = Block->Size;
  return Success;
}

int cuPointerGetAttribute(unsigned *Value, int Attribute, const void *Address) {
  constexpr int MemoryType = 2, OfHost = 1, OfDevice = 2;
  CallTy Call(__func__);
  const BlockTy *Block = Call->Memory.findLive(Address);
  if (!Block || Attribute != MemoryType)
    return InvalidValue;
  *Value = Block->Kind == MemoryKindTy::Device ||
                   Block->Kind == MemoryKindTy::Managed
               ? OfDevice
               : OfHost;
  return Success;
}

int cuMemcpyHtoDAsync_v2(void *To, const char *From, size_t Size,
                         StreamTy *Stream) {
  if (isPinned(From))
    return copyLater(__func__, "upload", To, From, Size, Stream);
  // A driver stages pageable memory before it returns.
  const std::vector<char> Staged(From, From + Size);
  return CallTy(__func__, Stream)->enqueue("upload", Stream, [To, Staged] {
    std::memcpy(To, Staged.data(), Staged.size());
    return Success;
  });
}

int cuMemcpyDtoHAsync_v2(void *To, const void *From, size_t Size,
                         StreamTy *Stream) {
  if (const int Result =
          copyLater(__func__, "download", To, From, Size, Stream))
    return Result;
  if (isPinned(To))
    return Success;
  CallTy Call(nullptr);
  const ResultTy Result = Call->synchronize(*Stream);
  // A one-shot error is a wait's to return.
  Stream->Error = Result == IllegalAddress ? Success : Result;
  return Result == IllegalAddress ? Result : Success;
}

int cuMemcpyDtoDAsync_v2(void *To, const void *From, size_t Size,
                         StreamTy *Stream) {
  return copyLater(__func__, "exchange", To, From, Size, Stream);
}

int cuMemcpyPeerAsync(void *To, void *, const void *From, void *, size_t Size,
                      StreamTy *Stream) {
  return copyLater(__func__, "exchange", To, From, Size, Stream);
}

int cuLaunchKernel(const SymbolTy *Kernel, unsigned, unsigned, unsigned,
                   unsigned, unsigned, unsigned, unsigned, StreamTy *Stream,
                   void **, void **Extra) {
  // {marker, buffer, marker, &size, end}
  auto *const *Words = static_cast<void *const *>(Extra[1]);
  // Later plugins ask cuFuncGetParamInfo for the size, which the double cannot
  // tell. Their buffer always has room for 16 words.
  const size_t NumKnown = *static_cast<size_t *>(Extra[3]) / sizeof(void *);
  const std::vector<void *> Arguments(Words,
                                      Words + (NumKnown ? NumKnown : 16));
  CallTy Call(__func__, Stream);
  flushKernelOutput();
  return Call->enqueue(
      "launch", Stream, [&Memory = Call->Memory, Kernel, Arguments, NumKnown] {
        for (size_t I = 0; I < NumKnown; ++I)
          if (Memory.reachesFreed(Arguments[I], !Kernel->CanRun))
            return IllegalAddress;
        return !Kernel->CanRun || runKernel(*Kernel, Arguments)
                   ? Success
                   : IllegalAddress;
      });
}

int cuStreamCreate(StreamTy **Stream, unsigned) {
  *Stream = CallTy(__func__)->createStream();
  return Success;
}

int cuStreamSynchronize(StreamTy *Stream) {
  CallTy Call(__func__, Stream);
  const ResultTy Result = Stream ? Call->synchronize(*Stream) : InvalidValue;
  flushKernelOutput();
  return Result;
}

int cuStreamQuery(StreamTy *Stream) {
  return CallTy(__func__, Stream)->query(*Stream);
}

int cuEventCreate(EventTy **Event, unsigned) {
  *Event = new EventTy;
  return CallTy(__func__)->check("event-create");
}

int cuEventRecord(EventTy *Event, StreamTy *Stream) {
  CallTy Call(__func__, Stream);
  *Event = {Stream, Stream->NumDone + Stream->Waiting.size()};
  return Call->check("event-record");
}

int cuStreamWaitEvent(StreamTy *Stream, EventTy *Event, unsigned) {
  CallTy Call(__func__, Stream);
  if (Event->Stream && Event->Stream != Stream)
    Stream->Waiting.emplace_back(
        [Driver = Call.operator->(), Position = *Event] {
          Driver->runUntil(*Position.Stream, Position.Position);
          return Success;
        });
  return Call->check("event-wait");
}

int cuEventSynchronize(EventTy *Event) {
  CallTy Call(__func__);
  if (Event->Stream)
    Call->runUntil(*Event->Stream, Event->Position);
  flushKernelOutput();
  return Call->check("event-wait");
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
