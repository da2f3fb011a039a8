// A thread that is followed computes what it would alone, and what it then
// reads too early is named, however it was compiled.
// RUN: for flags in -O0 -O2 %if aarch64 %{'-O2 -mbranch-protection=standard -march=armv8.3-a' \
// RUN:   '-O2 -fomit-frame-pointer'%}; do \
// RUN:   %cc $flags -I%{inputs} %s -o app; check-cases %s ./app; done
#include "cases.h"
#include "pages.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { Few = 100 };
static int Small[Few];

static int compare(const void *A, const void *B) {
  return *(const int *)A - *(const int *)B;
}

static jmp_buf Way;
__attribute__((noinline)) static void leave(void) { longjmp(Way, 1); }

/// This has calls, branches of each kind, a table of jumps and floating point.
__attribute__((noinline)) static long mix(long Seed) {
  int Numbers[12];
  char Text[64];
  double Sum = 0.5;
  for (int I = 0; I < 12; ++I) {
    Seed = (Seed * 1103515245 + 12345) % 2147483647;
    Numbers[I] = (int)(Seed % 1000);
    switch (Seed % 6) {
    case 0:
      Sum *= 1.25;
      break;
    case 1:
      Sum += Seed & 64 ? 3 : -2;
      break;
    case 2:
      Seed += (long)Sum & 0xFFF;
      break;
    case 3:
      Seed += Numbers[I / 2];
      break;
    default:
      Sum -= I;
    }
  }
  qsort(Numbers, 12, sizeof(int), compare);
  if (!setjmp(Way))
    leave();
  snprintf(Text, sizeof(Text), "%d%.0f", Numbers[6], Sum);
  return strtol(Text, NULL, 10);
}

CASE(readAfterMuchCode) { // certain race
  const long Alone = mix(Sink);
#pragma omp target nowait map(from : Small) // FIRST
  for (int I = 0; I < Few; ++I)
    Small[I] = 1;
  // A wrong result ends the program before the read that is to be found.
  REQUIRE(mix(Sink) == Alone);
  waitIfFixed();
  Sink = Small[Few / 2]; // SECOND
#pragma omp taskwait
}

static volatile sig_atomic_t NumTicks;
static void tick(int Signal) { NumTicks += Signal == SIGALRM; }

CASE(signalsComeBetweenSteps) { // correct
  const long Alone = mix(Sink);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
#pragma omp target nowait map(from : Small)
  for (int I = 0; I < Few; ++I)
    Small[I] = 1;
  while (NumTicks < 20 || Sink++ < 3)
    REQUIRE(mix(0) == Alone);
#pragma omp taskwait
}

static void leaveHandler(int Signal) { longjmp(Way, Signal); }

CASE(handlerJumpsOut) { // certain race
  signal(SIGUSR1, leaveHandler);
  const long Process = getpid();
#pragma omp target nowait map(from : Small) // FIRST
  for (int I = 0; I < Few; ++I)
    Small[I] = 1;
  waitIfFixed();
  if (!setjmp(Way))
    syscall(SYS_tgkill, Process, Process, SIGUSR1);
  Sink = Small[Few / 2]; // SECOND
#pragma omp taskwait
}

// The load's first page is opened for a step, and its second ends that step.
CASE(handlerJumpsOutOfAnOpenPage) { // certain race
  static _Alignas(Page) char Pages[2 * Page];
  mprotect(Pages + Page, Page, PROT_NONE);
  signal(SIGSEGV, leaveHandler);
#pragma omp target nowait map(Pages[ : Page]) // FIRST
  Pages[Page - 64] = 1;
  waitIfFixed();
  const volatile long *volatile Across = (long *)(Pages + Page - 4);
  if (!setjmp(Way))
    Sink = (int)*Across;
  Sink = *(volatile unsigned char *)&Pages[Page - 64]; // SECOND
#pragma omp taskwait
}

// A compiler may load the two with one instruction.
CASE(readOneOfTwoNeighbours) { // certain race
  static long Pair[2];
  long *Second = &Pair[1];
  *(volatile long *)Pair = 3;
#pragma omp target nowait map(from : Second[ : 1]) // FIRST
  *Second = 4;
  waitIfFixed();
  Sink = Pair[0] < Pair[1]; // SECOND
#pragma omp taskwait
}

// libc compares whole words, and so reads on into the result.
CASE(stringEndsBesideAResult) { // clean
  static _Alignas(16) struct {
    char Name[4];
    int Result;
  } Job = {"run", 0};
  static _Alignas(16) char Wanted[8] = "run";
  int *Result = &Job.Result;
  int (*volatile Compare)(const char *, const char *) = strcmp;
#pragma omp target nowait map(from : Result[ : 1])
  *Result = 42;
  REQUIRE(!Compare(Job.Name, Wanted) && !Compare(Wanted, Job.Name));
#pragma omp taskwait
}

CASE(readInAParallelRegion) { // certain race
#pragma omp parallel num_threads(2)
#pragma omp master
  {
#pragma omp target nowait map(from : Small[ : 1]) // FIRST
    Small[0] = 1;
    waitIfFixed();
    Sink = Small[0]; // SECOND
#pragma omp taskwait
  }
}

__attribute__((noinline)) static void sendLocal(void) {
  int Local[Few] = {1};
#pragma omp target nowait map(to : Local) map(from : Small[0 : 1])
  Small[0] = Local[0];
  waitIfFixed();
}

CASE(returnTooEarly) { // certain race Local went out of scope
  sendLocal();
#pragma omp taskwait
}

// The runtime's work for a new site takes more steps than the program has.
CASE(nowaitsInARow) { // clean
  static int Other[3][Few];
#pragma omp target nowait map(from : Small)
  for (int I = 0; I < Few; ++I)
    Small[I] = 1;
#pragma omp target nowait map(Other[0])
  ++Other[0][0];
#pragma omp target nowait map(Other[1])
  ++Other[1][0];
#pragma omp target nowait map(Other[2])
  ++Other[2][0];
#pragma omp taskwait
}
