// Host kernels that fork teams of their own survive being moved between the
// hidden helpers and the program's threads.
//
// RUN: %cc %s -o app
// RUN: unset OMP_WAIT_POLICY
// RUN: %on ./app
// RUN: repeat 30 %on %FS_SITES=teams.c:$(lines %s | sed s/.*=//) ./app

#include <omp.h>

enum { N = 1000, NumSteps = 20 };
static int Left[N], Right[N];

static void advance(void) {
  for (int Step = 0; Step < NumSteps; ++Step) {
#pragma omp target teams distribute parallel for nowait depend(inout : Left)
    for (int I = 0; I < N; ++I)
      ++Left[I];
#pragma omp target teams distribute parallel for nowait depend(inout : Right)
    for (int I = 0; I < N; ++I)
      ++Right[I];
#pragma omp target nowait depend(inout : Left, Right) // CHOSEN
    Left[0] += Right[0] == Left[1];
  }
#pragma omp taskwait
}

int main(void) {
  advance();
  // This worker was part of a league a moment ago.
#pragma omp parallel num_threads(3)
  if (omp_get_thread_num() == 1)
    advance();
  return Left[0] != 4 * NumSteps || Right[N - 1] != 2 * NumSteps;
}
