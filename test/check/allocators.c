// Device memory from omp_alloc and LLVM's own allocators is like any other.
// RUN: %cc -I%{inputs} %s -o app
// RUN: check-cases %s ./app
#include "cases.h"

enum { N = 100, Size = N * sizeof(int) };

void *allocateOnDevice(size_t Bytes,
                       int Device) __asm__("llvm_omp_target_alloc_device");
void freeOnDevice(void *Buffer,
                  int Device) __asm__("llvm_omp_target_free_device");

CASE(pastOmpAlloc) { // certain overrun 4 bytes past the end
  int *On = omp_alloc(Size, llvm_omp_target_device_mem_alloc); // SECOND
  const int Last = N - Fixed;
#pragma omp target is_device_ptr(On) // FIRST
  On[Last] = 1;
  omp_free(On, llvm_omp_target_device_mem_alloc);
}

CASE(beforeLLVMsOwn) {                 // certain overrun before the start
  int *On = allocateOnDevice(Size, 0); // SECOND
  const int First = Fixed - 1;
#pragma omp target is_device_ptr(On) // FIRST
  On[First] = 1;
  freeOnDevice(On, 0);
}

CASE(freedUnderKernel) { // certain race was released on the device
  int *On = omp_alloc(Size, llvm_omp_target_device_mem_alloc);
#pragma omp target nowait is_device_ptr(On) // FIRST
  On[0] = 1;
  waitIfFixed();
  omp_free(On, llvm_omp_target_device_mem_alloc); // SECOND
#pragma omp taskwait
}

// The kernel is not accused for certain of what the host can do too.
CASE(hostGoesPastManaged) { // possible overrun the host or another kernel
  int *Both = omp_alloc(Size, llvm_omp_target_shared_mem_alloc); // SECOND
  Both[N - Fixed] = 1;
#pragma omp target is_device_ptr(Both) // FIRST
  Both[0] = 1;
  omp_free(Both, llvm_omp_target_shared_mem_alloc);
}

CASE(sharedRightly) { // clean
  const omp_allocator_handle_t Kinds[] = {llvm_omp_target_host_mem_alloc,
                                          llvm_omp_target_shared_mem_alloc};
  for (int Kind = 0; Kind < 2; ++Kind) {
    int *Both = omp_alloc(Size, Kinds[Kind]);
    for (int I = 0; I < N; ++I)
      Both[I] = I;
#pragma omp target is_device_ptr(Both)
    for (int I = 0; I < N; ++I)
      Both[I] *= 2;
    REQUIRE(Both[N - 1] == 2 * (N - 1));
    omp_free(Both, Kinds[Kind]);
  }
  // LLVM has one pool for these two kinds, so this works without us.
  freeOnDevice(omp_target_alloc(Size, 0), 0);
}
