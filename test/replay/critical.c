// Critical sections that do not exclude each other. These are apart from
// races.c, since LLVM 19 cannot link a critical section for an NVIDIA GPU.
// RUN: %cc -I%{inputs} -O2 %s -o app
// RUN: OMP_NUM_THREADS=1 check-cases %s ./app
#include "cases.h"

CASE(criticalNames) { // certain kernel-race do not exclude each other
  long Count = 0;
#pragma omp target parallel for map(Count) // FIRST
  for (int I = 0; I < 64; ++I)
    if (I < 32 || Fixed) {
#pragma omp critical(Low)
      Count += 1;
    } else {
#pragma omp critical(High)
      Count += 2; // STATEMENT
    }
}

CASE(criticalAcrossTeams) { // certain kernel-race only within one team
  long Count = 0;
  const int NumTeams = Fixed ? 1 : 8;
#pragma omp target teams distribute map(Count) num_teams(NumTeams) // FIRST
  for (int I = 0; I < 64; ++I) {
#pragma omp parallel
#pragma omp critical
    Count += I; // STATEMENT
  }
}

// The two updates change different bytes of the number.
CASE(criticalNamesOfSteps) { // certain kernel-race do not exclude each other
  long Count = 0;
#pragma omp target parallel for map(Count) // FIRST
  for (int I = 0; I < 5000; ++I)
    if (I % 8 || Fixed) {
#pragma omp critical(Low)
      Count += 1;
    } else {
#pragma omp critical(High)
      Count += 1L << 40; // STATEMENT
    }
}
