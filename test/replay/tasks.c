// A replay runs a kernel's tasks one after the other, and says so.
// RUN: %cc -I%{inputs} %s -o app
// RUN: check-cases %s ./app
#include "cases.h"

CASE(explicitTasks) { // gap races between its tasks
  int Own[8];
#pragma omp target parallel map(from : Own) // FIRST
#pragma omp single
  for (int I = 0; I < 8; ++I) {
#pragma omp task
    Own[I] = I;
  }
}
