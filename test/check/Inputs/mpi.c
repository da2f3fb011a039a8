// A buffer goes to MPI while its download is outstanding.
#include "cases.h"
#include <mpi.h>

enum { N = 4096 };
static int Out[N], In[N], NumRanks;

static int start(void) {
  int Rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &NumRanks);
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
  finish(NumRanks);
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

CASE(onlyWhatIsUsed) { // correct
  const int Partner = start() ^ 1;
  int *Rest = In + N / 2;
#pragma omp target enter data nowait map(to : Rest[ : N / 2])
  MPI_Sendrecv(Out, 4, MPI_INT, Partner, 0, In, N, MPI_INT, Partner, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);

  // A rank's own part is only read.
  int *Own = Out + (Partner ^ 1) * (N / 4L);
#pragma omp target enter data nowait map(to : Own[ : N / 4])
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, Out, N / 4, MPI_INT, MPI_COMM_WORLD);

  // These lie where a call with more arguments would have its last ones.
  long Locals[2] = {0};
#pragma omp target nowait map(Locals)
  Locals[0] = Locals[1] = -1;
  MPI_Allreduce(MPI_IN_PLACE, In, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  finish(0);
}

CASE(receiveIsPosted) { // certain race MPI_Irecv of 16 KiB
  const int Partner = start() ^ 1;
  MPI_Request Request;
#pragma omp target enter data nowait map(to : In[ : N]) // FIRST
  waitIfFixed();
  MPI_Irecv(In, N, MPI_INT, Partner, 0, MPI_COMM_WORLD, &Request); // SECOND
#pragma omp taskwait
  MPI_Send(Out, N, MPI_INT, Partner, 0, MPI_COMM_WORLD);
  MPI_Wait(&Request, MPI_STATUS_IGNORE);
  finish(0);
}

CASE(longReceive) { // certain race MPI_Sendrecv was given Rest
  const int Partner = start() ^ 1;
  int *Rest = In + N / 2;
#pragma omp target enter data nowait map(to : Rest[ : N / 2]) // FIRST
  waitIfFixed();
  MPI_Sendrecv(Out, N, MPI_INT, Partner, 0, In, N, MPI_INT, Partner, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  finish(0);
}
