// A per-thread buffer dies while a nowait kernel still owes it a copy back.
#include <cstdio>
#include <omp.h>
#include <vector>
constexpr int N = 512;
static void busy(void) {
  double t = omp_get_wtime();
  while (omp_get_wtime() - t < 0.05) {
  }
}
int main() {
  int seed = 0, bad = 0;
#pragma omp target map(from : seed)
  seed = 7;
#pragma omp parallel num_threads(2) reduction(+ : bad)
  {
    {
      std::vector<int> temp(N);
      int *t = temp.data();
#pragma omp target nowait map(from : t[0 : N]) // CULPRIT
      {
        busy();
        for (int i = 0; i < N; i++)
          t[i] = seed;
      }
#ifdef FIXED
#pragma omp taskwait
#endif
    }
    std::vector<int> other(N,
                           1); // the allocator hands out the same block again
#pragma omp taskwait
    int *o = other.data(), sum = 0;
#pragma omp target map(to : o[0 : N]) map(tofrom : sum)
    for (int i = 0; i < N; i++)
      sum += o[i];
    bad += sum != N;
  }
#pragma omp target map(tofrom : seed)
  seed++;
  bool ok = !bad && seed == 8;
  std::puts(ok ? "PASS" : "FAIL");
  return !ok;
}
