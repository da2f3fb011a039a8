# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: many_sites.py COUNT

Prints a program whose site N is a nowait on line 1000 + N. The sites that its
arguments name lack their taskwait.
"""

import sys

print("""#include <stdlib.h>
static int Wrong, Cell, NumArguments;
static char **Arguments;
static void use(int Site) {
  int IsGuilty = 0;
  for (int I = 1; I < NumArguments; ++I)
    IsGuilty |= atoi(Arguments[I]) == Site;
  if (!IsGuilty) {
#pragma omp taskwait
  }
  Wrong += Cell != 1;
#pragma omp taskwait
  Cell = 0;
}
int main(int Argc, char **Argv) {
  NumArguments = Argc, Arguments = Argv;
#pragma omp target enter data map(alloc : Cell)
#pragma omp target map(Cell)
  Cell = 1;""")
for site in range(1, int(sys.argv[1]) + 1):
    print(f"#line {1000 + site}")
    print(f"#pragma omp target update from(Cell) nowait\n  use({site});")
print("  return Wrong != 0;\n}")
