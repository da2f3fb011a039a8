// Faults on the device's side. Those named *Mapped need the patched runtime.
#include "cases.h"

#include <unistd.h>

enum { N = 512, Size = N * sizeof(int) };
static int Data[2 * N], Other[N];

CASE(wrongDepend) { // possible race add depend(
#pragma omp target data map(Data, Other)
  {
    int *Named = Fixed ? Data : Other;
#pragma omp target nowait depend(out : Data[0]) // FIRST
    Data[1] = 5;
#pragma omp target nowait depend(in : Named[0]) // SECOND
    Other[1] = Data[1];
#pragma omp taskwait
  }
}

CASE(earlyUpdate) { // certain race a download uses Data
#pragma omp target data map(to : Data)
  {
#pragma omp target nowait // FIRST
    Data[1] = 5;
    waitIfFixed();
#pragma omp target update from(Data) // SECOND
#pragma omp taskwait
  }
}

CASE(freeUnderKernel) { // certain race was released on the device
  int *On = omp_target_alloc(Size, 0);
#pragma omp target nowait is_device_ptr(On) // FIRST
  On[0] = 1;
  waitIfFixed();
  omp_target_free(On, 0); // SECOND
#pragma omp taskwait
}

CASE(deleteUnderKernel) { // certain race was released on the device
#pragma omp target enter data map(to : Data)
#pragma omp target nowait // FIRST
  Data[0] = 1;
  waitIfFixed();
#pragma omp target exit data map(delete : Data) // SECOND
#pragma omp taskwait
}

CASE(oneTooFar) {                      // certain overrun 4 bytes past the end
  int *On = omp_target_alloc(Size, 0); // SECOND
  const int Last = N - Fixed;
#pragma omp target is_device_ptr(On) // FIRST
  On[Last] = 1;
  omp_target_free(On, 0);
}

CASE(beforeTheStart) {                 // certain overrun before the start
  int *On = omp_target_alloc(Size, 0); // SECOND
  const int First = Fixed - 1;
#pragma omp target is_device_ptr(On) // FIRST
  On[First] = 1;
  omp_target_free(On, 0);
}

CASE(longCopy) { // certain overrun a copy wrote
  const int Host = omp_get_initial_device();
  int *On = omp_target_alloc(Size, 0);                                 // SECOND
  omp_target_memcpy(On, Data, Size + (Fixed ? 0 : 64), 0, 0, 0, Host); // FIRST
  omp_target_free(On, 0);
}

CASE(copyOfHalfAgain) { // certain overrun 1024 bytes past the end
  const int Host = omp_get_initial_device(), Extra = Fixed ? 0 : Size / 2;
  // The pool now has a block of this size to hand out again.
  omp_target_free(omp_target_alloc(Size, 0), 0);
  int *On = omp_target_alloc(Size, 0);                      // SECOND
  omp_target_memcpy(On, Data, Size + Extra, 0, 0, 0, Host); // FIRST
  omp_target_free(On, 0);
}

CASE(halfMapped) { // certain overrun 2048 bytes past the end of Part[0:Count]
  int *Part = Data;
  const int Count = Fixed ? 2 * N : N;
#pragma omp target enter data map(to : Part[0 : Count]) // SECOND
#pragma omp target                                      // FIRST
  for (int I = 0; I < 2 * N; ++I)
    Part[I] = 1;
#pragma omp target exit data map(from : Part[0 : Count])
}

CASE(staleCopy) { // possible stale add target update to(Other)
#pragma omp target enter data map(to : Other) // SECOND
  Other[3] = 1;
#pragma omp target update to(Other) if (Fixed)
#pragma omp target map(from : Data[0 : 1]) // FIRST
  Data[0] = Other[3];
  REQUIRE(Data[0] == 1);
}

int Gain = 1;
#pragma omp declare target(Gain)
CASE(staleGlobal) { // possible stale reads Gain
  Gain = 2;
#pragma omp target update to(Gain) if (Fixed)
#pragma omp target map(from : Data[0 : 1]) // FIRST
  Data[0] = Gain;
  REQUIRE(Data[0] == 2);
}

CASE(droppedResult) { // possible stale
#pragma omp target data map(to : Other)
  {
#pragma omp target
    Other[0] = 1;
#pragma omp target update from(Other) if (Fixed)
  }
  REQUIRE(Other[0] == 1);
}

CASE(neverWritten) { // possible uninitialized which nothing has written
  Other[0] = 6;
#pragma omp target enter data map(alloc : Other) // SECOND
#pragma omp target update to(Other) if (Fixed)
#pragma omp target map(from : Data[0 : 1]) // FIRST
  Data[0] = Other[0];
  REQUIRE(Data[0] == 6);
}

CASE(freedWhileMapped) { // possible dangling
  int *Heap = calloc(N, sizeof(int));
#pragma omp target enter data map(to : Heap[0 : N])
#pragma omp target exit data map(delete : Heap[0 : N]) if (Fixed)
  free(Heap);
#pragma omp target if (!Fixed) map(from : Data[0 : 1])
  Data[0] = Heap != NULL; // NOLINT(clang-analyzer-unix.Malloc)
}

CASE(shallowStruct) { // possible host-pointer
  struct {
    int *Values;
  } Vector = {Fixed ? NULL : Other};
#pragma omp target map(to : Vector) map(from : Data[0 : 1]) // FIRST
  Data[0] = Vector.Values ? Vector.Values[0] : 0;
}

// Each thread's kernel changes the buffer while the other's is being compared.
CASE(threadsShareABuffer) { // correct
#pragma omp target data map(Data)
#pragma omp parallel num_threads(4)
  for (int Step = 1; Step <= 50; ++Step) {
    const int Own = omp_get_thread_num() * 8;
#pragma omp target nowait
    for (int Spin = 0; Spin < 100000; ++Spin)
      *(volatile int *)&Data[Own] = Step;
    usleep(100);
#pragma omp taskwait
    // An update would make LLVM unlock the mapping twice, which can abort.
    omp_target_memcpy(&Data[Own], omp_get_mapped_ptr(&Data[Own], 0),
                      8 * sizeof *Data, 0, 0, omp_get_initial_device(), 0);
    REQUIRE(Data[Own] == Step);
  }
}

// Each of two pipelines holds a count of the one mapping.
CASE(pipelinesShareAMapping) { // correct
  for (int Own = 0; Own <= N; Own += N) {
#pragma omp target enter data nowait map(to : Data) depend(out : Data[Own])
  }
  for (int Own = 0; Own <= N; Own += N) {
    int *Part = Data + Own;
#pragma omp target nowait depend(inout : Data[Own])
    Part[1] = 7;
#pragma omp target exit data nowait map(from : Data) depend(in : Data[Own])
  }
#pragma omp taskwait
  REQUIRE(Data[1] == 7 && Data[N + 1] == 7);
}

CASE(onePipelineLacksADepend) { // certain race a download uses Data
  for (int Own = 0; Own <= N; Own += N) {
#pragma omp target enter data map(to : Data)
  }
  for (int Own = 0; Own <= N; Own += N) {
    int *Part = Data + Own, *P = Own || Fixed ? Part : Other;
#pragma omp target nowait depend(out : *Part) // FIRST
    Part[1] = 7;
#pragma omp target exit data nowait map(from : Data) depend(in : *P) // SECOND
  }
#pragma omp taskwait
}

// One thread's kernel uploads the table, and another's may be the last to leave.
CASE(threadsShareATable) { // correct
#pragma omp parallel num_threads(4)
  for (int Step = 0; Step < 100; ++Step) {
    int Sum = 0;
#pragma omp target nowait map(to : Other) map(Sum)
    for (int Spin = 0; Spin < 100000; ++Spin)
      Sum += *(volatile int *)Other;
    usleep(300);
#pragma omp taskwait
  }
}
