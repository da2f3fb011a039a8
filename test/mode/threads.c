// The order holds for each of several host threads, on shared devices.
//
// RUN: %cc -I%{inputs} %s -o app
// RUN: %queues ./app | FileCheck %s --check-prefix=OFF
// RUN: %queues %on ./app | FileCheck %s --check-prefix=ON
// OFF: done 0, pending 2400, wrong 0
// ON: done 2400, pending 0, wrong 0

#include "OrderProbe.h"
#include <omp.h>

int main(void) {
  IsQuiet = 1;
  int Wrong = 0;
#pragma omp parallel num_threads(8) reduction(+ : Wrong)
  for (long Step = 1; Step <= 100; ++Step) {
    int *Ran = &KernelHasRun, Thread = omp_get_thread_num();
    const long Start = (Thread + 1) * 1000000L + Step * 2;
    long Value = Start;
#pragma omp target map(Value) is_device_ptr(Ran) device(Thread % 2)
    *Ran = 1, ++Value;
    Wrong += Value != Start + 1;
  }
  printf("done %d, pending %d, wrong %d\n", NumDone, NumPending, Wrong);
}
