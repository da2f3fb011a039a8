// What a kernel prints is out when its construct ends, though the program dies
// right then. CUDA holds it back until a synchronize, and a query is none.
// RUN: %cc %s -o app
// RUN: exits SIGKILL omp-sync run ./app | FileCheck %s
// CHECK: kernel 1
// CHECK-NEXT: host 1
// CHECK-NEXT: kernel 2
#include <signal.h>
#include <stdio.h>

int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  for (int Step = 1;; ++Step) {
#pragma omp target
    printf("kernel %d\n", Step);
    if (Step == 2)
      raise(SIGKILL);
    printf("host %d\n", Step);
  }
}
