// An offload library. Its second build faults.
void work(int *Shared) {
#ifndef SECOND
#pragma omp target enter data map(to : Shared[0 : 4]) // FIRST
#pragma omp target
  ++Shared[0];
#else
#pragma omp target is_device_ptr(Shared) // LATER
  Shared[1L << 40] = 1;
#endif
}
