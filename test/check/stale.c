// A check names the host's statement that reads what was never downloaded, or
// writes what is never uploaded.
// RUN: %cc -I%{inputs} %s -o app
// RUN: check-cases %s ./app
// RUN: omp-sync check --fail-on possible ./app scratchOfTwoKernels
// RUN: for case in undoneByADownload undoneInPart; do \
// RUN:   exits 1 omp-sync check --strict ./app $case 2>&1 \
// RUN:   | grep 'a download puts old bytes over what the host has written to U'; done
// RUN: omp-sync check --json found.json ./app downloadAtEachStep 2>&1 \
// RUN:   | grep -E "to save time, the host's reads went unwatched after [0-9]+ constructs"
// RUN: grep '"unwatched_constructs": [1-9]' found.json
// RUN: omp-sync check --json found.json ./app stillMapped
// RUN: grep '"unwatched_constructs": 0' found.json

#include "cases.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

enum { Small = 24, Large = 40960 };
static volatile double Seen;

static double *make(long Count) { return calloc(Count, sizeof(double)); }

CASE(stillMapped) { // possible stale reads element 20480 of U
  double *U = make(Large);
#pragma omp target enter data map(to : U[0 : Large]) // SECOND
#pragma omp target teams distribute parallel for     // FIRST
  for (int I = 0; I < Large; ++I)
    U[I] = I;
#pragma omp target update from(U[0 : Large]) if (Fixed)
  Seen = U[Large / 2]; // HOST
}

CASE(releasedLocal) { // possible stale reads element 5 of Local
  double Local[Small] = {0};
#pragma omp target data map(to : Local) // SECOND
  {
#pragma omp target // FIRST
    for (int I = 0; I < Small; ++I)
      Local[I] = I;
#pragma omp target update from(Local) if (Fixed)
  }
  Seen = Local[5]; // HOST
}

CASE(kernelsOwnMapping) { // possible stale Sum, whose new value
  int Sum = 0;
#pragma omp target enter data map(to : Sum) if (Fixed)
#pragma omp target map(to : Sum) // FIRST
  Sum = 7;
#pragma omp target exit data map(from : Sum) if (Fixed)
  Sink = Sum; // HOST
}

CASE(handedToAFile) { // possible stale hands write U
  double *U = make(Large);
  const int File = open("/dev/null", O_WRONLY);
#pragma omp target data map(alloc : U[0 : Large]) // SECOND
  {
#pragma omp target teams distribute parallel for // FIRST
    for (int I = 0; I < Large; ++I)
      U[I] = I;
#pragma omp target update from(U[0 : Large]) if (Fixed)
  }
  REQUIRE(write(File, U, Large * sizeof *U) == Large * sizeof *U); // HOST
}

CASE(lastDownloadOfALongLoop) { // possible stale whose new value
  double *U = make(Small);
#pragma omp target data map(to : U[0 : Small])
  for (int Step = 0; Step < 5000; ++Step) {
#pragma omp target // FIRST
    U[3] += 1;
#pragma omp target update from(U[0 : Small]) if (Fixed || Step % 1000 == 0)
  }
  Seen = U[3]; // HOST
}

CASE(lateWrite) { // possible stale element 20480 of X
  double *X = make(Large), Sum = 0;
#pragma omp target data map(to : X[0 : Large]) map(Sum) // SECOND
  for (int Step = 0; Step < 5000; ++Step) {
    if (Step == 4998 && !Fixed)
      X[Large / 2] = 1;     // HOST
#pragma omp target map(Sum) // FIRST
    Sum += X[Large / 2];    // STATEMENT
  }
}

CASE(firstElementOfALargeBlock) { // possible stale element 3 of X
  // The C library gives so large a block pages of its own.
  mallopt(M_MMAP_THRESHOLD, 1 << 17);
  enum { Large = 1 << 19 };
  double *X = make(Large), Sum = 0;
#pragma omp target data map(to : X[0 : Large]) map(Sum)
  for (int Step = 0; Step < 5000; ++Step) {
    if (Step == 4998 && !Fixed)
      X[3] = 1;             // HOST
#pragma omp target map(Sum) // FIRST
    Sum += X[3];            // STATEMENT
  }
  free(X);
}

CASE(lateWriteToASmallArray) { // possible stale element 9 of X
  double *X = make(4L * Small), Sum = 0;
#pragma omp target data map(to : X[0 : 4 * Small]) map(Sum) // SECOND
  for (int Step = 0; Step < 5000; ++Step) {
    X[9] += Step == 4900 && !Fixed;
#pragma omp target map(Sum) // FIRST
    Sum += X[9];            // STATEMENT
  }
}

CASE(resetToWhatTheHostHad) { // possible stale which the host has changed
  double *Sums = make(Small);
#pragma omp target data map(Sums[0 : Small])
  for (int Round = 0; Round < 2; ++Round) {
    *(volatile double *)Sums = 0; // HOST
#pragma omp target update to(Sums[0 : Small]) if (Fixed)
#pragma omp target // FIRST
    Sums[0] += 1;  // STATEMENT
  }
}

CASE(presentAlready) { // possible stale which the host has changed
  double *X = make(Large), Sum = 0;
#pragma omp target enter data map(to : X[0 : Large]) if (!Fixed) // SECOND
  for (int I = 0; I < Large; ++I)
    X[I] = 1;                                      // HOST
#pragma omp target map(to : X[0 : Large]) map(Sum) // FIRST
  Sum = X[Large - 700];                            // STATEMENT
}

CASE(leftOver) { // possible stale which the host has changed
  double *Old = make(Small), Sum = 0;
#pragma omp target enter data map(to : Old[0 : Small]) if (!Fixed) // SECOND
  free(Old);
  double *New = malloc(Small * sizeof(double));
  for (int I = 0; I < Small; ++I)
    New[I] = 1;
#pragma omp target map(to : New[0 : Small]) map(Sum) // FIRST
  Sum = New[7];                                      // STATEMENT
}

CASE(uploadedAgain) { // possible stale a later kernel reads
  double *U = make(Large), Sum = 0;
#pragma omp target enter data map(to : U[0 : Large]) if (Fixed)
#pragma omp target map(to : U[0 : Large]) // FIRST
  U[9] = 1;
#pragma omp target map(to : U[0 : Large]) map(Sum)
  Sum = U[9]; // STATEMENT
}

CASE(scratchOfTwoKernels) { // correct
  double *U = make(Small), Sum = 0;
  for (int Round = 1; Round < 4; ++Round) {
#pragma omp target map(to : U[0 : Small]) map(Sum)
    U[9] = Round, Sum += ((volatile double *)U)[9];
  }
}

CASE(eachSideHasItsPart) { // clean
  double *U = aligned_alloc(65536, Large * sizeof *U), Sum = 0;
  for (int I = 0; I < Large; ++I)
    U[I] = 0;
#pragma omp target data map(to : U[0 : Large]) map(Sum)
  for (int Step = 0; Step < 3; ++Step) {
#pragma omp target teams distribute parallel for
    for (int I = Small; I < Large; ++I)
      U[I] += 1;
    for (int I = 0; I < Small; ++I)
      Seen = U[I] += 2;
#pragma omp target map(Sum)
    Sum += U[Small];
#pragma omp target update from(U[Small : Large - Small]) if (Step == 2)
  }
}

CASE(kernelWritesOverTheHosts) { // clean
  double *U = make(Small), Sum = 0;
#pragma omp target data map(U[0 : Small]) map(Sum)
  {
    U[1] = U[2] = 5;
#pragma omp target
    U[1] = 0, U[2] = 3;
#pragma omp target map(Sum)
    Sum = U[1] + U[2];
  }
  REQUIRE(Sum == 3);
}

CASE(scratchIsSetAgain) { // clean
  static double Scratch[1 << 16] __attribute__((aligned(1 << 16)));
#pragma omp target map(to : Scratch)
  for (int I = 0; I < Large; ++I)
    Scratch[I] = 1;
  for (int I = 0; I < Large; ++I)
    ((volatile double *)Scratch)[I] = 0;
  for (int I = 0; I < Large; I += 100)
    Seen = Scratch[I];
}

CASE(ownPointers) { // clean
  struct {
    int First;
    double *Cells;
    int Last;
  } Grid = {0, make(Small), 0};
#pragma omp target data map(Grid) map(Grid.Cells[0 : Small])
  {
#pragma omp target
    Grid.First = Grid.Last = 1;
    Seen = (*(double *volatile *)&Grid.Cells)[0];
  }
}

CASE(undoneByADownload) { // correct
  static double U[Small];
#pragma omp target data map(U)
  for (int Step = 0; Step < 300; ++Step) {
#pragma omp target
    for (int I = 0; I < Small; ++I)
      U[I] = I;
    for (int I = 0; I < Small; ++I)
      U[I] = 7;
  }
}

CASE(undoneInPart) { // correct
  static double U[Small];
#pragma omp target data map(U)
  for (int Step = 0; Step < 300; ++Step) {
#pragma omp target
    for (int I = 0; I < Small; ++I)
      U[I] = I;
    for (int I = 0; I < Small; ++I)
      U[I] = 7;
#pragma omp target update to(U[0 : Small / 2])
  }
}

// Each step would take a new watch, and all of them more than their time.
CASE(downloadAtEachStep) { // correct
  static double U[Small];
#pragma omp target data map(U)
  for (int Step = 0; Step < 5000; ++Step) {
#pragma omp target
    U[1] += 1;
#pragma omp target update from(U)
  }
}
