//===- SkewedClocks.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each reading of a clock moves all clocks on by a second or so.
//
//===----------------------------------------------------------------------===//

#include "Loader/SkewedClocks.h"
#include "Loader/Imports.h"

#include <ctime>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

static constexpr int64_t Billion = 1000000000;

/// Returns how many nanoseconds the clocks are ahead. The steps shrink, so that
/// a billion readings stay below the hour at which a program may stop itself.
static int64_t advance() {
  constexpr int64_t NumFullSteps = 64;
  static int64_t NumReadings, Ahead;
  const int64_t Count = __atomic_add_fetch(&NumReadings, 1, __ATOMIC_RELAXED);
  const int64_t Step = 1111111111 + Count % 3 * 370370370;
  return __atomic_add_fetch(
      &Ahead, Count < NumFullSteps ? Step : Step * NumFullSteps / Count,
      __ATOMIC_RELAXED);
}

static int skewedClockGettime(clockid_t Clock, timespec *Time) {
  if (clock_gettime(Clock, Time))
    return -1;
  const int64_t Nanoseconds = Time->tv_nsec + advance();
  Time->tv_sec += Nanoseconds / Billion;
  Time->tv_nsec = Nanoseconds % Billion;
  // Each part of a date differs, and so do two processes of a script. In the
  // future, a wait with a deadline would never end.
  constexpr time_t Back = ((400L * 24 + 7) * 60 + 13) * 60;
  if (Clock == CLOCK_REALTIME || Clock == CLOCK_REALTIME_COARSE)
    Time->tv_sec -= Back - 2 * static_cast<time_t>(getpid() % 499);
  return 0;
}

static timespec readClock(clockid_t Clock) {
  timespec Time = {};
  skewedClockGettime(Clock, &Time);
  return Time;
}

static int skewedTimespecGet(timespec *Time, int Base) {
  *Time = readClock(CLOCK_REALTIME);
  return Base;
}

static int skewedGettimeofday(timeval *Time, void *Zone) {
  const int Result = gettimeofday(Time, Zone);
  if (const timespec Now = readClock(CLOCK_REALTIME); Time)
    *Time = {Now.tv_sec, Now.tv_nsec / 1000};
  return Result;
}

static time_t skewedTime(time_t *Time) {
  const time_t Now = readClock(CLOCK_REALTIME).tv_sec;
  return Time ? *Time = Now : Now;
}

static clock_t skewedClock() {
  return clock() + advance() / (Billion / CLOCKS_PER_SEC);
}

static clock_t skewedTimes(tms *Times) {
  const clock_t Now = times(Times),
                Ahead = advance() / (Billion / sysconf(_SC_CLK_TCK));
  if (Times)
    Times->tms_utime += Ahead, Times->tms_stime += Ahead;
  return Now + Ahead;
}

static int skewedGetrusage(int Who, rusage *Usage) {
  if (getrusage(Who, Usage))
    return -1;
  const time_t Ahead = advance() / Billion;
  Usage->ru_utime.tv_sec += Ahead, Usage->ru_stime.tv_sec += Ahead;
  // The memory that a run takes is no result of it either.
  Usage->ru_maxrss *= 3;
  return 0;
}

static double skewedWtime() {
  const timespec Now = readClock(CLOCK_REALTIME);
  return static_cast<double>(Now.tv_sec) +
         static_cast<double>(Now.tv_nsec) / Billion;
}

void skewClocks(const link_map &Program) {
  replaceImports(Program, {{"clock_gettime", skewedClockGettime},
                           {"timespec_get", skewedTimespecGet},
                           {"gettimeofday", skewedGettimeofday},
                           {"time", skewedTime},
                           {"clock", skewedClock},
                           {"times", skewedTimes},
                           {"getrusage", skewedGetrusage},
                           {"omp_get_wtime", skewedWtime},
                           {"omp_get_wtime_", skewedWtime},
                           {"MPI_Wtime", skewedWtime},
                           {"mpi_wtime_", skewedWtime}});
}

} // namespace llvm::omp::target::force_sync
