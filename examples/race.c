// Three kernels, of which one lacks the wait that its reader needs.
#include <stdio.h>

enum { N = 1 << 20 };
static double Heat[N], Flux[N];

int main(void) {
  double Total = 0;
#pragma omp target nowait map(from : Heat)
  for (int I = 0; I < N; ++I)
    Heat[I] = 1;
#pragma omp taskwait
#pragma omp target nowait map(to : Heat) map(from : Flux)
  for (int I = 0; I < N; ++I)
    Flux[I] = 2 * Heat[I];
  const double Edge = Flux[N - 1];
#pragma omp taskwait
#pragma omp target nowait map(to : Flux) map(Total)
  Total = Flux[0] + Edge;
#pragma omp taskwait
  printf("total %g, expected 4\n", Total);
  return Total != 4;
}
