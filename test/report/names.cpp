// Functions are demangled, and without debug info the kernel's name serves.
//
// RUN: %cxx %s -o app && %cxx -g0 %s -o bare
// RUN: exits SIGSEGV %on ./app 2>&1 | FileCheck %s
// RUN: exits SIGSEGV %on ./bare 2>&1 | FileCheck %s --check-prefix=BARE

namespace solver {
template <typename Ty> static void advance(Ty *Grid) {
  // CHECK: kernel in solver::advance at {{.*}}names.cpp:[[#@LINE+5]]:1
  // CHECK: #0 kernel in void solver::advance<double>(double*)
  // BARE: note compile with -gline-tables-only or -g
  // BARE: SUMMARY: force-sync: kernel failed with SIGSEGV in void
  // BARE-SAME: solver::advance<double>(double*) at line [[#@LINE+1]] on
#pragma omp target is_device_ptr(Grid)
  *Grid = 1;
}
} // namespace solver

int main() {
  double *volatile Nowhere = nullptr;
  solver::advance(Nowhere);
}
