// On the CPU, an index that leaves its array may land in the next one, or crash.
// Either is named as what it is, and the other array is not blamed.
// RUN: for level in -O0 -O2; do %cc $level -I%{inputs} %s -o app; \
// RUN:   EXCEPT=wildIndex check-cases %s ./app; done
// RUN: omp-sync check ./app wildIndex >out 2>&1 || true
// RUN: FileCheck %s <out
#include "cases.h"

enum { N = 1024, Side = 32 };
// The members of a struct lie in order, and these are mapped one by one.
static struct {
  double Low[N], High[N];
} Both;
static double Out[N];
#define HALVES double *Low = Both.Low, *High = Both.High
#define SPREAD target teams distribute parallel for

CASE(intoTheOutput) { // certain overread 8 bytes past the end of Low
  HALVES;
  for (int I = 0; I < N; ++I)
    Low[I] = I;
#pragma omp SPREAD map(to : Low[ : N]) map(High[ : N]) // FIRST
  for (int I = 0; I < N - Fixed; ++I)
    High[I] = Low[I + 1]; // STATEMENT
}

CASE(intoWhatIsUnwritten) { // certain overread before the start of High
  HALVES;
#pragma omp SPREAD map(from : Low[ : N]) map(High[ : N]) // FIRST
  for (int I = Fixed; I < N; ++I)
    Low[I] = High[I - 1] + 1; // STATEMENT
}

CASE(intoZeros) { // certain overread past the end of Low
  HALVES;
#pragma omp SPREAD map(to : Low[ : N], High[ : N]) collapse(2) // FIRST
  for (int Row = 0; Row < Side - Fixed; ++Row)
    for (int K = 0; K < Side; ++K)
      Out[Row * Side + K] = High[K] + Low[(Row + 1) * Side + K]; // STATEMENT
}

CASE(oneAfterTheOther) { // clean
  HALVES;
#pragma omp SPREAD map(to : Low[ : N], High[ : N])
  for (int I = 0; I < N; ++I)
    Out[I] = I + 4 < N ? Low[I + 4] : High[I + 4 - N];
}

static double getSlope(const double *Data, int I) {
  return Data[I + 1] - Data[I];
}

CASE(withinAHelper) { // possible overread past the end of Low
  HALVES;
#pragma omp SPREAD map(to : Low[ : N]) map(High[ : N]) // FIRST
  for (int I = 0; I < N - Fixed; ++I)
    High[I] = getSlope(Low, I) + 1;
}

#define JOINED(I) ((I) < N ? Low[I] : High[(I) - N])
CASE(joinedByAMacro) { // clean
  HALVES;
#pragma omp SPREAD map(to : Low[ : N], High[ : N])
  for (int I = 0; I < N; ++I)
    Out[I] = Low[I] + JOINED(I + 3);
}

CASE(swappedOnTheDevice) { // clean
  HALVES;
#pragma omp target map(Low[ : N], High[ : N])
  for (int Step = 0; Step < 3; ++Step) {
    for (int I = 0; I < N; I += 93)
      High[I] = Low[I] + 1;
    double *Old = Low;
    Low = High, High = Old;
  }
}

// CHECK: a kernel read {{.*}} past the end of Out
// CHECK: read at {{.*}}neighbours.c:[[@LINE+11]]
// CHECK: note {{.*}} with zeros in Index{{.*}}neighbours.c:[[@LINE+5]]
CASE(wildIndex) { // certain overread
  int Index[N];
#pragma omp target data map(alloc : Index) map(Out, Both)
  {
#pragma omp SPREAD
    for (int I = 0; I < N; ++I)
      Index[I] = I == 700 ? 1999999999 : 600;
#pragma omp SPREAD
    for (int I = 0; I < N; ++I)
      Both.Low[I] = Out[Index[I]];
  }
}
