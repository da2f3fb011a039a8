// Preloaded, it puts the monotonic clock of that one process 100 s ahead for
// each byte in the file of descriptor 8. While it is ahead, each reading adds a
// byte to the file of descriptor 9.
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((constructor)) static void start(void) { unsetenv("LD_PRELOAD"); }

// NOLINTNEXTLINE(readability-*)
int clock_gettime(clockid_t Clock, struct timespec *Time) {
  const long Result = syscall(SYS_clock_gettime, Clock, Time);
  const off_t Size = Clock == CLOCK_MONOTONIC ? lseek(8, 0, SEEK_END) : 0;
  if (Size > 0) {
    Time->tv_sec += 100 * Size;
    (void)!write(9, "", 1);
  }
  return (int)Result;
}
