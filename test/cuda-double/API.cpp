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

#include "Driver.h"

#include <cstring>
#include <elf.h>

using namespace cuda_double;
using CallTy = DriverTy::CallTy;

namespace {
/// The symbols of a cubin, each with memory of its exact size.
using ModuleTy = std::map<std::string, std::vector<char>>;
} // namespace

static int getSetting(const char *Name, int Default) {
  const char *Value = getenv(Name);
  return Value ? atoi(Value) : Default;
}

template <typename Ty> static Ty readAt(const char *Image, size_t Offset) {
  Ty Value;
  std::memcpy(&Value, Image + Offset, sizeof(Ty));
  return Value;
}

static ModuleTy *loadModule(const char *Image) {
  auto *Module = new ModuleTy;
  const auto Header = readAt<Elf64_Ehdr>(Image, 0);
  auto GetSection = [&](size_t Index) {
    return readAt<Elf64_Shdr>(Image,
                              Header.e_shoff + Index * Header.e_shentsize);
  };
  for (size_t Index = 0; Index < Header.e_shnum; ++Index) {
    const Elf64_Shdr Table = GetSection(Index);
    for (size_t At = 0; Table.sh_type == SHT_SYMTAB && At < Table.sh_size;
         At += sizeof(Elf64_Sym)) {
      const auto Symbol = readAt<Elf64_Sym>(Image, Table.sh_offset + At);
      (*Module)[Image + GetSection(Table.sh_link).sh_offset + Symbol.st_name]
          .resize(Symbol.st_size);
    }
  }
  return Module;
}

static int copyLater(const char *Name, const char *Kind, void *To,
                     const void *From, size_t Size, StreamTy *Stream) {
  return CallTy(Name, Stream)->enqueue(Kind, Stream, [=] {
    std::memcpy(toBytes(To), toBytes(From), Size);
    return Success;
  });
}

static int allocate(const char *Name, void **Pointer, size_t Size) {
  CallTy Call(Name);
  const ResultTy Result = Call->check("alloc");
  *Pointer = Result ? nullptr : Call->allocate(Size);
  return Result;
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
RETURNS(cuModuleUnload, Success)
RETURNS(cuStreamDestroy_v2, Success)
RETURNS(cuEventDestroy, Success)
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
  return give(__func__, Size, size_t{1} << 30);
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
  Call->log("live allocations: " + std::to_string(Call->countAllocations()));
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
  return give(__func__, Module, loadModule(Image));
}

int cuModuleGetFunction(void **Function, ModuleTy *Module, const char *Name) {
  return Module->count(Name) ? give(__func__, Function, &Module->at(Name))
                             : NotFound;
}

int cuModuleGetGlobal_v2(void **Pointer, size_t *Size, ModuleTy *Module,
                         const char *Name) {
  if (!Module->count(Name))
    return NotFound;
  *Size = Module->at(Name).size();
  return give(__func__, Pointer, toDevice(Module->at(Name).data()));
}

int cuMemAlloc_v2(void **Pointer, size_t Size) {
  const int Result = allocate(__func__, Pointer, Size);
  *Pointer = Result ? nullptr : toDevice(*Pointer);
  return Result;
}
int cuMemAllocHost_v2(void **Pointer, size_t Size) {
  return allocate(__func__, Pointer, Size);
}
int cuMemAllocManaged(void **Pointer, size_t Size, unsigned) {
  return allocate(__func__, Pointer, Size);
}
int cuMemFree_v2(void *Pointer) {
  return CallTy(__func__)->free(toBytes(Pointer));
}
int cuMemFreeHost(void *Pointer) { return CallTy(__func__)->free(Pointer); }

int cuMemcpyHtoDAsync_v2(void *To, const char *From, size_t Size,
                         StreamTy *Stream) {
  // A driver stages pageable memory before it returns.
  const std::vector<char> Staged(From, From + Size);
  return CallTy(__func__, Stream)->enqueue("upload", Stream, [To, Staged] {
    std::memcpy(toBytes(To), Staged.data(), Staged.size());
    return Success;
  });
}

int cuMemcpyDtoHAsync_v2(void *To, const void *From, size_t Size,
                         StreamTy *Stream) {
  if (const int Result =
          copyLater(__func__, "download", To, From, Size, Stream))
    return Result;
  // Only a download to memory that the driver has pinned returns before its end.
  CallTy Call(nullptr);
  if (Call->isAllocated(To))
    return Success;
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

int cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned, StreamTy *Stream, void **,
                   void **Extra) {
  // {marker, buffer, marker, &size, end}
  const auto *Words = static_cast<const uintptr_t *>(Extra[1]);
  const std::vector<uintptr_t> Arguments(
      Words, Words + *static_cast<size_t *>(Extra[3]) / sizeof(uintptr_t));
  CallTy Call(__func__, Stream);
  return Call->enqueue("launch", Stream,
                       [Driver = Call.operator->(), Arguments] {
                         for (uintptr_t Argument : Arguments)
                           if (Driver->reachesFreedMemory(Argument))
                             return IllegalAddress;
                         return Success;
                       });
}

int cuStreamCreate(StreamTy **Stream, unsigned) {
  *Stream = CallTy(__func__)->createStream();
  return Success;
}

int cuStreamSynchronize(StreamTy *Stream) {
  CallTy Call(__func__, Stream);
  return Stream ? Call->synchronize(*Stream) : InvalidValue;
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
  return Call->check("event-wait");
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
