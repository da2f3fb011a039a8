// One region that maps one scalar.
#include <stdio.h>

int main(void) {
  int Value = 41;
#pragma omp target map(Value)
  ++Value;
  printf("value %d\n", Value);
}
