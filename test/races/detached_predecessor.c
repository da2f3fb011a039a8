// A correct program: a nowait kernel depends on a detached task whose event the
// host fulfils afterwards, as when chaining on an MPI request. Waiting at the
// kernel would hang.
#include <omp.h>
#include <stdio.h>
int main(void) {
  int x = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t ev;
#pragma omp task detach(ev) depend(out : x) shared(x)
    x = 1;
#pragma omp target depend(inout : x) map(x) nowait
    x++;
    omp_fulfill_event(ev);
#pragma omp taskwait
  }
  puts(x == 2 ? "PASS" : "FAIL");
  return x != 2;
}
