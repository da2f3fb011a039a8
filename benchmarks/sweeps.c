// usage: sweeps MIB STEPS
// A time loop of three parallel kernels over two arrays, which have MIB
// together.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int Argc, char **Argv) {
  if (Argc < 3)
    return 2;
  const long N = atol(Argv[1]) << 16;
  double *Old = omp_target_alloc(N * sizeof(double), 0);
  double *New = omp_target_alloc(N * sizeof(double), 0), Sum = 0;
#pragma omp target teams distribute parallel for is_device_ptr(Old)
  for (long I = 0; I < N; ++I)
    Old[I] = (double)(I % 7);
  for (int Step = atoi(Argv[2]); Step > 0; --Step) {
#pragma omp target teams distribute parallel for is_device_ptr(Old, New)
    for (long I = 1; I < N - 1; ++I)
      New[I] = (Old[I - 1] + Old[I + 1]) / 2;
#pragma omp target teams distribute parallel for is_device_ptr(Old, New)       \
    reduction(+ : Sum)
    for (long I = 1; I < N - 1; ++I)
      Sum += Old[I] = New[I];
  }
  printf("%g\n", Sum);
}
