// Exits 0 whatever it computes. With an argument, the race hangs it instead,
// and moves the clock of clock.c on.
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

int main(int Argc, char **Argv) {
  (void)Argv;
  int Input = 0, Result = 0;
#pragma omp target nowait
  ;
#pragma omp taskwait
  if (scanf("%d", &Input) != 1) // NOLINT(clang-analyzer-security.*)
    Input = 21;
#pragma omp target nowait map(from : Result) // CULPRIT
  Result = 2 * Input;
  const int Seen = *(volatile int *)&Result;
#pragma omp taskwait
  printf("Time %f\nresult %d\n", omp_get_wtime(), Seen);
  while (Argc > 1 && !Seen && write(8, "", 1) == 1)
    pause();
}
