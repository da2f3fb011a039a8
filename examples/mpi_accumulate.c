// Each rank computes a buffer on its device and accumulates it into rank 0's
// window. MPI reads the buffer when it is called, so the device must have
// finished by then.
//
//   mpi_accumulate               correct
//   mpi_accumulate no-wait       the last rank does not wait for its kernel
//   mpi_accumulate bad-pointer   rank 2 passes &Seed where Seed is meant
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// The window holds N sums, and then the number of ranks that have added
/// theirs.
enum { N = 1 << 17 };

static int *uploadOnes(int HasBadPointer) {
  const size_t Size = N * sizeof(int);
  const int Device = omp_get_default_device(), Host = omp_get_initial_device();
  int *Ones = omp_target_alloc(Size, Device), *Seed = malloc(Size);
  for (int I = 0; I < N; ++I)
    Seed[I] = 1;
  const void *From = HasBadPointer ? (void *)&Seed : Seed;
  omp_target_memcpy(Ones, From, Size, 0, 0, Device, Host); // COPY
  free(Seed);
  return Ones;
}

static void compute(int *Part, const int *Ones, int Rank, int SkipsWait) {
  if (SkipsWait) {
#pragma omp target nowait is_device_ptr(Ones) map(from : Part[ : N]) // CULPRIT
    for (int I = 0; I < N; ++I)
      Part[I] = Ones[I] * (Rank + 1);
    return;
  }
#pragma omp target nowait is_device_ptr(Ones) map(from : Part[ : N])
  for (int I = 0; I < N; ++I)
    Part[I] = Ones[I] * (Rank + 1);
#pragma omp taskwait
}

/// The mode waits for the device, never for MPI, so polling still progresses.
static void pollUntilAllArrive(MPI_Win Window, int NumRanks) {
  for (int Arrived = 0; Arrived < NumRanks;) {
#pragma omp target nowait
    ;
    MPI_Fetch_and_op(NULL, &Arrived, MPI_INT, 0, N, MPI_NO_OP, Window);
    MPI_Win_flush_all(Window);
#pragma omp taskwait
  }
  MPI_Win_sync(Window);
}

int main(int Argc, char **Argv) {
  MPI_Init(&Argc, &Argv);
  const char *Variant = Argc > 1 ? Argv[1] : "";
  int Rank, NumRanks, *Sums;
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &NumRanks);
  MPI_Win Window;
  const MPI_Aint Size = Rank == 0 ? (N + 1) * sizeof(int) : 0;
  MPI_Win_allocate(Size, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD,
                   (void *)&Sums, &Window);
  if (Rank == 0)
    memset(Sums, 0, Size);
  int *Ones = uploadOnes(Rank == 2 && !strcmp(Variant, "bad-pointer"));
  MPI_Barrier(MPI_COMM_WORLD);

  static int Part[N];
  const int One = 1;
  MPI_Win_lock_all(0, Window);
  compute(Part, Ones, Rank,
          Rank == NumRanks - 1 && !strcmp(Variant, "no-wait"));
  MPI_Accumulate(Part, N, MPI_INT, 0, 0, N, MPI_INT, MPI_SUM, Window);
  MPI_Win_flush(0, Window);
  MPI_Accumulate(&One, 1, MPI_INT, 0, N, 1, MPI_INT, MPI_SUM, Window);
  MPI_Win_flush(0, Window);

  int Wrong = 0;
  if (Rank == 0) {
    pollUntilAllArrive(Window, NumRanks);
    for (int I = 0; I < N; ++I)
      Wrong += Sums[I] != NumRanks * (NumRanks + 1) / 2;
    puts(Wrong ? "FAIL" : "PASS");
  }
  MPI_Win_unlock_all(Window);
#pragma omp taskwait
  omp_target_free(Ones, omp_get_default_device());
  MPI_Win_free(&Window);
  MPI_Finalize();
  return Wrong != 0;
}
