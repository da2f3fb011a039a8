// The cures as flags of `run`: what they select, and what they say they leave.
// RUN: %cc -I%{inputs} %s -o app
// RUN: %cc -I%{inputs} %S/Inputs/faults.c -o faults
//
// A variable, a direction, a kernel or the place of the mapping selects a mirror.
// RUN: mapping=$(grep -n 'data map(to : State) map(Total)' %S/Inputs/faults.c | cut -d: -f1)
// RUN: for which in all var:State 'to:State[0:N]' faults.c faults.c:$mapping; do \
// RUN:   omp-sync run --mirror "$which" ./faults partialUpdate; done
// RUN: env %FS_MIRROR=all omp-sync run ./faults partialUpdate
// RUN: printf '\xef\xbb\xbf# Mine\r\nto:State\r\n' > list && omp-sync run --mirror @list ./faults partialUpdate
// RUN: for which in from:State var:Total var:state; do exits 3 omp-sync run --mirror $which ./faults partialUpdate; done
//
// RUN: omp-sync run --mirror var:Stat --serial flags.c:1 ./faults partialUpdate fixed 2>&1 | FileCheck %s --check-prefix=UNMATCHED
// UNMATCHED: 'var:Stat' in LIBOMPTARGET_FORCE_SYNCHRONIZE_MIRROR matched nothing
// UNMATCHED: 'flags.c:1' in LIBOMPTARGET_FORCE_SYNCHRONIZE_SERIAL matched nothing
// RUN: for flag in --mirror=to: --mirror=var:x@y:z --zero=to:x --serial=var:x --on-host=; do \
// RUN:   exits 2 omp-sync run $flag touch ran; done
// RUN: test ! -e ran
//
// A check sees the data as a cure has left it, and still finds a race.
// RUN: exits 3 omp-sync check --strict ./faults partialUpdate 2>&1 | grep 'stale'
// RUN: omp-sync check --strict --mirror all ./faults partialUpdate 2>&1 | not grep 'stale'
// RUN: for cure in --mirror=all --zero=all --serial=all; do \
// RUN:   exits 1 omp-sync check $cure ./app race 2>&1 | grep 'SUMMARY: .*race on Data'; done
//
// RUN: omp-sync run --mirror all ./app freed 2>&1 | grep 'Gone .* is no longer mirrored, as its host memory is gone'
// RUN: omp-sync run --mirror all ./app outOfScope
// RUN: omp-sync run --mirror all ./app attached
// RUN: omp-sync run --mirror all ./app constant
// An emulator keeps the limit on memory for itself.
// RUN: %if !emulated %{ %if double %{ CUDA_DOUBLE_MIB=256 %} omp-sync run --mirror all ./app noRoom 2>&1 | grep 'is not mirrored, as there is no memory' %}
// RUN: second=$(grep -n 'SECOND$' %s | cut -d: -f1)
// RUN: omp-sync run --mirror flags.c:$second ./app bothChange 2>&1 | grep 'have both changed an element of Data'
// RUN: omp-sync run --zero all ./app zeros
// RUN: %if !double %{ omp-sync run --serial all ./app oneThread && exits 3 omp-sync run ./app oneThread %}
// RUN: omp-sync run --on-host all ./app oneThread
// RUN: omp-sync run --on-host all ./app devicePointer 2>&1 | grep 'stays on the device, as it is given a device pointer'
// RUN: for level in -O0 -O2; do \
// RUN:   %cc $level -fopenmp-offload-mandatory -I%{inputs} %S/Inputs/faults.c -o mandatory; \
// RUN:   omp-sync run --on-host all ./mandatory partialUpdate fixed 2>&1 | grep 'compiled with no fallback'; done
#include "cases.h"

#include <sys/resource.h>
#include <unistd.h>

enum { N = 512 };
static double Data[N];

CASE(freed) {
  char *Gone = calloc(N, 1);
#pragma omp target enter data map(to : Gone[ : N])
  char *Device = omp_get_mapped_ptr(Gone, 0);
  free(Gone);
  // This is the same block again.
  volatile char *Other = malloc(N);
  Other[N / 2] = 1;
#pragma omp target is_device_ptr(Device)
  Device[N / 2] = 2;
  REQUIRE(Other[N / 2] == 1);
  free((void *)Other);
}

__attribute__((noinline)) static long *mapALocal(void) {
  long Local[N] = {0};
#pragma omp target enter data map(to : Local)
  return omp_get_mapped_ptr(Local, 0);
}

CASE(outOfScope) {
  long *Device = mapALocal();
#pragma omp target is_device_ptr(Device)
  for (int I = 0; I < N; ++I)
    Device[I] = -1;
}

CASE(attached) {
  struct {
    double *Cells;
    int Count;
  } Grid = {Data, 0};
#pragma omp target data map(to : Grid, Grid.Cells[ : N])
#pragma omp target
  Grid.Cells[++Grid.Count] = 1;
  REQUIRE(Grid.Cells == Data && Grid.Count == 1 && Data[1] == 1);
}

CASE(constant) {
  static const int Table[N] = {1};
  int *Scratch = (int *)Table;
#pragma omp target map(to : Scratch[ : N])
  Scratch[0] = 2;
}

CASE(noRoom) {
  enum { Large = 64 << 20 };
  char *Bytes = calloc(Large, 1);
  // Each allocation of that size is its own mapping, and one more is allowed.
  long NumPages = 0;
#pragma omp target
  ;
  FILE *Sizes = fopen("/proc/self/statm", "r");
  REQUIRE(fscanf(Sizes, "%ld", &NumPages) == 1);
  fclose(Sizes);
  const rlim_t Room = getenv("CUDA_DOUBLE_MIB") ? Large / 2 : Large / 2 * 3;
  setrlimit(RLIMIT_AS,
            &(struct rlimit){NumPages * getpagesize() + Room, RLIM_INFINITY});
#pragma omp target map(from : Bytes[ : Large])
  Bytes[0] = 1;
  REQUIRE(Bytes[0] == 1);
  free(Bytes);
}

CASE(bothChange) {
  double Seen = 0;
#pragma omp target data map(to : Data)
  {
#pragma omp target
    Data[0] = 0.1;
    Data[0] = 2;
#pragma omp target map(Seen) // SECOND
    Seen = Data[0];
  }
  REQUIRE(Seen == 0.1 && Data[0] == 2);
}

CASE(race) {
#pragma omp target nowait map(Data)
  Data[1] = 1;
  Sink = (int)Data[1];
#pragma omp taskwait
}

CASE(zeros) {
  for (int Round = 0; Round < 2; ++Round) {
    int *Block = omp_target_alloc(N, 0), Seen = 1;
#pragma omp target is_device_ptr(Block) map(Seen)
    Seen = Block[9], Block[9] = 5;
    REQUIRE(Seen == 0);
    omp_target_free(Block, 0);
  }
}

CASE(oneThread) {
  int NumTeams = 0, NumThreads = 0, NumOnHost = 0;
#pragma omp target teams num_teams(2) map(NumTeams, NumThreads)
#pragma omp parallel num_threads(2)
  NumTeams = omp_get_num_teams(), NumThreads = omp_get_num_threads();
  // The host's own regions keep their threads.
#pragma omp parallel num_threads(2)
  NumOnHost = omp_get_num_threads();
  REQUIRE(NumTeams == 1 && NumThreads == 1 && NumOnHost == 2);
}

CASE(devicePointer) {
  int *Block = omp_target_alloc(N, 0);
#pragma omp target is_device_ptr(Block)
  Block[0] = 1;
}
