// A blocking kernel reads far outside its table; a copy back follows in the
// same construct.
#include <stdio.h>
#define N 256
int main(void) {
  static double table[N], out[N];
  double sum = 0;
#ifdef FIXED
  long stride = 1;
#else
  long stride = 1L << 40;
#endif
#pragma omp target enter data map(alloc : table)
#pragma omp target
  for (int i = 0; i < N; i++)
    table[i] = i;
#pragma omp target map(from : out) // CULPRIT
  for (int i = 0; i < N; i++)
    out[i] = table[i * stride];
#pragma omp target map(to : out) map(tofrom : sum)
  for (int i = 0; i < N; i++)
    sum += out[i];
#pragma omp target exit data map(delete : table)
  int ok = sum == N * (N - 1) / 2.0;
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
