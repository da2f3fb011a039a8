// A program whose kernels are compiled as it starts runs, and can be cured.
// REQUIRES: patched
// RUN: %cudacc -fopenmp-target-jit %s -o app
// RUN: export PATH=$PATH:$CUDA_HOME/bin CUDA_DOUBLE_LOG=1
// RUN: %double omp-sync run --serial all ./app 2>&1 \
// RUN:   | FileCheck %s $(lines %s) --implicit-check-not='keeps its threads'
// CHECK: ran launch
// CHECK: the kernel at {{.*}}jit.c:[[BARE]] keeps its threads
// CHECK: ran launch
#include <ompx.h>

int main(void) {
  int Value = 0;
#pragma omp target teams num_teams(2) thread_limit(8) map(Value)
  Value = 1;
#pragma omp target teams ompx_bare num_teams(2) thread_limit(8) // BARE
  {
  }
}
