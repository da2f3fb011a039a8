// usage: region COUNT [THREADS]
// Each thread runs COUNT regions that map one scalar. Prints the wall time of a
// region in microseconds.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static long runRegions(long Count) {
  long Value = 0;
  for (long Step = 0; Step < Count; ++Step) {
#pragma omp target map(Value)
    ++Value;
  }
  return Value;
}

int main(int Argc, char **Argv) {
  const long Count = Argc > 1 ? atol(Argv[1]) : 0;
  const int NumThreads = Argc > 2 ? atoi(Argv[2]) : 1;
  if (Count < 1 || NumThreads < 1) {
    fprintf(stderr, "usage: %s COUNT [THREADS]\n", Argv[0]);
    return 2;
  }
  runRegions(1);
  long Total = 0;
  const double Start = omp_get_wtime();
#pragma omp parallel num_threads(NumThreads) reduction(+ : Total)
  Total += runRegions(Count);
  printf("%.3f\n", (omp_get_wtime() - Start) * 1e6 / (double)Total);
  return Total != Count * NumThreads;
}
