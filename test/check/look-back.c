// Under check, the report of a fault says what led up to it.
// RUN: %cc %s -o app
// DEFINE: %{check} = 2>&1 | FileCheck $(lines %s) %s --check-prefix
// RUN: exits SIGSEGV omp-sync check ./app fault %{check}=FAULT
// FAULT: Index: by a kernel at {{.*}}look-back.c:[[WRITER]]
// RUN: exits SIGABRT omp-sync check ./app overlap %{check}=OVERLAP
// OVERLAP: overlaps {{.*}}Data[0:4] (16 bytes), which was mapped at {{.*}}look-back.c:[[MAPPED]]
// RUN: exits SIGABRT omp-sync check ./app absent %{check}=ABSENT
// ABSENT: absent {{.*}}Data[0:4] was unmapped at {{.*}}look-back.c:[[UNMAPPED]]
static int Data[8];
static long Index[1];

int main(int Argc, char **Argv) {
#pragma omp target enter data map(to : Data[0 : 4], Index) // MAPPED
  if (Argv[Argc - 1][0] == 'f') {
#pragma omp target // WRITER
    Index[0] = 1L << 44;
#pragma omp target map(Data[0 : 4])
    Data[Index[0]] = 1;
  } else if (Argv[Argc - 1][0] == 'o') {
#pragma omp target enter data map(to : Data[2 : 6])
  } else {
#pragma omp target exit data map(delete : Data[0 : 4]) // UNMAPPED
#pragma omp target update to(present : Data[0 : 4])
  }
}
