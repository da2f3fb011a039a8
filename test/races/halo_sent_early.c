// Each rank sends a device buffer that a kernel has yet to pack.
#include <mpi.h>
#include <stdio.h>
enum { Width = 40 };

int main(int Argc, char **Argv) {
  int Rank, Size, Halo[Width] = {0}, Received[Width], *Packed = Halo;
  MPI_Init(&Argc, &Argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &Size);
  const int Next = (Rank + 1) % Size, Previous = (Rank + Size - 1) % Size;
#pragma omp target data map(to : Packed[0 : Width])
  {
#pragma omp target nowait // CULPRIT
    for (int I = 0; I < Width; ++I)
      Packed[I] = Rank + 1;
#ifdef FIXED
#pragma omp taskwait
#endif
#pragma omp target data use_device_ptr(Packed)
    MPI_Sendrecv( // OTHER
        Packed, Width, MPI_INT, Next, 0, Received, Width, MPI_INT, Previous, 0,
        MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp taskwait
  }
  int IsWrong = Received[Width - 1] != Previous + 1;
  MPI_Allreduce(MPI_IN_PLACE, &IsWrong, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (Rank == 0)
    puts(IsWrong ? "FAIL" : "PASS");
  MPI_Finalize();
  return IsWrong;
}
