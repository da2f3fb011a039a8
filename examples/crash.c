// A kernel reads far outside its table. Nothing says which of the three it is.
#include <stdio.h>

enum { N = 256 };
static double Table[N], Out[N];

static void gather(long Stride) {
#pragma omp target map(to : Table) map(from : Out)
  for (int I = 0; I < N; ++I)
    Out[I] = Table[I * Stride];
}

int main(void) {
#pragma omp target map(from : Table)
  for (int I = 0; I < N; ++I)
    Table[I] = I;
  gather(1L << 40);
#pragma omp target map(Out)
  Out[0] += 1;
  printf("%g\n", Out[0]);
}
