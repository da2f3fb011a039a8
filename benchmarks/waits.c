// usage: waits [LARGEST_COPY_IN_BYTES]
// What the waits cost. One construct makes 64 copies: with the mode off it
// waits once at the end, and with it on after each. Then a stencil's time loop.
// Prints microseconds for one copy and for one step.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A clause needs 64 variables to make 64 copies.
#define ROW(Do, R)                                                             \
  Do(R##0), Do(R##1), Do(R##2), Do(R##3), Do(R##4), Do(R##5), Do(R##6), Do(R##7)
#define EACH(Do)                                                               \
  ROW(Do, A), ROW(Do, B), ROW(Do, C), ROW(Do, D), ROW(Do, E), ROW(Do, F),      \
      ROW(Do, G), ROW(Do, H)
#define DEFINE(Name)                                                           \
  *Name = (Next += Size) - Size // NOLINT(bugprone-macro-parentheses)
#define SECTION(Name) Name [0:Size]

enum { NumCopies = 64 };

static double timeCopies(size_t Size) {
  char *All = malloc(NumCopies * Size), *Next = All;
  memset(All, 1, NumCopies * Size);
  char EACH(DEFINE);
  double Best = 1e9;
#pragma omp target data map(to : All[0 : NumCopies * Size])
  for (int Round = 0; Round < (Size < 1 << 20 ? 50 : 5); ++Round) {
    const double Start = omp_get_wtime();
#pragma omp target update to(EACH(SECTION))
    const double Seconds = omp_get_wtime() - Start;
    Best = Seconds < Best ? Seconds : Best;
  }
  free(All);
  return Best * 1e6 / NumCopies;
}

/// Each step sends a boundary value, runs a kernel and fetches a probe.
static double timeStencil(void) {
  enum { N = 1 << 12, NumSteps = 2000 };
  static double Grid[2][N];
  double Probe = 0, Start = 0;
#pragma omp target data map(to : Grid)
  for (int Step = 0; Step <= NumSteps; ++Step) {
    if (Step == 1)
      Start = omp_get_wtime();
    double Boundary = 1;
#pragma omp target teams distribute parallel for map(to : Boundary)            \
    map(from : Probe)
    for (int I = 1; I < N - 1; ++I) {
      const double *Old = Grid[Step % 2];
      Grid[1 - Step % 2][I] =
          ((I == 1 ? Boundary : Old[I - 1]) + Old[I + 1]) / 2;
      if (I == 1)
        Probe = Grid[1 - Step % 2][I];
    }
  }
  if (Probe < 0.9 || Probe > 1)
    exit(1);
  return (omp_get_wtime() - Start) * 1e6 / NumSteps;
}

int main(int Argc, char **Argv) {
  const size_t Largest = Argc > 1 ? atol(Argv[1]) : 8 << 20;
  for (size_t Size = 8; Size <= Largest; Size *= 4)
    printf("copies %zu %.3f\n", Size, timeCopies(Size));
  printf("stencil 1 %.3f\n", timeStencil());
}
