// The first kernel whose results on the device are not its CPU version's is
// named, and those that only pass them on are not.
// RUN: %cc -I%{inputs} -Xarch_device -DON_DEVICE %s -o app
// RUN: check-cases %s ./app
//
// RUN: omp-sync check --json found.json ./app wrongOnDevice
// RUN: %{python} -c 'import json; [F] = json.load(open("found.json"))["findings"]; \
// RUN:   assert [F[K] for K in "element launch device_value cpu_value".split()] == [700, 2, "4097", "4096"], F'
//
// RUN: exits 1 omp-sync check --strict ./app whereItRuns 2>&1 | grep '0 possible findings; 1 lead'
// RUN: omp-sync check --strict ./app offloadFlag
// RUN: exits 1 omp-sync check --strict ./app fused 2>&1 | FileCheck %s
// CHECK: turns on rounding
// CHECK: try -ffp-contract=off
// CHECK: 0 possible findings; 1 lead
#include "cases.h"

#ifdef ON_DEVICE
enum { IsOnDevice = 1 };
#else
enum { IsOnDevice = 0 };
#endif

enum { N = 1000 };
static double X[N], Y[N];

CASE(wrongOnDevice) { // possible differs element 700 of X
  for (int I = 0; I < N; ++I)
    X[I] = 1024;
#pragma omp target data map(X, Y)
  for (int Step = 0; Step < 2; ++Step) {
#pragma omp target teams distribute parallel for // FIRST
    for (int I = 0; I < N; ++I)
      X[I] = 2 * X[I] + (IsOnDevice && !Fixed && Step && I >= 700);
#pragma omp target teams distribute parallel for
    for (int I = 0; I < N; ++I)
      Y[I] += X[I];
  }
}

CASE(lastBits) { // clean
  for (int I = 0; I < N; ++I)
    X[I] = I / 7.0;
  double Sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : Sum)
  for (int I = 0; I < N; ++I)
    Sum += Y[I] = IsOnDevice ? X[I] * (1 / 3.0) : X[I] / 3;
}

CASE(whereItRuns) { // correct
  int Place = -1;
#pragma omp target map(Place)
  Place = 2 * IsOnDevice;
}

CASE(offloadFlag) { // clean
  int IsOnHost = -1, Sums[2] = {5, 7};
#pragma omp target map(IsOnHost)
  IsOnHost = !IsOnDevice;
#pragma omp target map(Sums)
  Sums[0] *= Sums[1] + omp_is_initial_device();
}

// A wider type stands for the device's fused multiply and add.
CASE(fused) { // correct
  float A[N];
  for (int I = 0; I < N; ++I)
    A[I] = 1 + (float)I / 7.0F;
  int Count = 0;
#pragma omp target teams distribute parallel for reduction(+ : Count)
  for (int I = 0; I < N; ++I) {
    const volatile float Same = A[I];
    const float Square = Same * Same;
    Count += (IsOnDevice ? (double)A[I] * A[I] : A[I] * A[I]) < Square;
  }
}
