// usage: app race|crash|fixed [SECONDS]
// Only the last rank, which is on the second node, has the fault.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int Argc, char **Argv) {
  int Rank, Size, Mine = 0, Total = 0;
  MPI_Init(&Argc, &Argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &Size);
  const char *Fault = Rank == Size - 1 ? Argv[1] : "fixed";
  sleep(Argc > 2 ? atoi(Argv[2]) : 0);
  const long Offset = strcmp(Fault, "crash") ? 0 : 1L << 44;
#pragma omp target nowait map(Total) // CRASH
  (&Total)[Offset] = 0;
#pragma omp taskwait
#pragma omp target nowait map(from : Mine) // CULPRIT
  Mine = 1;
  if (strcmp(Fault, "race") != 0) {
#pragma omp taskwait
  }
  MPI_Allreduce(&Mine, &Total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#pragma omp taskwait
  MPI_Finalize();
  return Total != Size;
}
