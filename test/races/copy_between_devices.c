// A copy to a second device does not wait for the kernel that makes its source.
#include <omp.h>
#include <stdio.h>
enum { N = 300 };

int main(void) {
  static int Result[N];
  const int Host = omp_get_initial_device();
  int *Made = omp_target_alloc(sizeof(Result), 0);
  int *Copy = omp_target_alloc(sizeof(Result), 1);
  omp_target_memcpy(Made, Result, sizeof(Result), 0, 0, 0, Host);
#pragma omp target nowait device(0) is_device_ptr(Made) // CULPRIT
  for (int I = 0; I < N; ++I)
    Made[I] = 9;
#ifdef FIXED
#pragma omp taskwait
#endif
  omp_target_memcpy(Copy, Made, sizeof(Result), 0, 0, 1, 0); // OTHER
#pragma omp taskwait
  omp_target_memcpy(Result, Copy, sizeof(Result), 0, 0, Host, 1);
  puts(Result[N - 1] == 9 ? "PASS" : "FAIL");
  return Result[N - 1] != 9;
}
