// Each kind of operation is pending when its call returns, unless the mode is
// on.
//
// RUN: %cc -I%{inputs} %s -o app
// RUN: %queues ./app | FileCheck %s -DSTATE=pending
// RUN: %queues %FS=0 ./app | FileCheck %s -DSTATE=pending
// RUN: %queues %on ./app | FileCheck %s -DSTATE=done
// RUN: %queues %FS=Yes LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0 ./app | FileCheck %s -DSTATE=done

#include "OrderProbe.h"
#include <omp.h>

int main(void) {
  int *Ran = &KernelHasRun;
  const int Host = omp_get_initial_device();

  // CHECK: upload 0 [[STATE]]
  // CHECK-NEXT: kernel 0 [[STATE]]
  // CHECK-NEXT: download 0 [[STATE]]
  // CHECK-NEXT: region: 1002
  long Value = 1001;
#pragma omp target map(Value) is_device_ptr(Ran)
  *Ran = 1, ++Value;
  printf("region: %ld\n", Value);

  // CHECK-NEXT: upload 1 [[STATE]]
  // CHECK-NEXT: kernel 1 [[STATE]]
  // CHECK-NEXT: download 1 [[STATE]]
  // CHECK-NEXT: reduction: 6950
  long Sum = 2000;
#pragma omp target parallel for reduction(+ : Sum) is_device_ptr(Ran) device(1)
  for (int I = 0; I < 100; ++I) {
    Sum += I;
    if (I == 0)
      *Ran = 1;
  }
  printf("reduction: %ld\n", Sum);

  // The large one is sent alone, and the small one from a buffer that is freed
  // before the construct's wait.
  // CHECK-NEXT: upload 2 [[STATE]]
  // CHECK-NEXT: upload 2 [[STATE]]
  // CHECK-NEXT: kernel 2 [[STATE]]
  // CHECK-NEXT: download 2 [[STATE]]
  // CHECK-NEXT: firstprivate: 7003
  long Small[2] = {3001, 3002}, Large[512] = {[511] = 4001};
#pragma omp target firstprivate(Small, Large) map(from : Sum)                  \
    is_device_ptr(Ran) device(2)
  *Ran = 1, Sum = Small[1] + Large[511];
  printf("firstprivate: %ld\n", Sum);

  // CHECK-NEXT: upload 3 [[STATE]]
  // CHECK-NEXT: upload 3 [[STATE]]
  // CHECK-NEXT: download 3 [[STATE]]
  // CHECK-NEXT: data: 5002
  Value = 5001;
#pragma omp target enter data map(to : Value) device(3)
  Value = 5002;
#pragma omp target update to(Value) device(3)
  Value = 0;
#pragma omp target exit data map(from : Value) device(3)
  printf("data: %ld\n", Value);

  // Between host devices, a copy goes by way of the host.
  // CHECK-NEXT: upload 0 [[STATE]]
  // CHECK-NEXT: download 0 [[STATE]]
  // CHECK-NEXT: upload 1 [[STATE]]
  // CHECK-NEXT: download 1 [[STATE]]
  // CHECK-NEXT: memcpy: 6001
  void *First = omp_target_alloc(sizeof(Value), 0),
       *Second = omp_target_alloc(sizeof(Value), 1);
  Value = 6001;
  omp_target_memcpy(First, &Value, sizeof(Value), 0, 0, 0, Host);
  omp_target_memcpy(Second, First, sizeof(Value), 0, 0, 1, 0);
  omp_target_memcpy(&Sum, Second, sizeof(Value), 0, 0, Host, 1);
  printf("memcpy: %ld\n", Sum);
}
