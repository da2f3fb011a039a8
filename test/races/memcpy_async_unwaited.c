// An asynchronous upload is queued behind a slow kernel; the consumer does not
// wait for it.
#include <omp.h>
#include <stdio.h>
#define N 256
static void busy(void) {
  double t = omp_get_wtime();
  while (omp_get_wtime() - t < 0.05) {
  }
}
int main(void) {
  int dev = omp_get_default_device(), host = omp_get_initial_device();
  static int src[N];
  int *d = omp_target_alloc(sizeof src, dev), sum = 0, gate = 0;
  for (int i = 0; i < N; i++)
    src[i] = 5;
#pragma omp target is_device_ptr(d)
  for (int i = 0; i < N; i++)
    d[i] = 0;
  omp_depend_t after;
#pragma omp depobj(after) depend(inout : gate)
#pragma omp target nowait depend(out : gate)
  busy();
  omp_target_memcpy_async( // CULPRIT
      d, src, sizeof src, 0, 0, dev, host, 1, &after);
#ifdef FIXED
#pragma omp taskwait
#endif
#pragma omp target is_device_ptr(d) map(tofrom : sum)
  for (int i = 0; i < N; i++)
    sum += d[i];
#pragma omp taskwait
  omp_target_free(d, dev);
  int ok = sum == 5 * N;
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
