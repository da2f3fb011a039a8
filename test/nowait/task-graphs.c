// A correct program keeps its results: seeded random graphs of host tasks,
// kernels and asynchronous copies, against the same steps done in order.
//
// RUN: %cc %s -o app
// RUN: for helpers in 0 1; do for choice in "" %FS_KINDS=nowait %FS_SITES=task-graphs.c:$(lines %s | sed s/.*=//); do \
// RUN:   %on $choice LIBOMP_USE_HIDDEN_HELPER_TASK=$helpers %if patched %{LIBOMPTARGET_HOST_QUEUES=$helpers%} ./app 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not={{.}} || exit; done; done
// CHECK: 60 graphs, 0 wrong

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NumCells = 6, NumSteps = 80, NumGraphs = 60, NumKinds = 6 };

static unsigned mix(unsigned Into, unsigned From) {
  return Into * 31 + From + 1;
}

/// On the host device, kernels and host tasks can share the cells.
static void issue(int Kind, unsigned *Into, unsigned *From) {
  if (Kind == 0) {
#pragma omp task depend(inout : *Into) depend(in : *From)
    *Into = mix(*Into, *From);
  } else if (Kind == 1) {
#pragma omp target nowait is_device_ptr(Into, From) depend(inout : *Into)      \
    depend(in : *From)
    *Into = mix(*Into, *From);
  } else if (Kind == 2) {
#pragma omp target nowait map(Into[0 : 1]) depend(inout : *Into) // CHOSEN
    *Into = mix(*Into, 7);
  } else if (Kind == 3) {
#pragma omp task depend(mutexinoutset : *Into)
    *Into += 3;
  } else if (Kind == 4) {
#pragma omp target nowait is_device_ptr(Into) depend(inoutset : *Into)
#pragma omp atomic
    *Into += 5;
  } else {
    omp_depend_t Objects[2];
#pragma omp depobj(Objects[0]) depend(inout : *Into)
#pragma omp depobj(Objects[1]) depend(in : *From)
    omp_target_memcpy_async(Into, From, sizeof(*Into), 0, 0, 0,
                            omp_get_initial_device(), 2, Objects);
#pragma omp depobj(Objects[0]) destroy
#pragma omp depobj(Objects[1]) destroy
  }
}

static int isWrong(unsigned Seed) {
  unsigned Cells[NumCells] = {0}, Serial[NumCells] = {0};
  for (int Step = 0; Step < NumSteps; ++Step) {
    const int Kind = rand_r(&Seed) % NumKinds, Into = rand_r(&Seed) % NumCells;
    const int From = (Into + 1 + rand_r(&Seed) % (NumCells - 1)) % NumCells;
    issue(Kind, &Cells[Into], &Cells[From]);
    const unsigned Old = Serial[Into], Mixed = mix(Old, Serial[From]);
    const unsigned Results[NumKinds] = {Mixed,   Mixed,   mix(Old, 7),
                                        Old + 3, Old + 5, Serial[From]};
    Serial[Into] = Results[Kind];
  }
#pragma omp taskwait
  return memcmp(Cells, Serial, sizeof(Cells)) != 0;
}

int main(void) {
  int Wrong = 0;
  for (unsigned Seed = 0; Seed < NumGraphs / 2; ++Seed)
    Wrong += isWrong(Seed);
#pragma omp parallel num_threads(3)
#pragma omp single
  for (unsigned Seed = NumGraphs / 2; Seed < NumGraphs; ++Seed)
    Wrong += isWrong(Seed);
  printf("%d graphs, %d wrong\n", NumGraphs, Wrong);
}
