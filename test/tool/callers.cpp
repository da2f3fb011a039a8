// A directive that all launches share is narrowed to the guilty one.
// RUN: for level in -O0 -O2; do %cxx $level %s -o app; \
// RUN:   omp-sync bisect --json found.json ./app | FileCheck $(lines %s) %s; done
// CHECK: callers.cpp:[[SHARED]]:1: waiting here
// CHECK: Of its callers, only {{.*}}callers.cpp:[[GUILTY]] needs the wait
// RUN: line=$(grep -n '// GUILTY$' %s | cut -d: -f1)
// RUN: json-lines found.json | grep "\"caller\": {[^}]*\"line\": $line}"
// RUN: omp-sync run --delay 50 --sites callers.cpp:$line ./app
// RUN: exits 1 omp-sync run --delay 50 --sites callers.cpp:$((line - 2)) ./app
static int Data[8];

static void fill(int Value) {
#pragma omp target nowait map(from : Data) // SHARED
  for (int I = 0; I < 8; ++I)
    Data[I] = Value;
}

int main() {
  fill(1);
#pragma omp taskwait
  fill(2); // GUILTY
  const int Seen = *static_cast<volatile int *>(Data);
#pragma omp taskwait
  return Seen != 2;
}
