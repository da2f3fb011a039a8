// A kernel reaches the mappings that its lambda's pointers lead to.
// RUN: for level in -O0 -O2; do %cxx $level -I%{inputs} %s -o app; \
// RUN:   check-cases %s ./app; done
// RUN: exits 3 omp-sync check ./app forgottenUpload 2>&1 \
// RUN:   | grep 'SUMMARY.* in the kernel at .*lambda.cpp'
// RUN: exits 3 omp-sync run ./app forgottenUpload
// RUN: omp-sync run --mirror all ./app forgottenUpload
#include "cases.h"

constexpr int N = 4096;
static double *make() { return new double[N](); }

template <typename BodyTy> static void forAll(BodyTy Body) {
#pragma omp target teams distribute parallel for
  for (int I = 0; I < N; ++I)
    Body(I);
}

CASE(lostUpdate) { // certain kernel-race of X
  double *X = make();
  const int Group = Fixed ? 1 : 8;
#pragma omp target data map(X[ : N]) // SECOND
  forAll([=](int I) {
    X[I / Group] += 1; // STATEMENT
  });
}

CASE(forgottenUpload) { // possible stale of X[:N]
  double *X = make(), *Y = make();
#pragma omp target data map(to : X[ : N]) map(from : Y[ : N]) // SECOND
  {
    X[2000] = 1;
#pragma omp target update to(X[ : N]) if (Fixed)
    forAll([=](int I) {
      Y[I] = X[I]; // STATEMENT
    });
  }
  REQUIRE(Y[2000] == 1);
}

CASE(forgottenDownload) { // possible stale of X[:N]
  double *X = make();
#pragma omp target enter data map(to : X[ : N]) // SECOND
  forAll([=](int I) { X[I] = I; });
#pragma omp target update from(X[ : N]) if (Fixed)
  Sink = static_cast<int>(X[2000]); // HOST
}

CASE(shortSection) { // certain overread past the end of X
  double *X = make(), *Y = make();
#pragma omp target data map(X[ : N - !Fixed]) map(Y[ : N]) // SECOND
  forAll([=](int I) {
    Y[I] = X[I] + 1; // STATEMENT
  });
}

CASE(notMapped) { // possible host-pointer
  double *X = make(), *Y = make();
#pragma omp target enter data map(to : X[ : N]) if (Fixed)
#pragma omp target data map(Y[ : N])
  forAll([=](int I) {
    Y[I] = X[I] + 1; // STATEMENT
  });
}

CASE(capturedButUnused) { // clean
  double *X = make(), *Y = make();
  const bool UsesX = Sink == 7;
#pragma omp target data map(Y[ : N])
  forAll([=](int I) { Y[I] = UsesX ? X[I] : 1; });
  REQUIRE(Y[5] == 1);
}
