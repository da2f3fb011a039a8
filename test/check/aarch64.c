// What only AArch64 has: exclusive accesses, and the predicates of SVE.
// REQUIRES: aarch64
// RUN: %cc -I%{inputs} %s -o app
// RUN: check-cases %s ./app
// RUN: (ulimit -f 1000 && omp-sync check ./app idleLanesLieOverAResult) 2>&1 \
// RUN:   | grep '0 certain .* could not be run alone'
#include "cases.h"
#include "pages.h"
#include <signal.h>
#include <sys/auxv.h>

enum { Few = 100 };
static int Small[Few];

static inline int loadExclusively(const int *From) {
  int Value = 0;
  __asm__ volatile("ldxr %w0, [%1]; clrex"
                   : "=r"(Value)
                   : "r"(From)
                   : "memory");
  return Value;
}

CASE(exclusiveEndsFollowing) { // gap could not be run alone
  static int Count = 1;
#pragma omp target nowait map(from : Small) // FIRST
  for (int I = 0; I < Few; ++I)
    Small[I] = 1;
  REQUIRE(loadExclusively(&Count) == 1);
#pragma omp taskwait
}

CASE(exclusiveOnAClosedPage) { // gap could not be run alone
  static _Alignas(Page) int Large[Page];
#pragma omp target nowait map(Large) // FIRST
  Large[0] = 1;
  REQUIRE(loadExclusively(&Large[Few]) == 0);
#pragma omp taskwait
}

static void skipInstruction(int Signal, siginfo_t *Info, void *Context) {
  (void)Signal, (void)Info;
  ((ucontext_t *)Context)->uc_mcontext.pc += 4;
}

CASE(handlerLeadsToAnExclusive) { // gap could not be run alone
  static int Count = 1;
  const struct sigaction Action = {.sa_sigaction = skipInstruction,
                                   .sa_flags = SA_SIGINFO};
  sigaction(SIGILL, &Action, NULL);
#pragma omp target nowait map(from : Small) // FIRST
  for (int I = 0; I < Few; ++I)
    Small[I] = 1;
  __asm__ volatile("udf #0; ldxr w9, [%0]; clrex" ::"r"(&Count) : "x9");
#pragma omp taskwait
}

/// Loads the first \p Count numbers at \p From. Without SVE it reads the last.
#define LOAD_FIRST(Count, From)                                                \
  if (!HasSVE)                                                                 \
    Sink = (From)[(Count) - 1];                                                \
  else                                                                         \
    __asm__ volatile(".arch_extension sve\n whilelo p0.s, xzr, %0\n"           \
                     "ld1w {z0.s}, p0/z, [%1]" ::"r"((long)(Count)),           \
                     "r"(From)                                                 \
                     : "v0", "cc", "memory")

CASE(activeLaneReadsAResult) { // certain race
  const int HasSVE = (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
#pragma omp target nowait map(from : Small[2 : Few - 2]) // FIRST
  for (int I = 2; I < Few; ++I)
    Small[I] = 1;
  waitIfFixed();
  LOAD_FIRST(3, Small + Few / 2); // SECOND
#pragma omp taskwait
}

// Only a watchpoint sees so late a read, and a gather hides its addresses.
CASE(gatherAtOneLateStep) { // gap the instruction that did it could not be told
  for (int Step = 1; Step <= 20; ++Step) {
#pragma omp target nowait map(from : Small[ : 1]) // FIRST
    Small[0] = Step;
    if (Step == 17 && (getauxval(AT_HWCAP) & HWCAP_SVE))
      __asm__ volatile(".arch_extension sve\n ptrue p0.s\n mov z0.s, #0\n"
                       "ld1w {z0.s}, p0/z, [%0, z0.s, uxtw]" ::"r"(Small)
                       : "v0", "memory");
#pragma omp taskwait
  }
}

CASE(idleLanesLieOverAResult) { // clean
  const int HasSVE = (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
#pragma omp target nowait map(from : Small[2 : Few - 2])
  for (int I = 2; I < Few; ++I)
    Small[I] = 1;
  LOAD_FIRST(2, Small);
#pragma omp taskwait
}
