// What a kernel's results show of its reads, and sections and updates that are
// wrong.
// RUN: %cc -I%{inputs} %s -o app
// RUN: check-cases %s ./app
//
// The corrected forms get no lead either.
// RUN: for name in unwrittenInput partialUpdate clobberedPointer; do \
// RUN:   omp-sync check --strict ./app $name fixed; done
#include "cases.h"

#include <math.h>

enum { N = 500 };
static double Height[N + 2], Slope[N];

CASE(stencilPastTheEnd) { // certain overread past the end of Inner
  double *Inner = Height;
  const int Mapped = N + Fixed;
#pragma omp target data map(to : Inner[ : Mapped]) map(from : Slope) // SECOND
  {
#pragma omp target // FIRST
    for (int I = 0; I < N; ++I)
      Slope[I] = Inner[I + 1] - Inner[I];
    // This one only passes the value on.
#pragma omp target
    for (int I = 0; I < N; ++I)
      Slope[I] = Inner[0] - Slope[N - 1];
  }
}

CASE(floatsBeforeTheStart) { // certain overread before the start of In
  static float Storage[N + 1];
  float *In = Storage + 1;
  double Sum = 0;
  const int Start = Fixed - 1;
#pragma omp target map(to : In[ : N]) map(Sum) // FIRST
  for (int I = Start; I < N; ++I)
    Sum += In[I];
}

CASE(narrowed) { // certain overread
  double *In = Height;
  float Last = 0;
  const int Index = N - Fixed;
#pragma omp target map(to : In[ : N]) map(Last) // FIRST
  Last = (float)-In[Index];
}

// These have the bits of every guard zone's pattern.
CASE(negativeNumbers) { // clean
  enum { Many = 1 << 19 };
  static int Numbers[Many];
#pragma omp target map(from : Numbers)
  for (int I = 0; I < Many; ++I)
    Numbers[I] = -I - 1;
}

CASE(ownNaNs) { // clean
#pragma omp target map(from : Slope)
  for (int I = 0; I < N; ++I)
    Slope[I] = NAN;
}

static void mapBytesForElements(size_t Count) {
  int *Counts = calloc(Count, sizeof(int));
  // There is readable memory after it, and only an upload.
  Sink = calloc(4 * Count, sizeof(int)) != NULL;
  const size_t Length = Fixed ? Count - 2 : Count + 1500;
#pragma omp target map(to : Counts[2 : Length])
  Counts[2] = Counts[3];
}

CASE(sectionPastABlock) { // certain section runs past the end of its block
  mapBytesForElements(1000);
}

// The word before the section looks like the header of a small block.
CASE(sectionWithinABlock) { // clean
  size_t *Words = calloc(N, sizeof(size_t));
  for (int I = 0; I < N; ++I)
    Words[I] = 0x21;
#pragma omp target map(Words[2 : N - 2])
  Words[2] = 1;
  free(Words);
}

CASE(unwrittenInput) { // possible uninitialized reads element 0 of Slope
#pragma omp target enter data map(alloc : Slope) // SECOND
  const int Sets = Fixed;
#pragma omp target // FIRST
  for (int I = 0; I < N; ++I)
    Slope[I] = Sets ? 1 : Slope[I] + 1;
#pragma omp target exit data map(from : Slope)
}

CASE(partialUpdate) { // possible stale
#pragma omp target data map(to : Height) map(Slope)
  {
    Height[0] = Height[N] = 1;
#pragma omp target update to(Height[N : 1])
#pragma omp target update to(Height[0 : 1]) if (Fixed)
#pragma omp target // FIRST
    Slope[0] = Height[0];
  }
}

static struct {
  double *Cells;
  double Time;
} Grid;

CASE(clobberedPointer) { // possible host-pointer an update has put
  double *Cells = Grid.Cells = Slope;
#pragma omp target enter data map(to : Grid, Cells[ : N])
#pragma omp target
  Grid.Cells = Cells;
  if (Fixed) {
#pragma omp target update to(Grid.Time)
  } else {
#pragma omp target update to(Grid) // FIRST
  }
#pragma omp target map(alloc : Grid) // SECOND
  {
    __typeof__(Grid) *Whole = &Grid;
    Whole->Cells[0] = Whole->Time;
  }
}
