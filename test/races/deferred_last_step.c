// A chain of dependent constructs, of which the last has a nowait too, so that
// nothing makes the host wait for the result.
#include <stdio.h>
enum { N = 600 };
static long Depth[N];

int main(void) {
#pragma omp target enter data map(to : Depth)
#pragma omp target nowait depend(inout : Depth)
  for (int I = 0; I < N; ++I)
    Depth[I] = I + 1;
#ifdef FIXED
#pragma omp target update from(Depth) depend(in : Depth)
#else
#pragma omp target update from(Depth) depend(in : Depth) nowait // CULPRIT
#endif
  long Sum = 0;
  for (int I = 0; I < N; ++I)
    Sum += Depth[I]; // OTHER
#pragma omp taskwait
  const int IsRight = Sum == N * (N + 1) / 2;
  puts(IsRight ? "PASS" : "FAIL");
  return !IsRight;
}
