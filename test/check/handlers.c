// Our signal handlers and wrappers take no lock and allocate nothing. This
// program stands in for those functions of libc, and sees who calls them.
// RUN: %cc -rdynamic -I%{inputs} %s -o app
// RUN: check-cases %s ./app
//
// A fault of our own is not blamed on the program's kernel.
// RUN: exits SIGSEGV omp-sync check ./app faultInTheCheck 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='kernel failed'
// CHECK: force-sync: omp-sync itself failed with SIGSEGV
// CHECK: note {{.*}} please report it
// CHECK: SUMMARY: force-sync: omp-sync itself failed with SIGSEGV
// CHECK: the program died of signal 11
#define _GNU_SOURCE
#include "cases.h"
#include "pages.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { N = Page, Few = 64 };
static _Alignas(Page) int Large[N];
static int Small[Few];

static _Thread_local int IsForbidden, IsMainThread;
static _Atomic int AreOthersHeldUp, WillFault;

void *allocateInLibc(size_t Size) __asm__("__libc_malloc");

void *malloc(size_t Size) {
  if (IsForbidden)
    _exit(5);
  while (AreOthersHeldUp && !IsMainThread) {
  }
  return allocateInLibc(Size);
}

int pthread_mutex_lock(pthread_mutex_t *Mutex) {
  if (IsForbidden)
    _exit(6);
  return pthread_mutex_timedlock(Mutex, &(struct timespec){1L << 40, 0});
}

/// Nothing but the check reads memory by this system call.
long syscall(long Number, ...) {
  static long (*Original)(long, ...);
  if (Number == SYS_process_vm_readv && atomic_exchange(&WillFault, 0))
    *(volatile int *)8 = 0; // NOLINT(performance-no-int-to-ptr)
  if (!Original)
    Original = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  long Words[6];
  va_list List;
  va_start(List, Number);
  for (int I = 0; I < 6; ++I)
    Words[I] = va_arg(List, long);
  va_end(List);
  return Original(Number, Words[0], Words[1], Words[2], Words[3], Words[4],
                  Words[5]);
}

CASE(everyKindOfHit) { // certain race also has a side at
  const int Null = open("/dev/null", O_WRONLY);
  int *Heap = calloc(N, sizeof(int)), *Sent = calloc(N, sizeof(int));
  void *volatile Unrelated = malloc(100);
#pragma omp target nowait map(Large, Small, Sent[ : N]) map(to : Heap[ : N])
  Large[1] = Small[Few / 2] = Sent[0] = 1;
  waitIfFixed();
  IsForbidden = 1;
  free(Unrelated);
  Sink = *(volatile int *)&Large[0];
  Sink = *(volatile int *)&Large[1];
  Sink = *(volatile int *)&Small[Few / 2];
  REQUIRE(write(Null, Sent, sizeof(int)) > 0);
  free(Heap);
  IsForbidden = 0;
#pragma omp taskwait
}

// The judge needs malloc, as if a handler had interrupted that.
CASE(judgeIsHeldUp) { // certain race
  IsMainThread = 1;
#pragma omp target nowait map(from : Large, Small[ : 1]) // FIRST
  Large[0] = Small[0] = 1;
  waitIfFixed();
  AreOthersHeldUp = 1;
  Sink = *(volatile int *)&Large[0]; // SECOND
  AreOthersHeldUp = 0;
#pragma omp taskwait
}

CASE(queueOverflows) { // certain race came faster than they could be judged
  IsMainThread = 1;
#pragma omp target nowait map(from : Large, Small[ : 1])
  Large[0] = Small[0] = 1;
  waitIfFixed();
  AreOthersHeldUp = 1;
  for (int Count = 0; Count < 100; ++Count)
    Sink = *(volatile int *)&Large[0];
  Sink = *(volatile int *)&Small[0];
  AreOthersHeldUp = 0;
#pragma omp taskwait
}

CASE(faultInTheCheck) {
  WillFault = 1;
#pragma omp target map(Small)
  Small[0] = 1;
}
