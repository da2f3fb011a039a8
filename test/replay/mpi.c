// Each rank replays its own kernels, and leaves the window that they share alone.
// REQUIRES: mpi
// RUN: %mpicc %s -o app
// RUN: exits 1 omp-sync check -- mpirun -np 2 ./app 2>&1 | FileCheck %s
#include <mpi.h>
#include <stdio.h>

int main(int Argc, char **Argv) {
  enum { N = 1000 };
  int Rank, *Shared, Sum = 0;
  MPI_Win Window;
  MPI_Init(&Argc, &Argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Win_allocate_shared(N * sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                          (void *)&Shared, &Window);
  for (int I = 0; I < N; ++I)
    Shared[I] = 0;
#pragma omp target teams distribute parallel for map(to : Shared[0 : N])
  for (int I = 0; I < N; ++I)
    Shared[Rank ? I / 2 : I] += 1;
  // CHECK-DAG: SUMMARY: force-sync: kernel-race Shared[0:N] at {{.*}}mpi.c:[[@LINE-1]],{{.*}} rank 1
  // CHECK-DAG: possible stale Shared[0:N] at {{.*}}mpi.c:[[@LINE+2]],
  for (int I = 0; I < N; ++I)
    Sum += Shared[I];
  printf("rank %d has %d\n", Rank, Sum);
  // CHECK-DAG: rank 0 has 0
  // CHECK-DAG: rank 1 has 0
  // CHECK-DAG: 1 certain and 1 possible finding; {{.*}}replayed 2 of 2 kernels
  MPI_Win_free(&Window);
  MPI_Finalize();
}
