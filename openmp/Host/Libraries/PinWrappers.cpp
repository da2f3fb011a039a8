//===- PinWrappers.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The wrappers of the functions by which a network, a GPU's driver or MPI takes
// hold of the host's pages. Pinning fails on a page that is protected, and once
// it is done a device goes past the protection, so such pages are left alone.
//
//===----------------------------------------------------------------------===//

#include "Host/Libraries/MPILibrary.h"

namespace llvm::omp::target::force_sync {

static void pinRange(CallKeyTy::KindTy Kind, uintptr_t Handle, uintptr_t Start,
                     int64_t Size) {
  const OwnCallTy Own;
  pending_calls::pin({Kind, Handle},
                     RangeTy::at(Start, std::max<int64_t>(Size, 0)));
}

static void unpinRange(CallKeyTy::KindTy Kind, uintptr_t Handle) {
  const OwnCallTy Own;
  pending_calls::unpin({Kind, Handle});
}

namespace {
/// Holds a range during the call that gives it a handle.
class EarlyPinTy {
public:
  EarlyPinTy(uintptr_t Start, int64_t Size) {
    pinRange(CallKeyTy::Address, reinterpret_cast<uintptr_t>(this), Start,
             Size);
  }
  EarlyPinTy(const EarlyPinTy &) = delete;
  ~EarlyPinTy() {
    unpinRange(CallKeyTy::Address, reinterpret_cast<uintptr_t>(this));
  }
};
} // namespace

template <typename... RestTy>
static uintptr_t
onRegisterRegion(uintptr_t (*Original)(void *, uintptr_t, int64_t, RestTy...),
                 void *Domain, uintptr_t Start, int64_t Size, RestTy... Rest) {
  const EarlyPinTy Early(Start, Size);
  const uintptr_t Region = Original(Domain, Start, Size, Rest...);
  if (Region)
    pinRange(CallKeyTy::Registration, Region, Start, Size);
  return Region;
}

static int onDeregisterRegion(int (*Original)(uintptr_t), uintptr_t Region) {
  unpinRange(CallKeyTy::Registration, Region);
  return Original(Region);
}

static int onRegisterHost(int (*Original)(uintptr_t, int64_t, unsigned),
                          uintptr_t Start, int64_t Size, unsigned Flags) {
  pinRange(CallKeyTy::Address, Start, Start, Size);
  return Original(Start, Size, Flags);
}

static uintptr_t onLockMemory(uintptr_t (*Original)(uintptr_t, int64_t, int),
                              uintptr_t Start, int64_t Size, int Device) {
  pinRange(CallKeyTy::Address, Start, Start, Size);
  return Original(Start, Size, Device);
}

template <typename... RestTy>
static int onUnregisterHost(int (*Original)(uintptr_t, RestTy...),
                            uintptr_t Start, RestTy... Rest) {
  unpinRange(CallKeyTy::Address, Start);
  return Original(Start, Rest...);
}

static uintptr_t readWindow(const void *Window) {
  return MPI.isKnown() ? MPI.readHandle(reinterpret_cast<uintptr_t>(Window))
                       : 0;
}

static int onCreateWindow(int (*Original)(uintptr_t, int64_t, uintptr_t,
                                          uintptr_t, uintptr_t, void *),
                          uintptr_t Start, int64_t Size, uintptr_t Unit,
                          uintptr_t Info, uintptr_t Group, void *Window) {
  const EarlyPinTy Early(Start, Size);
  const int Result = Original(Start, Size, Unit, Info, Group, Window);
  if (!Result)
    pinRange(CallKeyTy::Window, readWindow(Window), Start, Size);
  return Result;
}

static int onAllocateWindow(int (*Original)(int64_t, uintptr_t, uintptr_t,
                                            uintptr_t, uintptr_t *, void *),
                            int64_t Size, uintptr_t Unit, uintptr_t Info,
                            uintptr_t Group, uintptr_t *Start, void *Window) {
  const int Result = Original(Size, Unit, Info, Group, Start, Window);
  if (!Result)
    pinRange(CallKeyTy::Window, readWindow(Window), *Start, Size);
  return Result;
}

/// This lasts until the window is freed, even if the memory is detached before.
static int onAttachToWindow(int (*Original)(uintptr_t, uintptr_t, int64_t),
                            uintptr_t Window, uintptr_t Start, int64_t Size) {
  pinRange(CallKeyTy::Window, MPI.toHandle(Window), Start, Size);
  return Original(Window, Start, Size);
}

static int onFreeWindow(int (*Original)(void *), void *Window) {
  const uintptr_t Handle = Window ? readWindow(Window) : 0;
  const int Result = Original(Window);
  unpinRange(CallKeyTy::Window, Handle);
  return Result;
}

static int onAllocateForMPI(int (*Original)(int64_t, uintptr_t, uintptr_t *),
                            int64_t Size, uintptr_t Info, uintptr_t *Start) {
  const int Result = Original(Size, Info, Start);
  if (!Result)
    pinRange(CallKeyTy::Address, *Start, *Start, Size);
  return Result;
}

/// Buffered sends go through this memory. A communicator or a session may come
/// first.
template <typename SizeTy, typename... OwnerTy> struct SendBufferTy {
  static int attach(int (*Original)(OwnerTy..., uintptr_t, SizeTy),
                    OwnerTy... Owner, uintptr_t Start, SizeTy Size) {
    pinRange(CallKeyTy::Address, Start, Start, Size);
    return Original(Owner..., Start, Size);
  }
  static int detach(int (*Original)(OwnerTy..., uintptr_t *, SizeTy *),
                    OwnerTy... Owner, uintptr_t *Start, SizeTy *Size) {
    const int Result = Original(Owner..., Start, Size);
    if (!Result)
      unpinRange(CallKeyTy::Address, *Start);
    return Result;
  }
};

/// MPI loads its network's libraries as it starts.
template <typename... ArgumentsTy>
static int onStartMPI(int (*Original)(ArgumentsTy...),
                      ArgumentsTy... Arguments) {
  const int Result = Original(Arguments...);
  const OwnCallTy Own;
  wrapCalls();
  return Result;
}

void addPinWrappers(WrapperTableTy &Table) {
  FORCE_SYNC_HANDLE(Table, "ibv_reg_mr", onRegisterRegion<int>);
  FORCE_SYNC_HANDLE(Table, "ibv_reg_mr_iova", onRegisterRegion<uint64_t, int>);
  FORCE_SYNC_HANDLE(Table, "ibv_reg_mr_iova2", onRegisterRegion<uint64_t, int>);
  FORCE_SYNC_HANDLE(Table, "ibv_dereg_mr", onDeregisterRegion);
  FORCE_SYNC_HANDLE(Table, "cuMemHostRegister_v2", onRegisterHost);
  FORCE_SYNC_HANDLE(Table, "cudaHostRegister", onRegisterHost);
  FORCE_SYNC_HANDLE(Table, "hipHostRegister", onRegisterHost);
  FORCE_SYNC_HANDLE(Table, "cuMemHostUnregister", onUnregisterHost<>);
  FORCE_SYNC_HANDLE(Table, "cudaHostUnregister", onUnregisterHost<>);
  FORCE_SYNC_HANDLE(Table, "hipHostUnregister", onUnregisterHost<>);
  FORCE_SYNC_HANDLE(Table, "llvm_omp_target_lock_mem", onLockMemory);
  FORCE_SYNC_HANDLE(Table, "llvm_omp_target_unlock_mem", onUnregisterHost<int>);

  FORCE_SYNC_HANDLE_MPI(Table, "Init", onStartMPI<void *, void *>);
  FORCE_SYNC_HANDLE_MPI(Table, "Init_thread",
                        onStartMPI<void *, void *, int, int *>);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_create", onCreateWindow);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_create_c", onCreateWindow);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_allocate", onAllocateWindow);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_allocate_c", onAllocateWindow);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_allocate_shared", onAllocateWindow);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_allocate_shared_c", onAllocateWindow);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_attach", onAttachToWindow);
  FORCE_SYNC_HANDLE_MPI(Table, "Win_free", onFreeWindow);
  FORCE_SYNC_HANDLE_MPI(Table, "Alloc_mem", onAllocateForMPI);
  FORCE_SYNC_HANDLE_MPI(Table, "Free_mem", onUnregisterHost<>);
#define SEND_BUFFER(Attach, Detach, ...)                                       \
  FORCE_SYNC_HANDLE_MPI(Table, Attach, SendBufferTy<__VA_ARGS__>::attach);     \
  FORCE_SYNC_HANDLE_MPI(Table, Detach, SendBufferTy<__VA_ARGS__>::detach)
  SEND_BUFFER("Buffer_attach", "Buffer_detach", int);
  SEND_BUFFER("Buffer_attach_c", "Buffer_detach_c", int64_t);
  SEND_BUFFER("Comm_attach_buffer", "Comm_detach_buffer", int, uintptr_t);
  SEND_BUFFER("Comm_attach_buffer_c", "Comm_detach_buffer_c", int64_t,
              uintptr_t);
  SEND_BUFFER("Session_attach_buffer", "Session_detach_buffer", int, uintptr_t);
  SEND_BUFFER("Session_attach_buffer_c", "Session_detach_buffer_c", int64_t,
              uintptr_t);
#undef SEND_BUFFER
}

} // namespace llvm::omp::target::force_sync
