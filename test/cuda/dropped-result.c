// initLibrary drops the result of a copy and relies on the wait that follows.
// A forced wait that fails must not leave that one with nothing to find.
//
// REQUIRES: patched
// RUN: %cudacc -fopenmp-version=51 %s -o app
// RUN: %double %on ./app 2>&1 | FileCheck %s --check-prefix=GOOD
// RUN: exits SIGABRT %double %on CUDA_DOUBLE_FAULTS=download:2:once ./app 2>&1 | FileCheck %s
// GOOD: finished
// CHECK: SUMMARY: force-sync: copy from device failed
// CHECK: Failed to init globals on device 0

#include <stdio.h>

int answer(void) { return 42; }
#pragma omp declare target to(answer) indirect

int main(void) {
  int (*Function)(void) = answer, Value = 0;
#pragma omp target map(from : Value)
  Value = Function();
  puts("finished");
}
