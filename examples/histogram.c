#include <stdio.h>

int main(void) {
  int Bins[8] = {0};
#pragma omp target teams distribute parallel for
  for (int I = 0; I < 800; ++I)
    Bins[I % 8] += 1;
  printf("%d\n", Bins[0]);
}
