// A replay changes nothing that the program or its user can see, and a child that
// fails costs only its own answer.
// RUN: %cc -I%{inputs} -D_GNU_SOURCE -Xarch_device -DON_DEVICE %s -o app
// RUN: check-cases %s ./app
// RUN: omp-sync check ./app prints > printed 2> said
// RUN: test "$(cat printed)" = "before kernel after" && grep 'replayed 1 of 1 kernel' said
#include "cases.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef ON_DEVICE
enum { IsOnDevice = 1 };
#else
enum { IsOnDevice = 0 };
#endif

CASE(prints) { // clean
  printf("before ");
#pragma omp target
  printf("kernel ");
  puts("after");
}

static volatile int NumSurprises;
static void surprise(void) { ++NumSurprises; }
static void takeSignal(int Signal) { NumSurprises += Signal; }

CASE(noChildToSee) { // clean
  signal(SIGCHLD, takeSignal);
  pthread_atfork(surprise, surprise, surprise);
  int Value = 0;
#pragma omp target map(Value)
  Value = 1;
  REQUIRE(wait(NULL) < 0 && errno == ECHILD && !NumSurprises);
}

// The CPU version works at the host's address, which is the file's.
CASE(mappedFile) { // clean
  const int File = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600);
  REQUIRE(!ftruncate(File, 8192));
  int *Data = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
#pragma omp target teams distribute parallel for map(to : Data[0 : 2048])
  for (int I = 0; I < 2048; ++I)
    Data[I] = 1;
  int Stored[2048];
  REQUIRE(!munmap(Data, 8192) && read(File, Stored, 8192) == 8192);
  for (int I = 0; I < 2048; ++I)
    REQUIRE(!Stored[I]);
}

// A driver's pinned memory may be left out of a child.
CASE(absentFromChild) { // certain kernel-race
  int *Data = mmap(NULL, 8192, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(!madvise(Data, 8192, MADV_DONTFORK));
#pragma omp target teams distribute parallel for map(Data[0 : 2048]) // FIRST
  for (int I = 0; I < 2048; ++I)
    Data[Fixed ? I : I / 2] += I;
}

CASE(systemCall) { // gap calls the system
  close(open("kept", O_WRONLY | O_CREAT, 0600));
#pragma omp target // FIRST
  {
#ifndef ON_DEVICE
    unlink("kept");
#endif
  }
  REQUIRE(!access("kept", F_OK));
}

CASE(crashes) { // gap its CPU version crashed
  int Value = 0;
#pragma omp target map(Value) // FIRST
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  *(IsOnDevice ? &Value : (volatile int *)(long)(Value + 8)) = 1;
  REQUIRE(Value == 1);
}

CASE(spins) { // gap did not end in time
  volatile int Flag = 0;
#pragma omp target map(Flag) // FIRST
  while (!Flag)
    Flag = IsOnDevice;
}

// Past the limit on memory, a race is still named, and the rest is owned up to.
static void touchMuch(int Shift) {
  enum { Count = 80 << 8, Stride = 1024 };
  int *Data = omp_target_alloc((size_t)Count * Stride * sizeof(int), 0);
#pragma omp target teams distribute parallel for is_device_ptr(Data)
  for (long I = 0; I < Count; ++I)
    Data[(I >> Shift) * Stride] = (int)I, Data[I * Stride + 1] = 1;
}

CASE(inPart) { // gap only some of the kernel's iterations
  touchMuch(0);
}

CASE(raceInPart) { // certain kernel-race
  touchMuch(!Fixed);
}
