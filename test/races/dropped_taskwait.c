// A time loop of nowait kernels ordered only by taskwaits; one of those was
// removed.
#include <omp.h>
#include <stdio.h>
#define N 256
static void busy(void) {
  double t = omp_get_wtime();
  while (omp_get_wtime() - t < 0.05) {
  }
}
int main(void) {
  static int flux[N], diag[N], state[N];
#pragma omp target enter data map(to : flux, diag, state)
  for (int step = 1; step <= 2; step++) {
#pragma omp target nowait
    for (int i = 0; i < N; i++)
      diag[i]++;
#pragma omp target nowait // CULPRIT
    {
      busy();
      for (int i = 0; i < N; i++)
        flux[i] = step;
    }
#ifdef FIXED
#pragma omp taskwait
#endif
#pragma omp target nowait
    for (int i = 0; i < N; i++)
      state[i] += flux[i];
#pragma omp taskwait
  }
#pragma omp target exit data map(from : diag, state) map(delete : flux)
  int ok = state[N - 1] == 3 && diag[N - 1] == 2;
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
