// Each kind of race within a kernel is named at its statements, on one core, and
// its corrected form is not.
// RUN: %cc -I%{inputs} -O0 %s -o slow && %cc -I%{inputs} -O2 %s -o fast
// RUN: export OMP_NUM_THREADS=1
// RUN: check-cases %s ./fast
// RUN: ONLY='Reduction$|Private|recurrence|Barrier' check-cases %s ./slow
#include "cases.h"

enum { N = 40000, Rows = 40, Columns = 50 };
static double In[N], Out[N];
static int Index[N];

static void fill(void) {
  for (int I = 0; I < N; ++I)
    In[I] = I % 97 + 1, Index[I] = I;
}

CASE(missingReduction) { // certain kernel-race update Sum at the same time
  double Sum = 0;
  fill();
  if (Fixed) {
#pragma omp target teams distribute parallel for reduction(+ : Sum)
    for (int I = 0; I < N; ++I)
      Sum += In[I];
    return;
  }
#pragma omp target teams distribute parallel for map(Sum) // FIRST
  for (int I = 0; I < N; ++I)
    Sum += In[I]; // STATEMENT
}

CASE(missingInnerReduction) { // certain kernel-race a variable that they share
  fill();
#pragma omp target teams distribute // FIRST
  for (int Row = 0; Row < Rows; ++Row) {
    double Sum = 0;
    if (Fixed) {
#pragma omp parallel for reduction(+ : Sum)
      for (int K = 0; K < Columns; ++K)
        Sum += In[Row * Columns + K];
    } else {
#pragma omp parallel for
      for (int K = 0; K < Columns; ++K)
        Sum += In[Row * Columns + K]; // STATEMENT
    }
    Out[Row] = Sum;
  }
}

CASE(missingTeamsReduction) { // certain kernel-race the same reduction clause
  double Sum = 0;
  fill();
#pragma omp target teams distribute map(Sum) num_teams(Fixed ? 1 : 4) // FIRST
  for (int Row = 0; Row < Rows; ++Row) {
#pragma omp parallel for reduction(+ : Sum) // STATEMENT
    for (int K = 0; K < Columns; ++K)
      Sum += In[Row * Columns + K];
  }
}

CASE(missingAtomic) { // certain kernel-race an update is lost
  int Bins[100] = {0};
  fill();
#pragma omp target teams distribute parallel for // FIRST
  for (int I = 0; I < N; ++I)
    if (Fixed) {
#pragma omp atomic
      ++Bins[(int)In[I]];
    } else {
      ++Bins[(int)In[I]]; // STATEMENT
    }
}

CASE(farScatter) { // certain kernel-race element 7 of Out
  fill();
  Index[30007] = Fixed ? 30007 : 7;
#pragma omp target teams distribute parallel for // FIRST
  for (int I = 0; I < N; ++I)
    Out[Index[I]] += In[I]; // STATEMENT
}

CASE(missingPrivate) { // certain kernel-race as scratch
  double Shared[3];
  fill();
#pragma omp target teams distribute parallel for map(alloc : Shared) // FIRST
  for (int I = 0; I < N; ++I) {
    double Own[3], *Scratch = Fixed ? Own : Shared;
    for (int K = 0; K < 3; ++K)
      Scratch[(K + I) % 3] = In[I] + K; // STATEMENT
    Out[I] = Scratch[0] * Scratch[1] - Scratch[2];
  }
}

CASE(recurrence) { // certain kernel-race depends on their order
  fill();
#pragma omp target teams distribute parallel for // FIRST
  for (int I = 1; I < N; ++I)
    Out[I] = (Fixed ? In : Out)[I - 1] / 2 + In[I]; // STATEMENT
}

CASE(missingBarrier) { // certain kernel-race put a barrier
  fill();
#pragma omp target teams distribute thread_limit(16) // FIRST
  for (int Row = 0; Row < Rows; ++Row) {
    double Scale = 1;
#pragma omp parallel
    {
      if (omp_get_thread_num() == 0)
        Scale = In[Row] + 1; // STATEMENT
      if (Fixed) {
#pragma omp barrier
      }
#pragma omp for
      for (int K = 0; K < Columns; ++K)
        Out[Row * Columns + K] = Scale * K; // STATEMENT
    }
  }
}

CASE(lastOneWins) { // certain kernel-race use atomic write
  int Found = -1;
  fill();
#pragma omp target teams distribute parallel for map(Found) // FIRST
  for (int I = 0; I < N; ++I)
    if (In[I] == 5 && !Fixed)
      Found = I; // STATEMENT
}

CASE(atomicWrite) { // clean
  int Found = -1;
  fill();
#pragma omp target teams distribute parallel for map(Found)
  for (int I = 0; I < N; ++I)
    if (In[I] == 5) {
#pragma omp atomic write
      Found = I;
    }
}

CASE(sameValue) { // clean
  int IsAny = 0;
  fill();
#pragma omp target teams distribute parallel for map(IsAny)
  for (int I = 0; I < N; ++I)
    if (In[I] == 5)
      IsAny = 1;
}

CASE(slotsFromACounter) { // clean
  int Next = 0;
  fill();
#pragma omp target teams distribute parallel for map(Next)
  for (int I = 0; I < N; ++I)
    if (In[I] < 9) {
      int Slot;
#pragma omp atomic capture
      Slot = Next++;
      Out[Slot] = I;
    }
}

CASE(scratchOfEachThread) { // clean
  double Scratch[2][3] = {{0}};
  fill();
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(3)
  for (int I = 0; I < N; ++I) {
    double *Own = &Scratch[omp_get_team_num()][omp_get_thread_num()];
    *Own += In[I];
    Out[I] = *Own;
  }
}

CASE(lastTeamSums) { // clean
  int Done = 0, Parts[8] = {0}, Sum = 0;
#pragma omp target teams distribute map(Done, Sum)
  for (int I = 0; I < 8; ++I) {
    int Before;
    Parts[I] = I + 1;
#pragma omp atomic capture seq_cst
    Before = Done++;
    for (int K = 0; K < 8 && Before == 7; ++K)
      Sum += Parts[K], Parts[K] = 0;
  }
  REQUIRE(Sum == 36);
}

// Each thread would get one whole pair, if the shares were even.
CASE(pairsInSmallChunks) { // certain kernel-race of Out at the same time
  fill();
#define IN_CHUNKS dist_schedule(static, 16)
#pragma omp target teams distribute parallel for IN_CHUNKS // FIRST
  for (int I = 0; I < 4096; ++I)
    Out[Fixed ? I : I / 2] += In[I]; // STATEMENT
}

CASE(oneCollisionOfNeighbours) { // certain kernel-race element 20011 of Out
  fill();
  Index[20012] -= !Fixed;
#pragma omp target teams distribute parallel for // FIRST
  for (int I = 0; I < N; ++I)
    Out[Index[I]] += In[I]; // STATEMENT
}
