// Without the memory pool, a reduction whose buffers were freed early faults.
//
// RUN: %gpucc %s -o app
// RUN: %on LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0 ./app | FileCheck %s
// CHECK: PASS

#include <stdio.h>

int main(void) {
  const long N = 100000;
  int Wrong = 0;
  for (int Round = 0; Round < 20; ++Round) {
    long Sum = Round;
#pragma omp target teams distribute parallel for reduction(+ : Sum)
    for (long I = 0; I < N; ++I)
      Sum += I;
    Wrong += Sum != Round + N * (N - 1) / 2;
  }
  puts(Wrong ? "FAIL" : "PASS");
  return Wrong != 0;
}
