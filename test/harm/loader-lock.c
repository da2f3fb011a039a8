// Our signal handlers do not wait for the dynamic linker's lock, which another
// thread holds here. An unwinder that was built for glibc before 2.35 takes it
// for each frame, and MPICH's folder has such a one.
//
// RUN: %cc %s -o app
// RUN: mkdir old %if mpich-5 %{ && cp %{build}/mpich-5/lib/libgcc_s.so.1 old %}
// RUN: %if mpich-5 %{ llvm-nm -Du old/* | grep dl_iterate_phdr %}
// DEFINE: %{check} = FileCheck %s $(lines %s) --check-prefix
// RUN: for path in $LD_LIBRARY_PATH old:$LD_LIBRARY_PATH; do \
// RUN:   export LD_LIBRARY_PATH=$path; \
// RUN:   exits SIGSEGV %on ./app crash 2>&1 | %{check}=CRASH; \
// RUN:   until-line SUMMARY %on %FS_TIMEOUT=0.2 ./app hang | %{check}=HANG; \
// RUN:   exits 1 omp-sync check ./app 2>&1 | %{check}=RACE; done
//
// CRASH: #0 {{.*}}loader-lock.c:[[STORE]]
// CRASH: SUMMARY: force-sync: kernel failed with SIGSEGV
// HANG: #0 {{.*}}loader-lock.c:[[SPIN]]
// HANG: SUMMARY: force-sync: kernel timed out
// RACE: loader-lock.c:[[READ]]
// RACE: 1 certain
// RACE-NOT: died
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum { Free, Wanted, Held, Done };
static volatile int Stage, Sink;
static _Alignas(1 << 16) int Large[1 << 16];

static int keepLock(struct dl_phdr_info *Info, size_t Size, void *Data) {
  (void)Info, (void)Size, (void)Data;
  for (Stage = Held; Stage != Done;)
    usleep(1000);
  return 1;
}

static void *takeLock(void *Data) {
  while (Stage != Wanted)
    usleep(1000);
  dl_iterate_phdr(keepLock, NULL);
  return Data;
}

int main(int Argc, char **Argv) {
  alarm(20);
  pthread_t Holder;
  pthread_create(&Holder, NULL, takeLock, NULL);
  if (Argc > 1) {
    volatile int *Shared = &Stage, *Bad = NULL;
    const int Hangs = Argv[1][0] == 'h';
#pragma omp target is_device_ptr(Shared, Bad)
    {
      for (*Shared = Wanted; *Shared != Held || Hangs;) { // SPIN
      }
      *Bad = 1; // STORE
    }
  }
#pragma omp target nowait map(from : Large)
  Large[0] = 1;
  for (Stage = Wanted; Stage != Held;)
    sched_yield();
  Sink = *(volatile int *)Large; // READ
  Stage = Done;
  pthread_join(Holder, NULL);
#pragma omp taskwait
}
