// RUN: %gpucc %s -o app
// RUN: ./app | FileCheck %s
// RUN: %on ./app 2>&1 | FileCheck %s --implicit-check-not=force-sync
// CHECK: PASS

#include <omp.h>
#include <stdio.h>

enum { N = 1 << 18 };
static int Data[N], Copy[N];

int main(void) {
  const int Device = omp_get_default_device(), Host = omp_get_initial_device();
  int Wrong = 0;
  for (int I = 0; I < N; ++I)
    Data[I] = I;
#pragma omp target enter data map(to : Data) nowait depend(out : Data)
#pragma omp target teams distribute parallel for nowait depend(inout : Data)
  for (int I = 0; I < N; ++I)
    Data[I] *= 2;
#pragma omp taskwait
  Wrong += omp_target_memcpy(Copy, omp_get_mapped_ptr(Data, Device),
                             sizeof(Data), 0, 0, Host, Device) != 0;
  // On a device, the host's array is still as it was.
  Wrong += Data[1] != 1;
#pragma omp target exit data map(from : Data)
  for (int I = 0; I < N; ++I)
    Wrong += Data[I] != 2 * I || Copy[I] != 2 * I;
  puts(Wrong ? "FAIL" : "PASS");
  return Wrong != 0;
}
