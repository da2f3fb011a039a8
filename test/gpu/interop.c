// An interop object keeps its stream. A null one would be CUDA's default stream.
//
// RUN: %gpucc %s -o app
// RUN: ./app | FileCheck %s
// RUN: %on ./app | FileCheck %s
// CHECK: PASS

#include <omp.h>
#include <stdio.h>

int main(void) {
#pragma omp target
  ;
  omp_interop_t Object = omp_interop_none;
#pragma omp interop init(targetsync : Object)
  int Error = 0;
  const void *Stream = omp_get_interop_ptr(Object, omp_ipr_targetsync, &Error);
#pragma omp interop destroy(Object)
  puts(Stream ? "PASS" : "FAIL");
  return !Stream;
}
