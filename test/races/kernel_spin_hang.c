// A kernel polls for a flag that only a later iteration of the same thread
// would set.
#include <stdio.h>
#include <unistd.h>
int main(void) {
  int ready = 0, value = 0, seen = 0, side = 0;
#ifdef FIXED
  int writer = 0;
#else
  int writer = 1;
#endif
#pragma omp target map(from : value)
  value = 1;
#pragma omp target nowait map(tofrom : ready, value, seen) // CULPRIT
  for (int lane = 0; lane < 2; lane++) {
    if (lane == writer) {
      value += 8;
      *(volatile int *)&ready = 1;
      continue;
    }
    while (!*(volatile int *)&ready)
      usleep(1000); // sleeps only to spare the CPU
    seen = value;
  }
  usleep(50000); // other host work
#pragma omp target map(from : side)
  side = 2;
#pragma omp taskwait
  int ok = seen == 9 && side == 2;
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
