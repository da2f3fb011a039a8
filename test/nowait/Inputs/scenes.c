// Programs in which deferral matters, chosen by name.
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/// The kernel waits for something that the host does later.
static void handshake(void) {
  volatile int Go = 0, *Flag = &Go;
#pragma omp target nowait is_device_ptr(Flag) // HANDSHAKE
  while (!*Flag)
    usleep(1000);
  Go = 1;
#pragma omp taskwait
  puts("finished");
}

/// So does its predecessor.
static void predecessor(void) {
  volatile int Go = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : Go) shared(Go)
    while (!Go)
      usleep(1000);
#pragma omp target nowait depend(in : Go) // SUCCESSOR
    ;
    Go = 1;
  }
}

/// A detached task that has long completed is no reason to stay deferred.
static void fulfilled(void) {
  int Value = 0;
  omp_event_handle_t Event = 0;
#pragma omp task detach(Event) depend(out : Value)
  ;
  omp_fulfill_event(Event);
#pragma omp taskwait
#pragma omp target nowait map(Value) depend(inout : Value)
  usleep(20000), Value = 1;
  printf("value %d\n", Value);
#pragma omp taskwait
}

/// The kernel nearly always wins the race.
static void hidden(void) {
  int Value = 0;
#pragma omp target nowait map(Value)
  Value = 1;
  usleep(100000);
  printf("value %d\n", Value);
#pragma omp taskwait
}

/// Equal delays would keep these two in order.
static void pair(void) {
  int Value = 0, Seen = 0, *Shared = &Value;
#pragma omp target nowait is_device_ptr(Shared)
  *Shared = 1;
  usleep(5000);
#pragma omp target nowait is_device_ptr(Shared) map(from : Seen)
  Seen = *Shared;
#pragma omp taskwait
  printf("value %d\n", Seen);
}

/// The copy back lands where the frames of exit are by then.
static void outlive(void) {
  char Frame[16384];
  for (int Count = 0; Count < 2; ++Count) {
#pragma omp target nowait map(always, from : Frame) // OUTLIVE
    memset(Frame, 0xFF, sizeof(Frame)), puts("late kernel ran");
  }
}

static void endless(void) {
#pragma omp target nowait // ENDLESS
  for (;;)
    sleep(1);
}

int main(int Argc, char **Argv) {
#define CASE(Name)                                                             \
  if (Argc > 1 && !strcmp(Argv[1], #Name))                                     \
  Name()
  CASE(handshake);
  CASE(predecessor);
  CASE(fulfilled);
  CASE(hidden);
  CASE(pair);
  CASE(outlive);
  CASE(endless);
  return 7;
}
