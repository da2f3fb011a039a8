// --replay chooses the launches, and the closing line and the JSON count them.
// RUN: %cc %s -o app
int main(void) {
  int Bins[64] = {0};
  for (int Step = 1; Step <= 50; ++Step) {
    const int Mask = Step == 40 ? 1 : 63, Addend = Step;
#pragma omp target teams distribute parallel for
    for (int I = 0; I < 64; ++I)
      Bins[I & Mask] += Addend;
  }
#pragma omp target
  Bins[0] = 0;
}

// RUN: exits 1 omp-sync check --json found.json --replay choice.c:7#40 ./app 2>&1 | FileCheck %s --check-prefix=ONE
// ONE: written at {{.*}}choice.c:9:{{.*}} by iteration
// ONE: kernel {{.*}}choice.c:7:{{.*}} launch 40
// ONE: SUMMARY: force-sync: kernel-race Bins at {{.*}}choice.c:9, in the kernel at {{.*}}choice.c:7
// ONE: replayed 1 of 2 kernels, in 1 of 51 launches; not watched in full: --replay has left kernels out
// RUN: grep '"total_launches": 51' found.json
//
// RUN: exits 1 omp-sync check --replay all ./app 2>&1 | grep 'in 51 of 51 launches$'
//
// The launch is not a power of two, but has an argument that none before had.
// RUN: exits 1 omp-sync check ./app 2>&1 | grep 'launch 40'
//
// RUN: omp-sync check --replay 0 ./app 2>&1 | FileCheck %s --check-prefix=OFF --implicit-check-not=replayed
// OFF: --replay has left kernels out, whose races
//
// RUN: omp-sync check --replay other.c,choice.c:7#51,choice.c:11 ./app 2>&1 | FileCheck %s --check-prefix=UNMATCHED
// UNMATCHED: 'other.c' in --replay matched no launch
// UNMATCHED: 'choice.c:7#51' in --replay matched no launch
// UNMATCHED: replayed 1 of 2 kernels
//
// RUN: for which in choice.c:7#0 choice.c:7#x '#4' 40 choice.c:x auto,all ,; do \
// RUN:   exits 2 omp-sync check --replay $which touch ran; done
// RUN: test ! -e ran
//
// RUN: %cc -fopenmp-offload-mandatory %s -o bare
// RUN: omp-sync check ./bare 2>&1 | grep 'choice.c:7, the kernel was not replayed, as its CPU version is empty or was left out'
//
// In unified memory the kernel works on the host's own bytes.
// RUN: %if !double %{ %cc -fopenmp-force-usm %s -o unified %}
// RUN: %if !double %{ exits 1 omp-sync check --replay choice.c:7#40 ./unified 2>&1 | grep 'kernel-race Bins at .*choice.c:9' %}
