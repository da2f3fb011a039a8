// The host touches what a task that it has not waited for is using.
// RUN: %cc -I%{inputs} %s -o app
// RUN: check-cases %s ./app
// RUN: OMP_NUM_THREADS=1 NO_FIXED=1 check-cases %s ./app

// Without watchpoints, what is left is found, and the rest is owned up to.
// RUN: %if emulated %{ ln -s $(command -v env) deny %} %else %{ clang %S/Inputs/no-watchpoints.c -o deny %}
// RUN: NO_FIXED=1 ONLY='Middle|Within' check-cases %s ./deny ./app
// RUN: exits 1 omp-sync check ./deny ./app writeAtOneLateStep 2>&1 | FileCheck %s
// CHECK: the host wrote Small before its upload was waited for
// CHECK: found by comparing
// RUN: omp-sync check ./deny ./app readAtOneLateStep 2>&1 \
// RUN:   | grep '0 certain .*host.c:[0-9]*, watchpoints are not allowed here'
#include "cases.h"
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { N = 1 << 16, Few = 100 };
static int Large[N], Small[Few];

CASE(readMiddle) { // certain race the host read Large before its download
#pragma omp target nowait map(from : Large) // FIRST
  for (int I = 0; I < N; ++I)
    Large[I] = 1;
  waitIfFixed();
  REQUIRE(Large[N / 2] == 1); // SECOND
#pragma omp taskwait
}

CASE(writeMiddle) { // certain race which comes too late
#pragma omp target enter data nowait map(to : Large) // FIRST
  waitIfFixed();
  Large[N / 2] = 1; // SECOND
#pragma omp taskwait
}

CASE(readWithinAPage) {                     // certain race byte 148
#pragma omp target nowait map(from : Small) // FIRST
  for (int I = 0; I < Few; ++I)
    Small[I] = -1;
  waitIfFixed();
  Sink = Small[37]; // SECOND
#pragma omp taskwait
}

CASE(writeSource) { // certain race add a taskwait before
#pragma omp target enter data nowait map(to : Small) // FIRST
  waitIfFixed();
  Small[61] = 1; // SECOND
#pragma omp taskwait
}

CASE(readAtOneLateStep) { // certain race
  for (int Step = 1; Step <= 2000; ++Step) {
    int Residual = 0;
#pragma omp target nowait map(from : Residual) // FIRST
    Residual = Step;
    if (Step == 1733 && !Fixed)
      Sink = Residual; // SECOND
#pragma omp taskwait
  }
}

CASE(writeAtOneLateStep) { // certain race
  for (int Step = 1; Step <= 20; ++Step) {
#pragma omp target nowait map(to : Small) // FIRST
    (void)*(volatile int *)&Small[1];
    if (Step == 17 && !Fixed)
      Small[0] = Step; // SECOND
#pragma omp taskwait
  }
}

CASE(readOneOfMany) { // certain race
  static int Rows[9][Few];
  for (int R = 0; R < 9; ++R) {
#pragma omp target nowait map(from : Rows[R]) // FIRST
    for (int I = 0; I < Few; ++I)
      Rows[R][I] = 1;
  }
  waitIfFixed();
  Sink = Rows[1][0]; // SECOND
#pragma omp taskwait
}

CASE(earlyFree) { // certain race the host freed
  int *Data = calloc(N, sizeof(int));
#pragma omp target nowait map(to : Data[0 : N]) // FIRST
  Data[0] = 1;
  waitIfFixed();
  free(Data); // SECOND
#pragma omp taskwait
}

CASE(earlyFile) { // certain race write was given Large
  FILE *File = tmpfile();
#pragma omp target nowait map(from : Large) // FIRST
  for (int I = 0; I < N; ++I)
    Large[I] = 1;
  waitIfFixed();
  REQUIRE(write(fileno(File), Large, sizeof(Large)) == sizeof(Large)); // SECOND
#pragma omp taskwait
}

__attribute__((noinline)) static void sendLocal(void) {
  int Local[Few] = {1};
#pragma omp target nowait map(to : Local) map(from : Small[0 : 1])
  Small[0] = Local[0];
  waitIfFixed();
}
CASE(endOfScope) { // certain race Local went out of scope
  sendLocal();
#pragma omp taskwait
}

CASE(otherThread) { // certain race runs in another task or thread
#pragma omp parallel num_threads(2)
  {
    static _Atomic int IsSent;
    if (omp_get_thread_num() == 0) {
#pragma omp target nowait map(from : Large) // FIRST
      Large[N / 2] = 7;
      waitIfFixed();
      IsSent = 1;
    }
    while (!IsSent)
      usleep(100);
    if (omp_get_thread_num() == 1)
      Sink = Large[N / 2]; // SECOND
  }
}

CASE(hostTask) { // certain race to the task of
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp target nowait map(from : Small) depend(out : Small) // FIRST
    Small[0] = 7;
    int *Named = Fixed ? Small : Large;
#pragma omp task depend(in : Named[0])
    Sink = Small[0]; // SECOND
  }
}

CASE(asyncCopy) { // certain race async call
  const int Host = omp_get_initial_device();
  int *On = omp_target_alloc(sizeof(Small), 0);
  omp_target_memcpy_async(On, Small, 400, 0, 0, 0, Host, 0, NULL); // FIRST
  waitIfFixed();
  Small[0] = 1; // SECOND
#pragma omp taskwait
}

CASE(neverWaited) {       // possible unwaited
#pragma omp target nowait // FIRST
  {
  }
  waitIfFixed();
}

static char *Guarded;
static void onSignal(int Signal) {
  Sink += Signal;
  if (Signal == SIGSEGV)
    mprotect(Guarded, 1, PROT_READ);
}
CASE(ownHandlers) { // certain race
  Guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct sigaction Action = {.sa_handler = onSignal};
  sigaction(SIGSEGV, &Action, NULL);
  sigaction(SIGTRAP, &Action, NULL);
#pragma omp target nowait map(from : Large) // FIRST
  for (int I = 0; I < N; ++I)
    Large[I] = 1;
  raise(SIGTRAP);
  REQUIRE(!*(volatile char *)Guarded && Sink == SIGSEGV + SIGTRAP);
  waitIfFixed();
  Sink = Large[N / 2]; // SECOND
#pragma omp taskwait
}

CASE(pipeline) { // correct
  enum { Chunk = N / 8 };
  int Table[2] = {1, 2}, Total = 0, Ends[2];
  REQUIRE(!pipe(Ends));
#pragma omp target data map(alloc : Large) map(Total)
  {
    for (int Low = 0, Echo; Low < N; Low += Chunk) {
      Large[Low] = Low;
#pragma omp target update to(Large[Low : Chunk]) nowait depend(out : Large[Low])
#pragma omp target nowait depend(inout : Large[Low]) map(Total)
      for (int I = Low; I < Low + Chunk; ++I) {
        Large[I] += Table[I % 2];
#pragma omp atomic
        ++Total;
      }
#pragma omp target update from(Large[Low : Chunk])                             \
    nowait depend(in : Large[Low])
      REQUIRE(write(Ends[1], &Low, 4) == 4 && read(Ends[0], &Echo, 4) == 4);
      Sink = Table[0];
    }
#pragma omp taskwait
  }
  REQUIRE(Total == N && Large[Chunk] == Chunk + 1);
}

CASE(everyKindOfWait) { // correct
  int Value = 0;
#pragma omp taskgroup
#pragma omp task shared(Value)
#pragma omp target nowait map(Value)
  ++Value;
  ++Value;
#pragma omp target nowait map(Value) depend(out : Value)
  ++Value;
#pragma omp taskwait depend(in : Value)
  ++Value;
#pragma omp target nowait map(Value) depend(out : Value)
  ++Value;
#pragma omp task if (0) depend(inout : Value) shared(Value)
  ++Value;
#pragma omp target nowait map(Value) depend(out : Value)
  ++Value;
#pragma omp target map(Value) depend(inout : Value)
  ++Value;
#pragma omp parallel num_threads(3)
  {
#pragma omp single
#pragma omp target nowait map(Value)
    ++Value;
    Sink = Value;
  }
  REQUIRE(Value == 9);
}

CASE(taskReduction) { // correct
  int Sum = 1;
#pragma omp taskgroup task_reduction(+ : Sum)
#pragma omp target nowait in_reduction(+ : Sum)
  Sum += 2;
}

CASE(forkAndCompute) { // correct
#pragma omp target nowait map(from : Large)
  Large[N / 2] = 1;
  // NOLINTNEXTLINE(cert-env33-c)
  REQUIRE(system("true") == 0);
  if (!fork())
    _exit(Large[N / 2] - 1);
  // A store to the page, but not to the buffer.
  Small[0] = 1;
#pragma omp taskwait
}

struct VectorTy {
  int Count, *Values;
};
#pragma omp declare mapper(struct VectorTy V) map(V, V.Values[0 : Few])

// The runtime puts the host's pointer back after it has downloaded the struct.
CASE(deepCopy) { // correct
  struct VectorTy Vector = {0, Small};
#pragma omp target nowait map(Vector)
  Vector.Values[Vector.Count++] = 1;
#pragma omp taskwait
  REQUIRE(Vector.Values == Small && Vector.Count == 1 && Small[0] == 1);
}
