// Programs whose threads allocate, launch and release all at once. A fault of the
// check's own shows only now and then, so each is run several times.
// RUN: %cc -I%{inputs} %s -o app
// RUN: repeat 10 check-cases %s ./app
#include "cases.h"

enum { NumThreads = 4, NumSteps = 50, N = 2000 };

// Each kernel is given the addresses of all threads' buffers, and uses one.
CASE(neighboursAreReleased) { // correct
  enum { Size = 1 << 20 };
  static char *Latest[NumThreads];
#pragma omp parallel num_threads(NumThreads)
  for (int Step = 0; Step < NumSteps; ++Step) {
    const int Own = omp_get_thread_num();
    char *All[NumThreads], *Mine = omp_target_alloc(Size, 0);
#pragma omp critical
    {
      Latest[Own] = Mine;
      memcpy((void *)All, (void *)Latest, sizeof(All));
    }
#pragma omp target map(to : All)
    All[Own][0] = 1;
    omp_target_free(Mine, 0);
  }
}

// Each depth is a new call stack, and so a new report.
CASE(reportsAmidNewStacks) { // certain race was released on the device
  static _Thread_local int Depth;
  if (!omp_in_parallel()) {
#pragma omp parallel num_threads(NumThreads)
    reportsAmidNewStacks();
    return;
  }
  if (++Depth < 8 * (omp_get_thread_num() + 1))
    reportsAmidNewStacks();
  int *On = omp_target_alloc(sizeof(int), 0);
#pragma omp target nowait is_device_ptr(On) // FIRST
  *On = 1;
  waitIfFixed();
  omp_target_free(On, 0); // SECOND
#pragma omp taskwait
}

// The innocent kernel ends first. Kernels on the host device can share a flag.
CASE(overrunBesideAKernel) { // possible overrun another kernel
  static volatile int Flag;
  volatile int *Stage = &Flag;
  char *On = omp_target_alloc(N, 0); // SECOND
  const int Last = N - Fixed;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num()) {
#pragma omp target is_device_ptr(On, Stage)
    {
      ((volatile char *)On)[Last] = 1;
      *Stage = 1;
      while (*Stage < 2) {
      }
    }
  } else {
#pragma omp target is_device_ptr(On, Stage)
    do
      On[0] = 1;
    while (*Stage < 1);
    *Stage = 2;
  }
  omp_target_free(On, 0);
}
