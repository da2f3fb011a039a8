// LIBOMPTARGET_PROFILE gives the events and details that stock gives.
//
// RUN: %cc %s -o app
// RUN: export LIBOMPTARGET_PROFILE_GRANULARITY=0
// RUN: env LD_LIBRARY_PATH=%{stock} LIBOMPTARGET_PROFILE=stock.json ./app
// RUN: env LIBOMPTARGET_PROFILE=off.json ./app
// RUN: %on LIBOMPTARGET_PROFILE=on.json ./app
// RUN: for run in stock off on; do json-lines $run.json | sed -E 's/ ?(dur|pid|tid|ts)=[0-9]+//g; s/"avg ms": [0-9]+//' | sort > $run; done
// RUN: diff stock off
// RUN: diff stock on
// RUN: FileCheck %s < on
// CHECK: profile.c;main;{{[0-9]+}};1;;Size=4B"} name="HostToDev"

#include <omp.h>

int main(void) {
  int Value = 0;
#pragma omp target map(Value)
  ++Value;
#pragma omp target update to(Value)
  void *Buffer = omp_target_alloc(sizeof(Value), 0);
  omp_target_memcpy(Buffer, &Value, sizeof(Value), 0, 0, 0,
                    omp_get_initial_device());
  omp_target_free(Buffer, 0);
}
