// MPI has a buffer for longer than one call, or in a form that is less common.
#include "cases.h"
#include "pages.h"
#include <mpi.h>

enum { N = 1 << 16 };
static _Alignas(Page) int Out[N], In[N];
static int Rank, Partner;
static MPI_Request Request;
#define WORLD MPI_COMM_WORLD

static void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &Rank);
  Partner = Rank ^ 1;
}

static void upload(int *Data, int Count) {
#pragma omp target enter data nowait map(to : Data[ : Count])
}

static void download(int *Data, int Count) {
#pragma omp target nowait map(from : Data[ : Count])
  for (int I = 0; I < Count; ++I)
    Data[I] = 1;
}

static void complete(void) { MPI_Wait(&Request, MPI_STATUS_IGNORE); }

static void finish(void) {
#pragma omp taskwait
  MPI_Finalize();
}

CASE(pendingReceive) { // certain race MPI_Irecv was given In to fill, and was
  start();
  MPI_Irecv(In, N, MPI_INT, Partner, 0, WORLD, &Request); // SECOND
  if (Fixed) {
    MPI_Send(Out, N, MPI_INT, Partner, 0, WORLD);
    complete();
  }
#pragma omp target enter data nowait map(to : In) // FIRST
  if (!Fixed) {
    MPI_Send(Out, N, MPI_INT, Partner, 0, WORLD);
    complete();
  }
  finish();
}

CASE(persistent) { // certain race the start of MPI_Recv_init was given
  start();
  MPI_Recv_init(In, N, MPI_INT, Partner, 0, WORLD, &Request);
  upload(In, N);
  waitIfFixed();
  MPI_Start(&Request); // SECOND
  MPI_Send(Out, N, MPI_INT, Partner, 0, WORLD);
  complete();
  // It stays, and is not in use.
  upload(In + 1, 1);
  MPI_Request_free(&Request);
  finish();
}

// Both only read, and the pages are protected again once MPI is done.
CASE(writeAfterTheSend) { // certain race the host wrote
  start();
  MPI_Isend(Out, N, MPI_INT, Partner, 0, WORLD, &Request);
  upload(Out, N);
  MPI_Recv(In, N, MPI_INT, Partner, 0, WORLD, MPI_STATUS_IGNORE);
  complete();
  waitIfFixed();
  Out[N / 2] = Sink + 1; // SECOND
  finish();
}

static void completeInWay(int Way) {
  int IsDone = 0, Index, Count = 0;
  if (Way == 0)
    MPI_Waitall(1, &Request, MPI_STATUS_IGNORE);
  else if (Way == 1)
    MPI_Waitany(1, &Request, &Index, MPI_STATUS_IGNORE);
  else if (Way == 2)
    MPI_Waitsome(1, &Request, &Count, &Index, MPI_STATUS_IGNORE);
  while (Way > 2 && !IsDone)
    if (Way == 3)
      MPI_Test(&Request, &IsDone, MPI_STATUS_IGNORE);
    else if (Way == 4)
      MPI_Testall(1, &Request, &IsDone, MPI_STATUS_IGNORE);
    else if (Way == 5)
      MPI_Testany(1, &Request, &Index, &IsDone, MPI_STATUS_IGNORE);
    else if (Way == 6)
      MPI_Testsome(1, &Request, &IsDone, &Index, MPI_STATUS_IGNORE);
    else
      MPI_Request_get_status(Request, &IsDone, MPI_STATUS_IGNORE);
}

CASE(eachCompletion) { // clean
  start();
  for (int Way = 0; Way < 8; ++Way) {
    MPI_Irecv(In, N, MPI_INT, Partner, 0, WORLD, &Request);
    MPI_Send(Out, N, MPI_INT, Partner, 0, WORLD);
    completeInWay(Way);
    download(In, N);
#pragma omp taskwait
  }
  complete();
  finish();
}

CASE(nobodyIsThere) { // clean
  start();
  upload(In, N);
  MPI_Recv(In, N, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(In, N, MPI_INT, MPI_PROC_NULL, 0, WORLD, &Request);
  complete();
  MPI_Message Message;
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &Message, MPI_STATUS_IGNORE);
  MPI_Imrecv(In, N, MPI_INT, &Message, &Request);
  complete();
  // Rank 0 gets no result, and the other one has a buffer of its own for it.
  MPI_Exscan(Out, Rank ? Out + N / 2 : In, 8, MPI_INT, MPI_SUM, WORLD);
  finish();
}

CASE(anySource) { // certain race MPI_Irecv
  start();
  upload(In, N);
  waitIfFixed();
  MPI_Irecv(In, N, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &Request); // SECOND
  MPI_Send(Out, N, MPI_INT, Partner, 0, WORLD);
  complete();
  finish();
}

// On a line of two ranks, each has one neighbour, and a part that is not used.
CASE(neighbours) { // certain race MPI_Neighbor_alltoall
  start();
  MPI_Comm Line;
  MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &Line);
  upload((Fixed ? Rank : Partner) ? In + N / 2 : In, N / 2);
  const int Part = N / 2;
  MPI_Neighbor_alltoall(Out, Part, MPI_INT, In, Part, MPI_INT, Line); // SECOND
  finish();
}

CASE(typeForEachRank) { // certain race MPI_Ialltoallw
  start();
  const int Counts[] = {4, 4}, Offsets[] = {0, N * sizeof(int) / 2};
  const MPI_Datatype Types[] = {MPI_INT, MPI_INT};
  // Nothing is sent from between the two parts.
  download(Out + (Fixed ? 4 : N / 2), 4);
  MPI_Ialltoallw(Out, Counts, Offsets, Types, In, Counts, Offsets, Types, WORLD,
                 &Request);
  complete();
  finish();
}

CASE(betweenGroups) { // certain race MPI_Bcast
  start();
  MPI_Comm Both;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, Partner, 0, &Both);
  // The root only reads, and the other one is written.
  if (!Fixed || !Rank)
    upload(In, N);
  MPI_Bcast(In, N, MPI_INT, Rank ? 0 : MPI_ROOT, Both); // SECOND
  finish();
}

CASE(getUntilTheFence) { // certain race MPI_Get was given In to fill, and was
  start();
  MPI_Win Window;
  MPI_Win_create(Out, sizeof(Out), 1, MPI_INFO_NULL, WORLD, &Window);
  MPI_Win_fence(0, Window);
  MPI_Get(In, N, MPI_INT, Partner, 0, N, MPI_INT, Window); // SECOND
  if (Fixed)
    MPI_Win_fence(0, Window);
#pragma omp target enter data nowait map(to : In) // FIRST
  MPI_Win_fence(0, Window);
  MPI_Win_free(&Window);
  finish();
}

CASE(memoryOfAWindow) { // gap a driver, a network or MPI may hold them
  start();
  MPI_Win Window;
  MPI_Win_create(In, sizeof(In), 1, MPI_INFO_NULL, WORLD, &Window);
  for (int Step = 0; Step < 8; ++Step) {
    In[N / 2] = 0;
    download(In, N);
    for (int I = 0; I < N; ++I)
      Sink = I;
#pragma omp taskwait
  }
  MPI_Win_free(&Window);
  finish();
}

CASE(fileAndPack) { // certain race MPI_File_iwrite_at
  start();
  MPI_File File;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                &File);
  download(Out + N / 2, N / 2);
  // Packing fills only the start of its buffer.
  int Position = 0;
  MPI_Pack(In, 8, MPI_INT, Out, sizeof(Out), &Position, WORLD);
  waitIfFixed();
  MPI_File_iwrite_at(File, 0, Out, N, MPI_INT, &Request); // SECOND
  complete();
  MPI_File_close(&File);
  finish();
}

#if MPI_VERSION >= 4
CASE(largeCountSince4) { // certain race MPI_Allreduce_c
  start();
  download(Out + N / 2, N / 2);
  waitIfFixed();
  MPI_Allreduce_c(Out, In, N, MPI_INT, MPI_SUM, WORLD); // SECOND
  finish();
}

CASE(collectiveSince4) { // certain race the start of MPI_Allgather_init
  start();
  MPI_Allgather_init(Out, N / 2, MPI_INT, In, N / 2, MPI_INT, WORLD,
                     MPI_INFO_NULL, &Request);
  upload(In + N / 2, 8);
  waitIfFixed();
  MPI_Startall(1, &Request); // SECOND
  complete();
  MPI_Request_free(&Request);
  finish();
}

static void startPartitions(void) {
  start();
  if (Rank)
    MPI_Precv_init(In, 2, N / 2, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &Request);
  else
    MPI_Psend_init(Out, 2, N / 2, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL,
                   &Request);
}

// A partition may be filled after the start, until it is said to be ready.
CASE(partitionsSince4) { // certain race MPI_Pready
  startPartitions();
  MPI_Start(&Request);
  download(Out + N / 2, N / 2);
  if (!Rank) {
    MPI_Pready(0, Request);
    waitIfFixed();
    MPI_Pready(1, Request); // SECOND
  }
  complete();
  MPI_Request_free(&Request);
  finish();
}

CASE(readyFirstSince4) { // certain race MPI_Pready was given
  startPartitions();
  MPI_Start(&Request);
  if (!Rank) {
    MPI_Pready(0, Request); // SECOND
    download(Out + (Fixed ? N / 2 : 0), N / 2);
#pragma omp taskwait
    MPI_Pready(1, Request);
  }
  complete();
  download(Out, N);
  MPI_Request_free(&Request);
  finish();
}

// A partition of a receive is the program's again once it has arrived.
CASE(notArrivedSince4) { // certain race the start of MPI_Precv_init was given
  startPartitions();
  MPI_Start(&Request); // SECOND
  if (!Rank)
    MPI_Pready_range(0, 1, Request);
  for (int HasArrived = !Rank; !HasArrived;)
    MPI_Parrived(Request, 1, &HasArrived);
  upload(In + (Fixed ? N / 2 : 0), N / 2);
  complete();
  MPI_Request_free(&Request);
  finish();
}
#endif
