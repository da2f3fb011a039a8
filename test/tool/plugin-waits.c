// A failure that no nowait has a part in points away from the user's code.
//
// REQUIRES: patched
// RUN: %cc -I%{inputs} %s -o app
// RUN: omp-sync bisect --host-queues --json out.json ./app | FileCheck %s $(lines %s) --implicit-check-not='add a taskwait'
// RUN: json-lines out.json | grep plugin_waits_suffice=true
// CHECK: plugin-waits.c:[[CULPRIT]]:1: waiting here
// CHECK: Plugin waits alone remove the failure

#include "OrderProbe.h"

int main(void) {
  int *Ran = &KernelHasRun;
#pragma omp target is_device_ptr(Ran) // CULPRIT
  *Ran = 1;
  return NumPending;
}
