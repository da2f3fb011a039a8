// Every form of nowait is complete when control returns, wherever it stands.
//
// RUN: %cc %s -o app
// RUN: for helpers in 0 1; do for queues in %{queue-settings}; do \
// RUN:   %on LIBOMP_USE_HIDDEN_HELPER_TASK=$helpers LIBOMPTARGET_HOST_QUEUES=$queues ./app 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not={{.}} || exit; done; done
// Without a wait in the plugin, the task itself must block.
// RUN: %queues %on %FS_KINDS=nowait ./app | FileCheck %s
// CHECK: checked 54, early 0
//
// Left deferred, each of them is caught out.
// RUN: %on %FS_KINDS=kernel,copy %FS_DELAY=100 ./app serial | FileCheck %s --check-prefix=DEFERRED
// DEFERRED: checked 9, early 9

#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_int NumChecked, NumEarly;

static void expect(int IsComplete) {
  ++NumChecked;
  NumEarly += !IsComplete;
#pragma omp taskwait
}

static void tryEachForm(void) {
  const int Host = omp_get_initial_device();
  int Value = 1, Gate = 0;
#pragma omp target enter data map(to : Value) nowait
  expect(omp_target_is_present(&Value, 0));
  // The host device's memory can be read in place.
  int *There = omp_get_mapped_ptr(&Value, 0);

#pragma omp target map(Value) nowait
  Value = 2;
  expect(*There == 2);
#pragma omp target update from(Value) nowait
  expect(Value == 2);

#pragma omp task depend(out : Gate) shared(Value)
  usleep(2000), Value = 3;
#pragma omp target update to(Value) nowait depend(in : Gate)
  expect(*There == 3);

  omp_depend_t After;
#pragma omp depobj(After) depend(inout : Gate)
#pragma omp task depend(out : Gate) shared(Value)
  usleep(2000), Value = 4;
  omp_target_memcpy_async(There, &Value, sizeof(int), 0, 0, 0, Host, 1, &After);
  expect(*There == 4);
#pragma omp target map(Value) nowait depend(depobj : After)
  Value = 5;
  expect(*There == 5);
#pragma omp depobj(After) destroy

  const size_t One = 1, Zero = 0;
  omp_target_memcpy_rect_async(&Value, There, sizeof(int), 1, &One, &Zero,
                               &Zero, &One, &One, Host, 0, 0, NULL);
  expect(Value == 5);
  omp_target_memset_async(There, 0, sizeof(int), 0, 0, NULL);
  expect(*There == 0);
#pragma omp target exit data map(from : Value) nowait
  expect(Value == 0);
}

int main(int Argc, char **Argv) {
  (void)Argv;
  tryEachForm();
  if (Argc == 1) {
#pragma omp parallel num_threads(2)
    {
      tryEachForm();
#pragma omp single
      {
#pragma omp taskgroup
#pragma omp task
        tryEachForm();
#pragma omp taskloop grainsize(1)
        for (int I = 0; I < 2; ++I)
          tryEachForm();
      }
    }
  }
  printf("checked %d, early %d\n", NumChecked, NumEarly);
}
