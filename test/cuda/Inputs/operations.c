// Each kind of operation, for faults to be injected into. Loading the image
// takes one upload.
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int In[256], Out[256];

static void *region(void *Unused) {
#pragma omp target map(to : In) map(from : Out) // REGION
  Out[0] = In[0];
  return Unused;
}

static void calls(void) {
  const int Host = omp_get_initial_device();
  void *First = omp_target_alloc(sizeof(In), 0);
  void *Second = omp_target_alloc(sizeof(In), 1);
  int Result =
      omp_target_memcpy(First, In, sizeof(In), 0, 0, 0, Host); // UPLOAD
  fprintf(stderr, "upload returned %d\n", Result);
  Result = omp_target_memcpy(Second, First, sizeof(In), 0, 0, 1, 0); // EXCHANGE
  fprintf(stderr, "exchange returned %d\n", Result);
  omp_target_memset(First, 0, sizeof(In), 0); // MEMSET
  omp_target_memcpy_async(                    // ASYNC
      Out, First, sizeof(In), 0, 0, Host, 0, 0, NULL);
#pragma omp taskwait
  omp_target_free(First, 0); // FREE
}

static void deferred(void) {
#pragma omp target map(from : Out) nowait // NOWAIT
  Out[0] = 1;
#pragma omp taskwait
}

/// A second thread meets an error while the first one's kernel runs.
static void overlap(void) {
  pthread_t Other;
  pthread_create(&Other, NULL, region, NULL);
  sleep(1);
  int Local = 0;
#pragma omp target enter data map(to : Local) // BYSTANDER
}

int main(int Argc, char **Argv) {
  const char *Case = Argc > 1 ? Argv[1] : "";
  const char *Rank = getenv("OMPI_COMM_WORLD_RANK");
  if (Rank && strcmp(Rank, "2") != 0)
    unsetenv("CUDA_DOUBLE_FAULTS");
  if (!strcmp(Case, "calls"))
    calls();
  else if (!strcmp(Case, "deferred"))
    deferred();
  else if (!strcmp(Case, "overlap"))
    overlap();
  else
    region(NULL);
  fputs("finished\n", stderr);
}
