// A replay names the statement that uses stale, unwritten or unmapped bytes, if
// they matter.
// RUN: %cc -I%{inputs} %s -o app
// RUN: check-cases %s ./app
// RUN: omp-sync check --fail-on possible ./app staticOfTheDevice
#include "cases.h"

enum { N = 400 };
static double *make(int Count) {
  double *Data = malloc(Count * sizeof(double));
  for (int I = 0; I < Count; ++I)
    Data[I] = 1;
  return Data;
}

CASE(forgottenUpload) { // possible stale element 7 of X
  double *X = make(N), Sum = 0;
#pragma omp target data map(to : X[0 : N]) // SECOND
  for (int Step = 0; Step < 20; ++Step) {
    X[7] += Step == 12 && !Fixed;
#pragma omp target map(Sum) // FIRST
    for (int I = 0; I < N; ++I)
      Sum += I * X[I]; // STATEMENT
  }
}

CASE(staleButUnused) { // clean
  double *X = make(N), Sum = 0;
#pragma omp target data map(to : X[0 : N])
  {
    X[N - 1] = 2;
#pragma omp target map(Sum)
    for (int I = 0; I < N / 2; ++I)
      Sum += X[I];
  }
}

#pragma omp declare target
double Factor = 1;
#pragma omp end declare target

CASE(staleGlobal) { // possible stale reads Factor
  double A = 1, B = 1;
  Factor = Fixed ? 1 : 3;
#pragma omp target map(B)
  B += 1;
#pragma omp target map(A) // FIRST
  A *= Factor;            // STATEMENT
}

double *Table;
#pragma omp declare target(Table)

CASE(attachedGlobal) { // clean
  Table = make(N);
#pragma omp target map(Table[0 : N])
  Table[1] = Table[0] + 1;
}

CASE(unwrittenSum) { // possible uninitialized which nothing has written
  double *X = make(N), *Y = make(N);
#pragma omp target data map(to : X[0 : N]) map(from : Y[0 : N]) // SECOND
#pragma omp target teams distribute parallel for                // FIRST
  for (int I = 0; I < N; ++I)
    Y[I] = X[I] + (Fixed ? 0 : Y[I]); // STATEMENT
  REQUIRE(Y[0] == 1);
}

CASE(unwrittenTimesZero) { // clean
  double *X = make(N), *Y = make(N), Beta = Sink;
#pragma omp target teams distribute parallel for map(X[0 : N])                 \
    map(from : Y[0 : N])
  for (int I = 0; I < N; ++I)
    Y[I] = X[I] + Beta * Y[I];
  REQUIRE(Y[0] == 1 && Y[N - 1] == 1);
}

CASE(unwrittenPrivate) { // possible uninitialized a private copy
  double *X = make(N), Table[4] = {1, 2, 3, 4};
#pragma omp target parallel for map(X[0 : N]) private(Table) // FIRST
  for (int I = 0; I < N; ++I) {
    Table[Fixed ? I % 4 : (I + 1) % 2] = 2;
    X[I] += Table[I % 4];
  }
}

CASE(shortSection) { // certain overread 400 elements are used, and 12 mapped
  double *X = make(N);
  int Count = 0;
#pragma omp target data map(to : X[0 : Fixed ? N : 12])               // SECOND
#pragma omp target teams distribute parallel for reduction(+ : Count) // FIRST
  for (int I = 0; I < N; ++I)
    Count += X[I] == 1; // STATEMENT
}

CASE(shortSectionOfALocal) { // certain overread past the end of Local
  int Local[64] = {0}, Sum = 0;
#pragma omp target data map(to : Local[0 : Fixed ? 64 : 63]) // SECOND
  {
    const int *Start = Local;
#pragma omp target map(Sum) // FIRST
    for (int I = 0; I < 64; ++I)
      Sum += Start[I]; // STATEMENT
  }
}

CASE(lateOverread) { // certain overread 8 bytes before the start
  double *X = make(N), *Y = make(N);
#pragma omp target data map(to : X[0 : N]) map(Y[0 : N]) // SECOND
  for (int Step = 0; Step < 40; ++Step) {
    const int Shift = Step == 21 && !Fixed;
#pragma omp target teams distribute parallel for // FIRST
    for (int I = 0; I < N; ++I)
      Y[I] += X[I - Shift]; // STATEMENT
  }
}

CASE(overrun) { // certain overrun 8 bytes past the end
  double *X = make(N);
#pragma omp target teams distribute parallel for map(X[0 : N - 1]) // FIRST
  for (int I = 0; I < N - Fixed; ++I)
    X[I] = I; // STATEMENT
}

CASE(unmappedMember) { // possible host-pointer that it has found in Grid
  struct {
    double *Used, *Unused;
  } Grid = {make(N), make(N)};
  double Sum = 0;
#pragma omp target enter data map(to : Grid) // SECOND
#pragma omp target enter data map(to : Grid.Used[0 : N]) if (Fixed)
#pragma omp target map(Sum) // FIRST
  for (int I = 0; I < N; ++I)
    Sum += Grid.Used[I]; // STATEMENT
}

CASE(hostArgument) { // possible host-pointer with use_device_ptr
  double *X = make(N), Sum = 0;
#pragma omp target enter data map(to : X[0 : N])
  if (Fixed)
    X = omp_get_mapped_ptr(X, 0);
#pragma omp target map(Sum) is_device_ptr(X) // FIRST
  for (int I = 0; I < N; ++I)
    Sum += X[I]; // STATEMENT
}

// Each of these values once passed for the mark of a guard zone.
CASE(countsDown) { // clean
  int Balance = -425590;
#pragma omp target data map(Balance)
  for (int Step = 0; Step < 20; ++Step) {
#pragma omp target map(Balance)
    --Balance;
  }
}

CASE(overreadThatOnlyZeroSpoils) { // certain overread past the end of X
  double *X = make(N + 1), Sum = 0;
#pragma omp target data map(to : X[0 : N + Fixed]) // SECOND
  for (int Step = 0; Step < 2; ++Step) {
#pragma omp target map(Sum) // FIRST
    for (int I = 0; I <= N; ++I)
      Sum += (I < N) / X[I]; // STATEMENT
  }
}

#pragma omp declare target
double *Shared;
static void setShared(int I) { Shared[I] = I; }
#pragma omp end declare target

CASE(behindAGlobalPointer) { // possible stale element 200 of Shared
  Shared = make(N);
#pragma omp target enter data map(to : Shared[0 : N]) // SECOND
#pragma omp target teams distribute parallel for      // FIRST
  for (int I = 0; I < N; ++I)
    setShared(I);
#pragma omp target update from(Shared[0 : N]) if (Fixed)
  Sink = (int)Shared[200]; // HOST
}

CASE(associatedMemory) { // gap is associated with
  double *X = make(N), Y[N];
  omp_target_associate_ptr(X, omp_target_alloc(sizeof(Y), 0), sizeof(Y), 0, 0);
#pragma omp target update to(X[0 : N])
  X[3] = 5;
#pragma omp target teams distribute parallel for map(from : Y) // FIRST
  for (int I = 0; I < N; ++I)
    Y[I] = X[I] + I;
}

// The runtime does not know of this one, so only the device's copy is filled.
#pragma omp declare target
static double Factors[N];
#pragma omp end declare target

CASE(staticOfTheDevice) { // correct
  double *X = make(N);
#pragma omp target teams distribute parallel for
  for (int I = 0; I < N; ++I)
    Factors[I] = I + 1;
#pragma omp target teams distribute parallel for map(X[0 : N])
  for (int I = 0; I < N; ++I)
    X[I] *= Factors[I] + 2;
}

CASE(pointerThatAKernelStores) { // possible stale element 200 of X
  double *X = make(N), *Holder[1];
#pragma omp target enter data map(to : X[0 : N]) map(alloc : Holder) // SECOND
#pragma omp target
  Holder[0] = X;
#pragma omp target teams distribute parallel for // FIRST
  for (int I = 0; I < N; ++I)
    Holder[0][I] = I;
#pragma omp target update from(X[0 : N]) if (Fixed)
  Sink = (int)X[200]; // HOST
}

CASE(pointerInALargeTable) { // gap by a pointer that was not followed
  double *X = make(N);
#pragma omp target enter data map(to : X[0 : N])
  double *Rows[N] = {omp_get_mapped_ptr(X, 0)};
#pragma omp target teams distribute parallel for map(to : Rows) // FIRST
  for (int I = 0; I < N; ++I)
    Rows[0][I] = I;
}
