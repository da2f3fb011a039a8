// A buffer goes to MPI while its download is outstanding.
#include "cases.h"
#include <mpi.h>

enum { N = 4096 };
static int Out[N], In[N];

static int start(void) {
  int Rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  return Rank;
}

static void fill(void) {
#pragma omp target nowait map(from : Out)
  for (int I = 0; I < N; ++I)
    Out[I] = 1;
  waitIfFixed();
}

static void finish(int Expected) {
#pragma omp taskwait
  REQUIRE(In[N - 1] == Expected);
  MPI_Finalize();
}

CASE(exchange) { // certain race MPI_Send was given Out to read
  const int Partner = start() ^ 1;
  MPI_Request Request;
  MPI_Irecv(In, N, MPI_INT, Partner, 0, MPI_COMM_WORLD, &Request);
  fill();
  MPI_Send(Out, N, MPI_INT, Partner, 0, MPI_COMM_WORLD); // SECOND
  MPI_Wait(&Request, MPI_STATUS_IGNORE);
  finish(1);
}

CASE(collective) { // certain race MPI_Allreduce
  start();
  fill();
  MPI_Allreduce(Out, In, N, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // SECOND
  finish(4);
}

CASE(oneSided) { // certain race MPI_Put
  const int Partner = start() ^ 1;
  MPI_Win Window;
  MPI_Win_create(In, sizeof(In), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &Window);
  MPI_Win_fence(0, Window);
  fill();
  MPI_Put(Out, N, MPI_INT, Partner, 0, N, MPI_INT, Window); // SECOND
  MPI_Win_fence(0, Window);
  MPI_Win_free(&Window);
  finish(1);
}
