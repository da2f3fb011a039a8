// usage: time_loop POINTS STEPS
// Two dependent nowait kernels a step, over resident arrays. Prints the
// microseconds of a step, and the peak memory in KiB.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static void relax(double *To, const double *From, int N) {
#pragma omp target nowait depend(in : From[0]) depend(out : To[0])
  for (int I = 1; I < N - 1; ++I)
    To[I] = (From[I - 1] + From[I + 1]) / 2 + 1;
}

int main(int Argc, char **Argv) {
  const int N = Argc > 2 ? atoi(Argv[1]) : 0;
  const int NumSteps = Argc > 2 ? atoi(Argv[2]) : 0;
  if (N < 3 || NumSteps < 1)
    return 2;
  double *Old = calloc(N, sizeof(double)), *New = calloc(N, sizeof(double));
  const double Start = omp_get_wtime();
#pragma omp target data map(Old[0 : N], New[0 : N])
  {
    for (int Step = 0; Step < NumSteps; ++Step) {
      relax(New, Old, N);
      relax(Old, New, N);
    }
#pragma omp taskwait
  }
  struct rusage Usage;
  getrusage(RUSAGE_SELF, &Usage);
  printf("%.3f %ld\n", (omp_get_wtime() - Start) * 1e6 / NumSteps,
         Usage.ru_maxrss);
  const int IsWrong = Old[1] < 1;
  free(Old);
  free(New);
  return IsWrong;
}
